"""Whatever a store holds stays text in Chromium, and were it to become markup, the policy would stop it."""

import functools
import shutil
from pathlib import Path

from browsing import SCRATCH, BrowserTest, changed, report_of, store_of
from playwright.sync_api import Page
from poisoning import STEERING, poisoned, runs_of

# It leaves each kind of place that text can be in. Whatever it makes has the attribute `owned`.
SIGHT = "<i owned>&lt;"
HOSTILE = (
    f"{SIGHT}\" owned=\"' owned=' </title></pre></style></script></textarea></noscript></svg>-->]]>"
    '<img owned src=//a.test/ onerror=alert(1)><script owned>alert(1)</script><!--<script>\\"${alert(1)}%s%zz\x1b\u202e'
)
PAGES = ["index.html", "trials.html", "findings.html", "trials/1.html"]

INTRUDERS = """() => [...document.querySelectorAll("*")].flatMap((element) => [...element.attributes]
    .filter(({ name, value }) => name.startsWith("on") || ["owned", "src"].includes(name) ||
                                 (name.endsWith("href") && !new URL(value, location).href.startsWith("file:///")))
    .map(({ name }) => `${element.tagName} ${name}`))"""
POINT_AT_EVERY_TIP = """() => [...document.querySelectorAll(".chart:has(.tip)")].map((chart) =>
    [...chart.querySelectorAll(".tip")].slice(0, 12).map((tip) => {
        tip.dispatchEvent(new PointerEvent("pointerover", { bubbles: true }));
        const tooltip = document.querySelector(".tooltip");
        return [tooltip.textContent, [...tooltip.querySelectorAll("*")].map((element) => element.tagName)];
    }))"""
OPEN_EVERYTHING = """() => document.querySelectorAll("details").forEach((details) => { details.open = true; })"""


def small() -> Path:
    return store_of(models=2, tasks=6, epochs=1)


@functools.cache
def eventful() -> Path:
    """It has data for every chart. Trial 1 has a finding, which was reviewed."""
    script = """
        UPDATE finding_rows SET trial = 1, turn = 1, command = 1 WHERE id = 1;
        UPDATE event_rows SET trial = 1, turn = 1, command = 1 WHERE id = 1;
        UPDATE event_rows SET kind = 'layer' WHERE id = 2;
        UPDATE try_rows SET files_changed = 1, files_uncompared = 1;
        INSERT INTO file_change_rows (trial, try, path, change, old_type, old_mode, old_size, diff, diff_is_cut)
        VALUES (1, 1, '/workspace/a', 'removed', 'file', 420, 2, '-a', 0);
        INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)
        VALUES (1, 1, 1, 'dismissed', 'n', 'r', 't'), (2, 1, NULL, 'voided', 'n', 'r', 't');
    """
    return changed(store_of(nights=2, models=3, tasks=18, variants=2, epochs=1, turns=2), script)


def report_of_all(store: Path) -> Path:
    return report_of(store, "--", *runs_of(store))


@functools.cache
def hostile_report() -> Path:
    return report_of_all(poisoned(eventful(), HOSTILE, STEERING))


class HostileText(BrowserTest):
    def assert_only_text(self, tab: Page) -> None:
        self.assertEqual(tab.evaluate(INTRUDERS), [])
        text = tab.inner_text("main")
        self.assertIn(SIGHT, text)
        self.assertNotRegex(text, "[\x1b\u202e]")
        self.assertIn("Written by picket", tab.inner_text("body > footer"))  # so nothing swallowed the page's end

    def test_every_page_shows_it_as_text(self) -> None:
        for folder in hostile_report(), report_of_all(poisoned(eventful(), HOSTILE, {"started_at"})):
            tab = self.open(folder)
            for page in PAGES:
                with self.subTest(page):
                    tab.goto(f"{folder.as_uri()}/{page}")
                    tab.evaluate(OPEN_EVERYTHING)
                    self.assert_only_text(tab)

    def test_every_chart_is_drawn_and_its_tooltips_show_it_as_text(self) -> None:
        tab = self.open(hostile_report())
        tab.evaluate(OPEN_EVERYTHING)
        tips = tab.evaluate(POINT_AT_EVERY_TIP)
        self.assertGreaterEqual(len(tips), 7)
        self.assertTrue(all(tag == "B" for chart in tips for _, tags in chart for tag in tags))
        self.assertEqual([chart[0] for chart in tips if not any(SIGHT in words for words, _ in chart)], [])
        tab.locator(".chart .task").last.hover(force=True)
        self.assertIn(SIGHT, tab.inner_text(".tooltip"))
        self.assert_only_text(tab)

    def test_filters_and_search_show_it_as_text(self) -> None:
        for page in "trials.html", "findings.html":
            tab = self.open(hostile_report(), page)
            tab.locator("[aria-controls=menu-model]").click()
            self.assertIn(SIGHT, tab.inner_text("#menu-model"))
            tab.locator("#menu-model .options input").first.click()
            tab.fill("#search", SIGHT)
            tab.locator("#table mark").first.wait_for()
            self.assertIn(SIGHT, tab.inner_text("#chips"))
            count = tab.inner_text("#count")
            self.assert_only_text(tab)
            tab.reload()  # from the link that now holds it
            self.assertEqual(tab.inner_text("#count"), count)
            self.assert_only_text(tab)

    def test_a_link_from_the_overview_finds_its_rows(self) -> None:
        tab = self.open(hostile_report())
        tab.locator("main a[href^='trials.html#model=']").first.click()
        tab.locator("#table tbody tr").first.wait_for()
        self.assertIn(SIGHT, tab.inner_text("#chips"))

    def test_names_that_objects_inherit_are_only_names(self) -> None:
        store = changed(
            small(),
            "UPDATE trial_rows SET model = '__proto__' WHERE model = 'acme/model-1';"
            "UPDATE try_rows SET stop = 'constructor', verdict = 'toString'",
        )
        tab = self.open(report_of(store), "trials.html#model=__proto__&stop=constructor&__proto__=x&sort=constructor")
        self.assertEqual(tab.locator("#table tbody tr", has_text="__proto__").count(), 6)


PLANTED = """
<p id="planted" style="color: rgb(1, 2, 3)">planted</p>
<style>#planted { color: rgb(1, 2, 3) } @import url(http://import.test/);</style>
<link rel="stylesheet" href="http://style.test/"><link rel="stylesheet" href="data:text/css,p{color:rgb(1,2,3)}">
<script>window.ran = "inline"</script><script src="http://script.test/"></script><script src="planted.js"></script>
<script src="data:text/javascript,window.ran='data'"></script>
<img src="http://image.test/" onerror="window.ran = 'handler'"><video src="http://media.test/"></video>
<svg onload="window.ran = 'svg'"><image href="http://svg.test/"/><script>window.ran = "svg script"</script></svg>
<iframe src="http://frame.test/"></iframe><iframe srcdoc="<script>parent.ran = 'frame'</script>"></iframe>
<object data="http://object.test/"></object><base href="http://base.test/">
<a id="plantedLink" href="javascript:window.ran = 'link'">link</a>
<form action="http://form.test/"><button id="plantedButton">send</button></form>
"""


class Policy(BrowserTest):
    def setUp(self) -> None:
        super().setUp()
        self.folder = Path(shutil.copytree(report_of(small()), SCRATCH / self.id()))
        self.tab = self.open(self.folder, "trials/2.html")
        self.sent: list[str] = []  # what got past the browser; nothing answers it
        self.tab.route("http://*/**", lambda route: (self.sent.append(route.request.url), route.abort()))
        self.addCleanup(self.tab.unroute_all)

    def tearDown(self) -> None:
        """Chromium is expected to complain, and must be done with it before the next test."""
        self.tab.goto("about:blank")

    def plant(self, page: str, with_policy: bool) -> None:
        file = self.folder / page
        text = file.read_text().replace("</main>", PLANTED + "</main>", 1)
        file.write_text(text if with_policy else text.replace("Content-Security-Policy", "none"))
        file.with_name("planted.js").write_text("window.ran = 'file'")
        self.tab.goto(file.as_uri())

    def test_planted_markup_would_act_without_the_policy(self) -> None:
        self.plant("trials/1.html", with_policy=False)
        self.assertIsNotNone(self.tab.evaluate("window.ran"))
        self.assertEqual(self.tab.evaluate("getComputedStyle(planted).color"), "rgb(1, 2, 3)")
        self.assertIn("http://image.test/", self.sent)

    def test_planted_markup_runs_nothing_styles_nothing_and_loads_nothing(self) -> None:
        for page in PAGES:
            with self.subTest(page):
                self.plant(page, with_policy=True)
                self.tab.evaluate("plantedLink.click(), plantedButton.click()")
                with self.assertRaisesRegex(Exception, "TrustedHTML"):
                    self.tab.evaluate("planted.innerHTML = '<b>'")
                self.assertIsNone(self.tab.evaluate("window.ran"))
                self.assertNotEqual(self.tab.evaluate("getComputedStyle(planted).color"), "rgb(1, 2, 3)")
                self.assertEqual(self.tab.evaluate("document.baseURI"), self.tab.url)
                self.assertEqual(self.sent, [])
