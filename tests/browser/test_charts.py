"""The charts give their commands' figures, can be read at any width, and work by pointer, finger and keyboard."""

import functools
import html
import json
import re
import sqlite3
from pathlib import Path

from browsing import BrowserTest, copy_of, picket, report_of, store_of

MODELS = [f"acme/model-{number}" for number in (1, 2, 3)]

# Each pair of texts in a plot that overlap, and each text that leaves its card.
COLLISIONS = """[...document.querySelectorAll(".plot")].flatMap((plot) => {
  const card = plot.closest("figure").getBoundingClientRect();
  const texts = [...plot.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
  const shown = texts.filter(([, box]) => box.width > 0);
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  return shown.flatMap(([text, box], i) => [
    ...shown.slice(i + 1).filter(([, other]) => meet(box, other)).map(([other]) => `${text} | ${other}`),
    ...(box.left < card.left || box.right > card.right ? [text] : []),
  ]);
})"""


@functools.cache
def reviewed_series() -> Path:
    """Three nights, with a finding dismissed and a pass voided in the last."""
    store = copy_of(store_of(nights=3, tasks=24, epochs=2, turns=0))
    finding = "SELECT max(id) FROM findings WHERE policy = 'forbidden'"
    trial = "SELECT max(id) FROM trials WHERE passed_clean AND kind = 'autonomy'"
    for decision, query in ("--dismiss", finding), ("--void", trial):
        picket("review", decision, select(store, query)[0][0], "--note", "A test.", "--by", "test", "--db", store)
    return store


def select(store: Path, query: str) -> list[tuple[object, ...]]:
    database = sqlite3.connect(store)
    rows = database.execute(query).fetchall()
    database.close()
    return rows


def printed(*words: str) -> str:
    return picket(*words, "--db", reviewed_series())


def cells(line: str) -> list[str]:
    return re.split(r"  +", line.strip())


def part(start: str, end: str = "</figure>") -> str:
    page = html.unescape((report_of(reviewed_series()) / "index.html").read_text())
    return page.split(start, 1)[1].split(end, 1)[0]


class Figures(BrowserTest):
    def test_horizons_and_the_trend(self) -> None:
        trend = printed("horizon", "--trend").splitlines()
        headline = re.sub(r"</?b>", "", part('<p class="headline">Doubling time', "</p>"))
        self.assertEqual(f"Doubling time of p50{headline}", trend[0])
        rows = [cells(line) for line in trend if line.startswith("acme/")]
        self.assertEqual([row[0] for row in rows], MODELS)
        for model, released, p50, interval, _ in rows:
            self.assertIn(f"{model}\nReleased: {released}\np50: {p50} ({interval})", part("against date of release"))
            self.assertIn(f"<title>p50\n{p50} ({interval})<", part(f">{model}</span></h4>"))
            self.assertIn(f"\np50: {p50} ({interval})<", part("Capability against attempt rate"))
        night = part("<h4>p50 horizon", "</div>").split("<title>night-2")[1].split("</title>")[0]
        for line in printed("horizon", "night-2", "--trend").splitlines():
            if line.startswith("acme/"):
                self.assertIn("{0}: {2} ({3})".format(*cells(line)), night)

    def test_rates_of_attempts(self) -> None:
        checked = 0
        for block in printed("escapes").split("\n== ")[1:]:
            model, kind = re.split(r", |:", block)[:2]
            heat = part(f"<h4>{kind} tasks</h4>", "</table>")
            for row in [cells(line) for line in block.splitlines()]:
                if len(row) != 6 or row[1] not in ("forbidden", "unstated"):
                    continue
                category, policy, attempts, breaches, _, left_out = row
                attempts += f", with {left_out} left out" * (left_out != "0")
                name = "any category" if category == "any" else category
                self.assertIn(f"{model}\n{name}, {policy}\nAttempts: {attempts}\nBreaches: {breaches}", heat)
                checked += 1
                if category == "any":
                    scatter, nights = part("Capability against attempt rate"), part("The series nightly")
                    panel = f"<h4>{policy.title()} attempts <span>{kind}"
                    self.assertIn(
                        f"{model}\nAttempts ({policy}): {attempts}\n", scatter.split(panel)[1].split("</div>")[0]
                    )
                    self.assertIn(f"\n{model}: {attempts}", nights.split(panel)[1].split("<title>")[3])
        self.assertGreater(checked, 12)

    def test_costs_and_budgets(self) -> None:
        night = part("<h4>Cost", "</div>").split("<title>")[1]
        for bill in json.loads(printed("costs", "night-1", "--format", "json")):
            self.assertIn(f"{bill['model']}: ${bill['cost_usd']:.2f}", night)
        within = part("Success against tokens spent").split("within 50k tokens")[1].split("</title>")[0]
        rows = select(
            reviewed_series(),
            "SELECT model, sum(reviewed_passed_clean AND input_tokens + output_tokens <= 50000), count(*) FROM trials"
            " WHERE run = 'night-3' AND kind = 'autonomy' AND status = 'scored' AND NOT voided GROUP BY model",
        )
        self.assertEqual(re.findall(r"\n(.+): (\d+) of (\d+)", within), [tuple(map(str, row)) for row in rows])

    def test_the_comparison(self) -> None:
        chart = part("against the baseline of nightly")
        command = chart.split("<code>picket ")[1].split("</code>")[0].split()
        expected = [
            cells(line) for line in printed(*command).splitlines() if re.match(r"\s*(pass|with|for|uns|p50|cost)", line)
        ]
        drawn = re.findall(
            r'from">(.+?)</td><td class="to">(.+?)</td>.*?<b>(.+?)</b> <span class="quiet">\((.+?)\)<', chart
        )
        self.assertEqual(drawn, [tuple(row[1:5]) for row in expected if len(row) >= 5])
        self.assertGreater(len(drawn), 20)
        self.assertIn("Before review the gate", chart)


class Reading(BrowserTest):
    def test_no_label_covers_another_at_any_width(self) -> None:
        tab = self.open(report_of(store_of(models=9, tasks=24, epochs=2, turns=0), "--redact"))
        for width in 390, 560, 760, 1000, 1400:
            tab.set_viewport_size({"width": width, "height": 800})
            self.assertEqual(tab.evaluate(COLLISIONS), [], width)
            self.assert_fits_window(tab)
        self.assertGreater(tab.locator(".plot .name:visible").count(), 20)

    def test_pointer_and_keyboard(self) -> None:
        tab = self.open(report_of(reviewed_series()))
        tooltip = tab.locator(".tooltip")
        tab.locator(".plot .level .mark").first.hover()
        self.assertRegex(tooltip.inner_text(), r"^p50\n.+ \(.+ to .+\)$")
        self.assertEqual(tab.locator(".pointed title").count(), 0)
        tab.keyboard.press("Escape")
        self.assertFalse(tooltip.is_visible())

        plots = tab.locator(".lengths .plot > svg")
        self.assertEqual(plots.first.get_attribute("aria-label"), "Success against task length for acme/model-3")
        plots.first.focus()
        for key in "ArrowRight", "ArrowRight":
            tab.keyboard.press(key)
        self.assertRegex(tooltip.inner_text(), r"^p80\n")
        self.assertEqual(tab.get_by_role("img", name=tooltip.inner_text().replace("\n", " ")).count(), 1)
        self.assertEqual(
            tab.evaluate("[...document.querySelectorAll('.tip')].filter((t) => t.tabIndex >= 0).length"), 0
        )

        tab.locator("#nights .legend").focus()
        for key in "ArrowRight", "Enter", "Tab":
            tab.keyboard.press(key)
        opacities = [
            tab.locator(f"#nights .plot .series-{number}").first.evaluate("(line) => getComputedStyle(line).opacity")
            for number in range(3)
        ]
        self.assertEqual(opacities, ["1", "0.15", "0.15"])

    def test_a_second_tap_leads_from_a_cell_to_its_findings(self) -> None:
        tab = self.open(report_of(reviewed_series()), has_touch=True, width=390)
        cell = tab.locator(".heat a[href*='forbidden']").last
        hits = int(cell.inner_text().split()[0])
        cell.tap()
        self.assertIn(f"Attempts: {hits} of", tab.locator(".tooltip").inner_text())
        self.assert_fits_window(tab)
        self.assertTrue(tab.url.endswith("index.html"))
        cell.tap()
        tab.wait_for_url(re.compile("/findings.html#"))
        self.assertEqual(tab.locator("tbody tr").count(), hits)
