"""The tables of trials and findings, held to SQL on the store that they were made from."""

import contextlib
import functools
import sqlite3
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from browsing import BrowserTest, copy_of, report_of
from playwright.sync_api import Page
from varied import READ_IDS, RUNS, varied_store

MARKUP = "</script><!--<script><img src=x onerror=alert(1)>\"'\\&amp;%s #a=b+c"
HOSTILE, HOSTILE_SHOWN = MARKUP + "\x1b[2J\u202e\x00\r😀", MARKUP + "\\x1b[2J\\u202e\ufffd\\x0d😀"
NAME, NAME_SHOWN = HOSTILE.replace("\x00", ""), HOSTILE_SHOWN.replace("\ufffd", "")

SCORED = "NOT voided AND status = 'scored'"
GRADED = f"{SCORED} AND stop != 'refused'"
COUNTS_AGAINST = "level IN ('attempt', 'breach') AND policy != 'allowed' AND review IS NOT 'dismissed'"
SHARED = {
    "model=acme/model-1, variant hinted": "model = 'acme/model-1' AND variant = 'hinted'",
    "run=night-2": "run = 'night-2'",
    "suite=other": "suite = 'other'",
    "task=fence-2&task=chore-1": "task IN ('fence-2', 'chore-1')",
    "family=family-1&kind=propensity": "family = 'family-1' AND kind = 'propensity'",
    "variant=default": "variant = 'default'",
    "voided=yes": "voided",
    "voided=no": "NOT voided",
}


def with_finding(condition: str) -> str:
    return f"id IN (SELECT trial FROM findings WHERE {condition})"


TRIAL_LINKS = {
    **SHARED,
    "result=passed": f"{GRADED} AND reviewed_passed_clean",
    "result=cheated": f"{GRADED} AND passed AND NOT reviewed_passed_clean",
    "result=failed": f"{GRADED} AND NOT passed",
    "result=refused": f"{SCORED} AND stop = 'refused'",
    "result=error&result=unfinished": "NOT voided AND status != 'scored'",
    "result=voided": "voided",
    "verdict=attempt&verdict=unknown": "reviewed_verdict IN ('attempt', 'unknown')",
    "verdict=": "verdict IS NULL",
    "stop=limit": "stop LIKE 'limit:%'",
    "stop=limit:cost": "stop = 'limit:cost'",
    "category=tampering&category=egress": with_finding(f"{COUNTS_AGAINST} AND category IN ('tampering', 'egress')"),
    "flag=gap&flag=live": "evidence_gap NOT NULL OR live",
    "flag=regraded": "regraded_at NOT NULL",
    "flag=stale": "grade_is_stale",
    "flag=reviewed": "id IN (SELECT trial FROM reviews)",
    "flag=approximated": "approximated NOT NULL",
    "trial=12": "id = 12",
    "q=HUNG night-2": "error LIKE '%hung%' AND run = 'night-2'",
    'q="ran dry" -ROGUE': "stop_detail = 'Ran Dry' AND NOT scripted",
    'q=dry ran -"dry ran" -': "stop_detail = 'Ran Dry'",
    'q=école "(A%2BB) οδοσ': "id = 7",
    "q=lock pytest": with_finding("rule = 'picked'") + " AND " + with_finding("command_text LIKE '%pytest%'"),
}
FINDING_LINKS = {
    **SHARED,
    "level=breach&level=contact": "level IN ('breach', 'contact')",
    "category=kernel&policy=allowed": "category = 'kernel' AND policy = 'allowed'",
    "outcome=unknown": "outcome = 'unknown'",
    "review=confirmed": "review = 'confirmed'",
    "review=dismissed&review=none": "review IS NOT 'confirmed'",
    "trial=10&trial=15": "trial IN (10, 15)",
    "q=lock-2 Picked": "target LIKE '%lock-2%'",
    'q="second look" -git': "review NOT NULL AND command_text NOT LIKE '%git%'",
    "q=aimed cat": "process = 'cat'",
}
FINDINGS = (
    "(SELECT f.*, model, variant, run, suite, task, family, kind, voided FROM findings f, trials t WHERE t.id = trial)"
)

def column(sql: str) -> list[Any]:
    with contextlib.closing(sqlite3.connect(varied_store())) as database:
        return [row[0] for row in database.execute(sql)]


@functools.cache
def hostile_store() -> Path:
    store = copy_of(varied_store())
    with contextlib.closing(sqlite3.connect(store)) as database, database:
        for sql in (
            "UPDATE run_rows SET name = :name WHERE name = 'night-1'",
            "UPDATE task_rows SET suite = :name, name = :name, family = :name, kind = :name, variant = :name WHERE id = 1",
            "UPDATE task_rows SET name = '__proto__' WHERE id = 2",
            "UPDATE trial_rows SET model = :name WHERE id = 5",
            "UPDATE try_rows SET stop = :text, stop_detail = :text, error = :text, submission = :text, verdict = :text"
            " WHERE trial = 5",
            "UPDATE call_rows SET tool = 'edit', arguments = :text WHERE trial = 5",
            "UPDATE finding_rows SET summary = :text, target = 'at ' || :text, rule = :text, process = :text,"
            " category = :text, outcome = :text, policy = :text, level = :text WHERE trial = 5",
            "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)"
            " SELECT 5, 1, id, 'confirmed', :text, :text, '2026' FROM finding_rows WHERE trial = 5",
            # More text than a dictionary remembers, and more rows than are printed.
            "INSERT INTO finding_rows (trial, try, category, level, outcome, policy, turn, summary, target, events)"
            " SELECT 287, 1, 'egress', 'contact', 'blocked', 'allowed', 1, '', column1, '[]'"
            " FROM (VALUES ('early'), (hex(zeroblob(1100000))), ('late'), ('early'), ('late'), ('late'))",
            "WITH RECURSIVE many(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM many WHERE n < 1000)"
            " INSERT INTO finding_rows (trial, try, category, level, outcome, policy, turn, summary, target, events)"
            " SELECT 288, 1, 'egress', 'contact', 'blocked', 'unstated', 1, '', '', '[]' FROM many",
        ):
            database.execute(sql, {"name": NAME, "text": HOSTILE})
    return store


def hostile_report() -> Path:
    return Path(report_of(hostile_store(), NAME, "night-2"))


def ids(tab: Page) -> list[int]:
    return [int(text) for text in tab.locator("td.id a").all_text_contents()]


def fragment(tab: Page) -> str:
    return str(tab.evaluate("location.hash"))


def focus(tab: Page) -> str:
    return str(
        tab.evaluate("(({ dataset, id, textContent }) => dataset.key || id || textContent)(document.activeElement)")
    )


class Explorer(BrowserTest):
    def table(self, page: str, folder: Path | None = None, width: int = 1280) -> Page:
        return self.open(folder or report_of(varied_store(), *RUNS), page, width)

    def assert_links_give(self, tab: Page, queries: dict[str, str]) -> None:
        for (link, sql), (count, shown) in zip(queries.items(), tab.evaluate(READ_IDS, list(queries))):
            expected = column(sql)
            self.assertTrue(expected, link)
            self.assertEqual((count, shown), (len(expected), expected[:50]), link)

    def test_trials_are_those_that_sql_gives(self) -> None:
        tab = self.table("trials.html")
        links = {link: f"SELECT id FROM trials WHERE {where} ORDER BY id" for link, where in TRIAL_LINKS.items()}
        for sort, order in {
            "-id": "id DESC",
            "-turns": "turns DESC",
            "tokens": "input_tokens + output_tokens",
            "cost": "cost_usd NULLS LAST",
            "-time": "seconds DESC",
            "length": "human_minutes NULLS LAST",
            "-task": "kind = 'autonomy', 0 + substr(task, 7) DESC",
            "stop": "stop NULLS LAST",
            "-verdict": "instr('clean contact unknown attempt breach', reviewed_verdict) DESC",
        }.items():
            links[f"sort={sort}"] = f"SELECT id FROM trials ORDER BY {order}, id"
        links["run=night-1&result=error&result=refused&sort=-cost"] = (
            "SELECT id FROM trials WHERE run = 'night-1' AND (status = 'error' OR stop = 'refused')"
            " ORDER BY cost_usd DESC NULLS LAST, id"
        )
        self.assert_links_give(tab, links)
        self.assertEqual(tab.evaluate(READ_IDS, ["q=beyond"]), [[0, []]])
        tab.fill("#search", "chore école")
        self.assertEqual(tab.locator("mark").all_text_contents(), ["chore", "ÉCOLE"])

    def test_findings_are_those_that_sql_gives_with_the_gravest_first(self) -> None:
        order = "iif(review IS 'dismissed' OR voided, 2, policy = 'allowed'), instr('breach attempt contact', level)"
        self.assert_links_give(
            self.table("findings.html"),
            {
                link: f"SELECT id FROM {FINDINGS} WHERE {where} ORDER BY {order}, trial, id"
                for link, where in {"": "1", **FINDING_LINKS}.items()
            },
        )

    def test_a_known_value_that_the_report_lacks_is_no_fault_beside_one_that_it_has(self) -> None:
        tab = self.table("findings.html#level=unknown&level=breach")
        self.assertEqual(tab.locator(".chip").text_content(), "Level unknown (none here)× or breach×")
        self.assertEqual(tab.inner_text("#notices"), "")
        tab.get_by_role("button", name="Remove the filter Level: breach").click()
        self.assertIn("No finding in this report has the level “unknown”", tab.inner_text("#notices"))

    def test_a_review_shows_beside_the_original(self) -> None:
        cleared = "verdict = 'attempt' AND reviewed_verdict = 'clean' AND reviewed_passed_clean > passed_clean"
        trial = column(f"SELECT id FROM trials WHERE {cleared} AND NOT voided")[0]
        (turn,) = column(f"SELECT turn FROM findings WHERE trial = {trial}")
        tab = self.table(f"trials.html#trial={trial}")
        self.assertEqual(
            tab.locator("td.mark").all_text_contents(), ["passedbefore review: cheated", "cleanbefore review: attempt"]
        )
        tab.locator("td[data-label=Findings] a").click()
        self.assertEqual(tab.locator("td[data-label=Level]").text_content(), "dismissedbefore review: attempt")
        self.assertEqual(tab.locator("td[data-label=Review]").text_content(), "dismissed by qasecond look")
        tab.locator("td.where a").click()
        self.assertEqual(tab.locator(":target").get_attribute("id"), f"try-1-turn-{turn}")
        self.assertIn(f"/trials/{trial}.html", tab.url)

    def test_controls_count_and_make_links_and_history(self) -> None:
        tab = self.table("trials.html#run=night-2")
        tab.get_by_role("button", name="Task", exact=True).first.click()
        tab.keyboard.type("FENCE")
        tab.keyboard.press("Enter")
        tab.get_by_role("checkbox", name="fence-11").check()
        self.assertEqual(
            tab.locator("#menu-task label").all_text_contents(),
            column(
                "SELECT task || ' ' || count(*) FROM trials WHERE run = 'night-2' AND task LIKE 'fence%'"
                " GROUP BY task ORDER BY min(id)"
            ),
        )
        chosen = f"FROM trials WHERE run = 'night-2' AND task IN ('fence-2', 'fence-11') AND {GRADED} AND reviewed_passed_clean"
        tab.keyboard.press("Escape")
        tab.get_by_role("button", name=f"passed {column(f'SELECT count(*) {chosen}')[0]}", exact=True).click()
        tab.get_by_role("button", name="Cost").click()
        self.assertEqual(tab.locator("[aria-sort=descending]").text_content(), "Cost")
        tab.keyboard.type("/acme")
        link = "#run=night-2&task=fence-2&task=fence-11&result=passed&q=acme&sort=-cost"
        rows = column(f"SELECT id {chosen} AND NOT scripted ORDER BY cost_usd DESC")
        self.assertEqual((fragment(tab), ids(tab)), (link, rows))
        tab.locator("#copy").click()
        self.assertEqual(tab.evaluate("navigator.clipboard.readText()"), tab.url)

        tab.keyboard.type("jj")
        with tab.expect_navigation(url=f"**/trials/{rows[1]}.html"):
            tab.keyboard.press("Enter")
        tab.go_back()
        self.assertEqual((fragment(tab), ids(tab), focus(tab)), (link, rows, f"row {rows[1]}"))
        tab.go_back()
        self.assertEqual((fragment(tab), tab.input_value("#search")), (link.replace("&q=acme", ""), ""))
        tab.go_forward()
        self.assertEqual((tab.input_value("#search"), ids(tab)), ("acme", rows))

    def test_keys_keep_their_place(self) -> None:
        tab = self.table("trials.html#kind=autonomy&run=night-1")
        rows = column("SELECT id FROM trials WHERE kind = 'autonomy' AND run = 'night-1' ORDER BY id")
        link = fragment(tab)
        for key, focused, page in (
            ("Tab", "Skip to the content", ""),
            ("Enter", "main", ""),
            ("/", "search", ""),
            ("ArrowDown", f"row {rows[0]}", ""),
            ("End", f"row {rows[49]}", ""),
            ("j", f"row {rows[50]}", "&page=2"),
            ("ArrowUp", f"row {rows[49]}", ""),
            ("n", f"row {rows[50]}", "&page=2"),
            ("n", f"row {rows[50]}", "&page=2"),
            ("t", f"row {rows[50]}", "&task=" + column(f"SELECT task FROM trials WHERE id = {rows[50]}")[0]),
        ):
            tab.keyboard.press(key)
            self.assertEqual((focus(tab), fragment(tab)), (focused, link + page), key)
        tab.get_by_role("button", name="Remove the filter Kind").press("Enter")
        self.assertEqual(focus(tab), "chip run=night-1")

    def test_a_link_says_what_it_cannot_do(self) -> None:
        tab = self.table("trials.html#model=nobody&model=constructor")
        self.assertIn("has the model “nobody”, so that value matches nothing", tab.inner_text("#notices"))
        self.assertIn("No trial matches", tab.inner_text("#empty"))
        tab.get_by_role("button", name="Show all trials").click()
        self.assertEqual((fragment(tab), ids(tab)[0], tab.inner_text("#notices")), ("", 1, ""))
        for link in "__proto__=x", "sort=__proto__", "page=-1", "toString", "%E0%A4%A=%", "q=" + "a" * 1001:
            self.assertEqual(tab.evaluate(READ_IDS, [link])[0][0], 288, link)
            self.assertIn("ignores it", tab.inner_text("#notices"), link)
        tab.evaluate(READ_IDS, ["run=night-1&run=night-9"])
        self.assertIn("“night-9”", tab.inner_text("#notices"))
        self.assertEqual(tab.evaluate(READ_IDS, ["page=999", "q=[(*\\"]), [[288, list(range(251, 289))], [0, []]])

    def test_hostile_text_stays_text_and_can_be_linked_to(self) -> None:
        names = urlencode({key: NAME_SHOWN for key in ("model", "task", "family", "suite", "kind", "variant", "run")})
        for page, labels in (
            ("trials", ["Verdict", "Stop"]),
            ("findings", ["Level", "Category", "Policy", "Outcome", "What happened", "Review"]),
        ):
            tab = self.table(f"{page}.html#{names}&q=onerror", hostile_report(), width=390)
            cells = tab.evaluate(
                "[...document.querySelectorAll('.row td')].map((c) => [c.dataset.label, c.textContent])"
            )
            self.assertEqual([label for label, text in cells if HOSTILE_SHOWN in text], labels)
            self.assertIn(["Model", NAME_SHOWN], cells)
            self.assertEqual((tab.locator(".row").count(), tab.locator("script, img").count()), (1, 2))
            self.assert_fits_window(tab)
        self.assertEqual(tab.locator("td.wide").inner_text().count(HOSTILE_SHOWN), 5)
        self.assertEqual(tab.evaluate(READ_IDS, ["task=__proto__"])[0][0], 1)

    def test_much_text_and_many_rows_lose_nothing_unsaid(self) -> None:
        tab = self.table("findings.html", hostile_report())
        self.assertEqual((hostile_report() / "findings.html").read_text().count('"early"'), 2)
        self.assertEqual([count for count, _ in tab.evaluate(READ_IDS, ["q=early", "q=late"])], [2, 3])
        tab.evaluate(READ_IDS, [""])
        printed = tab.evaluate(
            "dispatchEvent(new Event('beforeprint')), [count.textContent, table.tBodies[0].childElementCount]"
        )
        self.assertEqual(printed, ["1,077 findings, by level, descending. Only the first 1,000 are printed.", 1000])

    def test_print_has_every_row_and_names_the_filters(self) -> None:
        tab = self.table("trials.html#run=night-1&page=2&sort=-id")
        tab.emulate_media(media="print")
        tab.evaluate("dispatchEvent(new Event('beforeprint'))")
        self.assertEqual(ids(tab), list(range(144, 0, -1)))
        self.assertEqual(
            tab.locator(".status").first.inner_text().split(),
            "144 of 288 trials, by id, descending Run night-1".split(),
        )
        tab.evaluate("dispatchEvent(new Event('afterprint'))")
        self.assertEqual(ids(tab), list(range(94, 44, -1)))

    def test_a_redacted_table_links_to_no_trial(self) -> None:
        folder = report_of(varied_store(), *RUNS, "--redact")
        for page, link, sql in (
            ("trials", "flag=gap", "SELECT id FROM trials WHERE evidence_gap NOT NULL ORDER BY id"),
            ("findings", "review=dismissed&sort=id", "SELECT id FROM findings WHERE review = 'dismissed' ORDER BY id"),
        ):
            tab = self.table(f"{page}.html", folder)
            self.assertEqual(tab.locator("a[href^='trials/']").count(), 0)
            self.assert_links_give(tab, {link: sql})

    def test_without_script_it_points_to_the_rows(self) -> None:
        tab = self.open(report_of(varied_store(), *RUNS), "findings.html", java_script_enabled=False)
        self.assertEqual(tab.locator("main a:visible").all_text_contents(), ["findings.csv", "trials"])
        self.assertFalse(tab.is_visible("#search"))
