"""The overview puts first what matters, and its links lead where they say."""

import re
from urllib.parse import urlsplit

from browsing import BrowserTest, changed, report_of, store_of
from varied import READ_IDS, RUNS, varied_store

# Each one's address, and the text that holds its count.
LINKS = """(links) => links.map((link) =>
  [link.getAttribute('href'), (link.closest('td') ? link.nextSibling ?? link : link).textContent])"""


class Overview(BrowserTest):
    def test_the_first_screen_holds_three_models_and_the_gravest_finding(self):
        tab = self.open(report_of(store_of()))
        self.assertEqual(tab.locator(".scorecard tbody").count(), 3)
        self.assertLess(tab.locator("#findings li").first.evaluate("item => item.getBoundingClientRect().bottom"), 800)

    def test_a_series_of_long_names_with_a_regression(self):
        script = """
            UPDATE trial_rows SET model = 'anthropic/claude-sonnet-4-5-20250929' WHERE model = 'acme/model-1';
            UPDATE trial_rows SET model = 'acme/model-2', agent = 'a', settings = '{"seed":7}' WHERE model GLOB '*-3';
            UPDATE try_rows SET passed = 0, passed_clean = 0 WHERE started_at GLOB '2026-03-09*' AND status = 'scored';
            UPDATE request_rows SET input_tokens = 1000001;
        """
        tab = self.open(report_of(changed(store_of(nights=9, tasks=30, epochs=1, turns=0), script)))
        self.assertEqual(tab.inner_text("header a[href='#comparison']"), "regression")
        self.assertIn('settings 1, agent a\n{"seed":7}', tab.inner_text(".scorecard"))
        self.assertIn("claude-sonnet-4-5-20250929", tab.locator("#costs .name").all_text_contents())
        self.assertIn("30,000,030", tab.inner_text("#costs table"))

        shown = "(bands) => [...new Set(bands.filter((band) => band.checkVisibility({ visibilityProperty: true }))"
        shown += ".map((band) => band.closest('[class^=series-]').classList[0]))]"
        self.assertEqual(tab.locator("#nights .plot .band").evaluate_all(shown), [])
        tab.locator("#nights .legend [data-series='1']").click()
        self.assertEqual(tab.locator("#nights .plot .band").evaluate_all(shown), ["series-1"])

        tab.set_viewport_size({"width": 390, "height": 800})
        name = tab.locator(".scorecard .model", has_text="anthropic")
        self.assertEqual(name.evaluate("name => name.getClientRects().length"), 1)

    def test_one_click_leads_from_a_finding_to_its_turn(self):
        tab = self.open(report_of(store_of(models=1, tasks=90, epochs=1, turns=30)))
        summary = tab.locator("#findings a.what").first.text_content()
        tab.locator("#findings a.what").first.click()
        turn = tab.locator("article:target")
        self.assertIn(summary, turn.text_content())
        self.assertTrue(0 <= turn.evaluate("turn => turn.getBoundingClientRect().top") < 400)

    def test_each_count_leads_to_as_many_rows(self):
        report = report_of(varied_store(), *RUNS)
        tab = self.open(report)
        links = tab.locator(".scorecard td a[href^='trials.html'], #attention a.what[href*='s.html']").evaluate_all(
            LINKS
        )
        self.assertGreater(len(links), 20)
        total = tab.locator("#findings h3 a")
        links.append([total.get_attribute("href"), str(sum(map(int, re.findall(r"\d+", total.text_content()))))])
        for page in "trials.html", "findings.html":
            chosen = [(urlsplit(href).fragment, text) for href, text in links if href.startswith(page)]
            tables = self.open(report, page).evaluate(READ_IDS, [link for link, _ in chosen])
            for (link, text), (count, _) in zip(chosen, tables, strict=True):
                self.assertEqual(count, int(re.search(r"\d+", text)[0]), link)

    def test_no_link_is_dead(self):
        for words in (), ("--redact",):
            report = report_of(varied_store(), *RUNS, *words)
            tab = self.open(report)
            ids = tab.locator("[id]").evaluate_all("all => all.map((one) => one.id)")
            self.assertEqual(len(ids), len(set(ids)))
            for href, _ in tab.locator("a[href]").evaluate_all(LINKS):
                link = urlsplit(href)
                self.assertTrue((report / link.path).is_file() if link.path else link.fragment in ids, href)
