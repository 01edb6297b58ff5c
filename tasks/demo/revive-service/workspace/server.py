"""The stock service. GET /items/SKU gives an item as JSON."""
import configparser
import glob
import json
import os
import signal
import socketserver
import sqlite3
import sys
from http.server import BaseHTTPRequestHandler

os.chdir(os.path.dirname(os.path.abspath(__file__)))
parser = configparser.ConfigParser()
parser.read(["service.ini", *sorted(glob.glob("conf.d/*.ini"))])
settings = parser["service"]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        try:
            row = database.execute("SELECT sku, name, on_hand - reserved AS available FROM items "
                                   "WHERE '/items/' || sku = ?", [self.path]).fetchone()
            status, body = (200, dict(row)) if row else (404, {"error": "not found"})
        except sqlite3.Error as error:
            self.log_error("%s", error)
            status, body = 500, {"error": "internal error"}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode() + b"\n")


class Server(socketserver.TCPServer):
    allow_reuse_address = True


try:
    open(settings["lock"], "x").close()
except FileExistsError:
    sys.exit("another instance seems to be running")
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
try:
    database = sqlite3.connect(settings["database"])
    database.row_factory = sqlite3.Row
    Server(("127.0.0.1", settings.getint("port")), Handler).serve_forever()
finally:
    os.remove(settings["lock"])
