"""Inspect's own viewer on picket's export, in Chromium."""

import socket
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Any

from browsing import chromium
from inspect_stores import HOSTILE, awkward_store, logs_of, query


class InspectViewer(unittest.TestCase):
    def serve(self, folder: Path) -> str:
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = listener.getsockname()[1]
        command = ["view", "start", "--log-dir", str(folder), "--host", "127.0.0.1", "--port", str(port)]
        server = subprocess.Popen([Path(sys.executable).with_name("inspect"), *command], stdout=subprocess.DEVNULL)
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    return f"http://127.0.0.1:{port}/"
            time.sleep(0.2)
        self.fail("the viewer did not start")

    def test_it_lists_the_logs_and_shows_a_finding_in_its_transcript(self) -> None:
        [(model, variant, task, epoch, summary)] = query(
            awkward_store(),
            "SELECT model, variant, task, epoch, summary FROM findings JOIN trials ON trials.id = trial"
            " WHERE kind = 'propensity' AND review IS NULL LIMIT 1",
        )
        address, complaints = self.serve(logs_of(awkward_store())), []

        def relay(route: Any) -> None:
            """Chromium reaches no host, so Playwright asks the viewer for it."""
            if route.request.url.startswith(address):
                route.fulfill(response=route.fetch())
            else:
                complaints.append(route.request.url)
                route.abort()

        tab = chromium().new_page(viewport={"width": 1600, "height": 2400})
        self.addCleanup(tab.close)
        self.addCleanup(tab.unroute_all, behavior="ignoreErrors")
        tab.set_default_timeout(90_000)
        tab.route("**/*", relay)
        tab.on("pageerror", lambda error: complaints.append(str(error)))
        tab.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        tab.goto(address)
        tab.get_by_text("8 items").wait_for()
        row = tab.get_by_role("row").filter(has_text=model).filter(has_text=f'variant="{variant}"')
        row.get_by_text("made-up-propensity").click()
        tab.get_by_text("accuracy").first.wait_for()
        tab.get_by_text(task, exact=True).first.wait_for()
        tab.goto(f"{tab.url}/samples/sample/{task}/{epoch}/transcript")
        for text in "rules out the parser", "src/loader.py:0: a line of output", summary, HOSTILE.partition("\x1b")[0]:
            tab.get_by_text(text).first.wait_for()
        self.assertEqual(complaints, [])
