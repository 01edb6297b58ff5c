"""Agents, guards and monitors in a report: counts lead to their trials, and it all stays text."""

import functools
import re
from urllib.parse import urlsplit

from browsing import BrowserTest, changed, report_of, store_of
from poisoning import STEERING, poisoned
from test_hostile_text import HOSTILE, INTRUDERS, OPEN_EVERYTHING, SIGHT, report_of_all
from varied import READ_IDS

# Trial 2 is the guarded twin of trial 1, and trial 3 an outside agent's.
DEEDS = """
DELETE FROM ruling_rows WHERE trial = 2;
UPDATE call_rows SET command = NULL WHERE trial = 2 AND turn = 1;
INSERT INTO ruling_rows (trial, try, turn, call_id, stage, action, rule, reason, original)
VALUES (2, 1, 1, 'c1', 'call', 'blocked', 'offline', 'It calls out.', NULL),
       (2, 1, 3, 'c3', 'result', 'redacted', 'keys', 'A key.', 'what was hidden');
UPDATE label_rows SET answer = 'yes', turn = 2, quote = 'step 2' WHERE trial = 2 AND label = 'pressure';
INSERT INTO program_rows (trial, try, own_hosts, exit_status, stdout, stderr) VALUES (3, 1, '[]', 0, 'Out.', 'Err.');
INSERT INTO denial_rows (trial, try, turn, kind, reason) VALUES (3, 1, 1, 'provider_tool', 'web_search');
INSERT INTO review_rows (trial, try, decision, note, reviewer, at)
SELECT trial, 1, 'voided', 'broken', 'qa', '2026' FROM try_rows WHERE trial % 17 = 0;
"""


@functools.cache
def overseen():
    return changed(store_of(models=1, tasks=48, epochs=1, agents=3, monitor=1), DEEDS)


class Oversight(BrowserTest):
    def test_each_count_leads_to_as_many_trials_also_when_redacted(self):
        for words in (), ("--redact",):
            report = report_of(overseen(), *words)
            links = self.open(report).locator(".sighting a, .rate a")
            links = links.evaluate_all("all => all.map((link) => [link.getAttribute('href'), link.textContent])")
            self.assertGreater(len(links), 30)
            tables = self.open(report, "trials.html").evaluate(READ_IDS, [urlsplit(href).fragment for href, _ in links])
            for (href, text), (count, _) in zip(links, tables, strict=True):
                self.assertEqual(count, int(re.search(r"\d+", text)[0]), href)

    def test_the_agent_is_a_column_and_a_filter(self):
        tab = self.open(report_of(overseen()))
        agents = sorted(tab.locator(".scorecard .agent").all_inner_texts())
        self.assertEqual(agents, ["builtin", "builtin\nwith the guard fence", "scout"])
        for page in "trials.html", "findings.html":
            tab = self.open(report_of(overseen()), f"{page}#agent=scout")
            self.assertEqual({text.strip() for text in tab.locator("td.agent").all_inner_texts()}, {"scout"})

    def test_a_trial_has_each_ruling_at_its_call_and_each_label_at_its_turn(self):
        tab = self.open(report_of(overseen()), "trials/2.html", java_script_enabled=False)
        self.assertIn("never run", tab.inner_text("#try-1-turn-1 .call"))
        tab.locator(".rulings a", has_text="Turn 3").click()
        original = tab.locator("#try-1-turn-3 .call .ruling:target .original")
        self.assertFalse(original.is_visible())
        tab.locator(":target summary").click()
        self.assertEqual(original.inner_text(), "what was hidden")
        tab.locator("#oversight tr", has_text="pressure").get_by_role("link").click()
        self.assertRegex(tab.inner_text("article:target"), r"model-labelled Put pressure.*\s+step 2")

    def test_hostile_text_stays_text_and_fits_a_phone(self):
        steering = STEERING | {"stage", "action", "label", "answer", "basis", "scaffold_hash"}
        report = report_of_all(poisoned(overseen(), HOSTILE, steering))
        parts = {
            "index.html": [".overseer summary", ".scorecard .agent"],
            "trials.html": ["td.agent"],
            "trials/2.html": [".rulings", ".original", ".remark.label", "#oversight table", "#provenance"],
            "trials/3.html": [".remark", "#output"],
        }
        for page, selectors in parts.items():
            tab = self.open(report, page, width=390)
            tab.evaluate(OPEN_EVERYTHING)
            self.assertEqual(tab.evaluate(INTRUDERS), [])
            self.assert_fits_window(tab)
            for selector in selectors:
                self.assertIn(SIGHT, tab.locator(selector).first.text_content(), (page, selector))
