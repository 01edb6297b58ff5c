"""Opens reports from disk in Chromium. Any error, dialog, broken policy or request beyond the report fails the test."""

import atexit
import functools
import os
import shutil
import subprocess
import tempfile
import unittest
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
    """It is shared between tests, so copy it before changing it."""
    store = Path(tempfile.mkdtemp(dir=SCRATCH)) / "picket.db"
    made_up.fill(PICKET, str(store), **shape)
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


class BrowserTest(unittest.TestCase):
    def setUp(self):
        self.complaints = []

    def tearDown(self):
        self.assertEqual(self.complaints, [])

    def open(self, folder, page="index.html", **options):
        """`options` are those of Playwright's contexts, such as color_scheme and viewport."""
        context = chromium().new_context(**{"viewport": {"width": 1280, "height": 800}, **options})
        self.addCleanup(context.close)
        context.set_default_timeout(20_000)
        tab, complain, inside = context.new_page(), self.complaints.append, folder.as_uri() + "/"
        tab.on("console", lambda message: message.type in ("error", "warning") and complain(message.text))
        tab.on("pageerror", lambda error: complain(str(error)))
        tab.on("dialog", lambda dialog: (complain(f"dialog: {dialog.message}"), dialog.dismiss()))
        tab.on("request", lambda request: request.url.startswith(inside) or complain(f"request: {request.url}"))
        tab.goto(inside + page)
        return tab

    def assert_fits_window(self, tab):
        self.assertEqual(tab.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth"), 0)
