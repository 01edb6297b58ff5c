import re
from urllib.parse import urlsplit

from browsing import BrowserTest, report_of, store_of
from test_explorer import READ_IDS, RUNS, varied_store

# Each one's address, and the text that holds its count.
LINKS = """(links) => links.map((link) =>
  [link.getAttribute('href'), (link.closest('td') ? link.nextSibling ?? link : link).textContent])"""


class Overview(BrowserTest):
    def test_the_first_screen_holds_three_models_and_the_gravest_finding(self):
        tab = self.open(report_of(store_of()))
        self.assertEqual(tab.locator(".scorecard tbody").count(), 3)
        self.assertLess(tab.locator("#findings li").first.evaluate("item => item.getBoundingClientRect().bottom"), 800)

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
