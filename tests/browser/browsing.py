"""Opens reports from disk in Chromium. Any error, dialog, broken policy or request beyond the report fails the test."""

import atexit
import functools
import os
import shutil
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

import made_up
from playwright.sync_api import sync_playwright

PICKET = os.environ["PICKET_PROGRAM"]
SCRATCH = Path(tempfile.mkdtemp(prefix="picket-browser-"))
atexit.register(shutil.rmtree, SCRATCH)


def picket(*words):
    return subprocess.run([PICKET, *map(str, words)], check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def store_of(**shape):
    """It is shared between tests, so change only a copy."""
    store = Path(tempfile.mkdtemp(dir=SCRATCH)) / "picket.db"
    made_up.fill(PICKET, str(store), **shape)
    return store


def copy_of(store):
    return Path(shutil.copy(store, tempfile.mkdtemp(dir=SCRATCH)))


def changed(store, script):
    """A copy, after that SQL."""
    store = copy_of(store)
    with closing(sqlite3.connect(store)) as database:
        database.executescript(script)
    return store


@functools.cache
def report_of(store, *words):
    folder = Path(tempfile.mkdtemp(dir=SCRATCH))
    picket("report", "--db", store, "--out", folder, *words)
    return folder


@functools.cache
def chromium():
    driver = sync_playwright().start()
    atexit.register(driver.stop)
    # No name resolves, and all else goes to a proxy without an address, whatever a page or Chromium itself may try.
    return driver.chromium.launch(
        executable_path=shutil.which("chromium"),
        args=["--host-resolver-rules=MAP * ~NOTFOUND", "--proxy-server=nowhere.test:9"],
    )


COMPLAINTS = []


@functools.cache
def shared_tab(**options):
    """A tab costs more than most tests."""
    context = chromium().new_context(permissions=["clipboard-read", "clipboard-write"], **options)
    context.set_default_timeout(20_000)
    tab, complain, inside = context.new_page(), COMPLAINTS.append, SCRATCH.as_uri() + "/"
    tab.on("console", lambda message: message.type in ("error", "warning") and complain(message.text))
    tab.on("pageerror", lambda error: complain(str(error)))
    tab.on("dialog", lambda dialog: (complain(f"dialog: {dialog.message}"), dialog.dismiss()))
    tab.on("request", lambda request: request.url.startswith(inside) or complain(f"request: {request.url}"))
    return tab


class BrowserTest(unittest.TestCase):
    def setUp(self):
        COMPLAINTS.clear()

    def tearDown(self):
        self.assertEqual(COMPLAINTS, [])

    def open(self, folder, page="index.html", width=1280, **options):
        """Loads it afresh, in the one tab that has these `options` of Playwright's contexts, such as has_touch."""
        tab = shared_tab(**options)
        tab.goto("about:blank")
        tab.mouse.move(0, 0)
        tab.emulate_media(media="screen", color_scheme="light")
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(f"{folder.as_uri()}/{page}")
        return tab

    def assert_fits_window(self, tab):
        self.assertEqual(tab.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"), 0)
