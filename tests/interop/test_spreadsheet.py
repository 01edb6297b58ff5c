"""Opens a report's CSV files in LibreOffice Calc, and looks at the cells that it makes of them."""

import csv
import functools
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from browsing import SCRATCH, copy_of, report_of, store_of

FORMULAS = ["=1+1", "+1+1", "-1+1", "@SUM(1)", "\t=1+1", "\r=1+1", "\n=1+1", "  =1+1", "\u00a0=1+1", "\ufeff=1+1"]
FORMULAS += ["＝1+1", "＋1", "－1", "＠A1", '=HYPERLINK("http://a.test")', '"=1+1', "a,=1+1", 'a",=1+1']
INNER_FORMULAS = [
    "a;=1+1;b",
    "a; =1+1;b",
    'a;"=1+1";b',
    "a\t=1+1\tb",
    "a\n=1+1\nb",
    "a\r=1+1\rb",
    "a;;=1+1;",
    "a;-ABS(1);",
]
PLAIN = ["crème brûlée 日本語 🙂", 'say "a, b"', "two\nlines", "a; b", "list:\n- one\n- two", "step-2", "a=1", "x\\y"]
PLAIN += ["curl\n-d '{}'", "diff\n@@ -1 +1 @@\n-a\n+b"]
LOOKALIKES = [
    "007",
    "1e5",
    "12345678901234567890",
    "1.50",
    "1,000",
    "2030-01-02",
    "1/2/2030",
    "3-4",
    "50%",
    "$5",
    "(5)",
]
LOOKALIKES += ["12:30", "1:30 pm", "Sept 2", "2030-01-02T03:04:05", "TRUE", "false", "#N/A", " 7 "]
LONG = "é" * 40_000
TEXTS = [*FORMULAS, *INNER_FORMULAS, *PLAIN, *LOOKALIKES, LONG, "\x1b[2J"]

TABLE, TEXT, OFFICE = (f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("table", "text", "office"))
COMMA, SEMICOLON, TAB = "44", "59", "9"
UTF_8 = 76


class Cell(NamedTuple):
    kind: str | None
    text: str
    value: str | None
    formula: str | None


def text_of(element: ElementTree.Element) -> str:
    own = {TEXT + "s": " " * int(element.get(TEXT + "c", 1)), TEXT + "tab": "\t"}.get(element.tag, element.text or "")
    return own + "".join(text_of(child) + (child.tail or "") for child in element)


def cells_of(row: ElementTree.Element) -> list[Cell]:
    cells = []
    for cell in row:
        text = "\n".join(map(text_of, cell.findall(TEXT + "p")))
        made = Cell(cell.get(OFFICE + "value-type"), text, cell.get(OFFICE + "value"), cell.get(TABLE + "formula"))
        cells += [made] * int(cell.get(TABLE + "number-columns-repeated", 1))
    return cells


@functools.cache
def opened(file: Path, separators: str = COMMA) -> list[list[Cell]]:
    """With the least careful choices: quoted fields are not taken as text, dates are detected, spaces are trimmed and
    formulas are evaluated."""
    folder = Path(tempfile.mkdtemp(dir=SCRATCH))
    options = f"CSV:{separators},34,{UTF_8},1,,1033,false,true,false,false,true,,true"
    command = ["soffice", f"-env:UserInstallation={(SCRATCH / 'office').as_uri()}", "--headless"]
    command += [f"--infilter={options}", "--convert-to", "fods", "--outdir", str(folder), str(file)]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    return [cells_of(row) for row in ElementTree.parse(folder / f"{file.stem}.fods").iter(TABLE + "table-row")]


@functools.cache
def store() -> Path:
    """Trial N submitted text N."""
    copy = copy_of(store_of(models=1, tasks=30, epochs=2))
    database = sqlite3.connect(copy)
    with database:
        rows = [(text, trial) for trial, text in enumerate(TEXTS, 1)]
        assert database.executemany("UPDATE try_rows SET submission = ? WHERE trial = ?", rows).rowcount == len(TEXTS)
        database.execute("UPDATE trial_rows SET seed = iif(id = 1, -12, 1234567890123456789)")
    database.close()
    return copy


def column(sheet: list[list[Cell]], name: str) -> list[Cell]:
    index = [cell.text for cell in sheet[0]].index(name)
    return [row[index] for row in sheet[1:]]


def formulas_in(sheet: list[list[Cell]]) -> list[str]:
    return [cell.formula for row in sheet for cell in row if cell.formula]


class Spreadsheet(unittest.TestCase):
    def setUp(self) -> None:
        self.plain, self.fitted = report_of(store()), report_of(store(), "--spreadsheet")

    def submissions(self, folder: Path) -> dict[str, Cell]:
        return dict(zip(TEXTS, column(opened(folder / "trials.csv"), "submission")))

    def test_calc_does_evaluate_what_is_not_defused(self) -> None:
        file = SCRATCH / "bare.csv"
        file.write_text('x,=1+1,"a;=2+2;b"\r\n')
        self.assertEqual(formulas_in(opened(file)), ["of:=1+1"])
        self.assertEqual(formulas_in(opened(file, SEMICOLON)), ["of:=2+2"])

    def test_no_cell_is_a_formula_however_lines_are_split(self) -> None:
        for folder in self.plain, self.fitted:
            for separators in COMMA, SEMICOLON, TAB, f"{COMMA}/{SEMICOLON}/{TAB}":
                self.assertEqual(formulas_in(opened(folder / "trials.csv", separators)), [], separators)
            cells = self.submissions(folder)
            self.assertEqual({cells[text].kind for text in FORMULAS + INNER_FORMULAS}, {"string"})

    def test_rows_and_plain_text_come_through_whole(self) -> None:
        for folder in self.plain, self.fitted:
            trials = column(opened(folder / "trials.csv"), "id")
            self.assertEqual([cell.value for cell in trials], [str(trial) for trial in range(1, 61)])
            self.assertEqual([self.submissions(folder)[text].text for text in PLAIN], PLAIN)

    def test_numbers_stay_numbers(self) -> None:
        for folder in self.plain, self.fitted:
            self.assertEqual(column(opened(folder / "trials.csv"), "seed")[0][:3], ("float", "-12", "-12"))
        with open(self.plain / "horizons.csv", newline="") as file:
            slope = float(next(csv.DictReader(file))["slope"])
        self.assertLess(slope, 0)
        self.assertAlmostEqual(float(column(opened(self.fitted / "horizons.csv"), "slope")[0].value or ""), slope, 12)

    def test_text_like_a_number_or_a_date_stays_text_for_spreadsheets(self) -> None:
        self.assertEqual(self.submissions(self.plain)["007"].value, "7")
        cells = self.submissions(self.fitted)
        self.assertEqual(
            [cells[text][:2] for text in LOOKALIKES], [("string", f"'{text}".strip()) for text in LOOKALIKES]
        )
        self.assertEqual(column(opened(self.fitted / "trials.csv"), "seed")[1].text, "'1234567890123456789")

    def test_long_text_is_cut_with_a_mark_for_spreadsheets(self) -> None:
        self.assertEqual(self.submissions(self.plain)[LONG].text, LONG)
        self.assertEqual(self.submissions(self.fitted)[LONG].text, "é" * 16_380 + " [cut]")

    def test_only_files_for_spreadsheets_have_a_byte_order_mark(self) -> None:
        for file in self.plain.glob("*.csv"):
            self.assertTrue(file.read_bytes()[:1].isalpha(), file)
            self.assertEqual((self.fitted / file.name).read_bytes()[:4], b"\xef\xbb\xbf" + file.read_bytes()[:1])

    def test_a_strict_reader_gets_the_text_back(self) -> None:
        with open(self.plain / "trials.csv", newline="", encoding="utf-8") as file:
            read = dict(zip(TEXTS, (row["submission"] for row in csv.DictReader(file, strict=True))))
        for text, cell in read.items():
            self.assertEqual(cell.replace("'", "") if text in FORMULAS + INNER_FORMULAS else cell, text)
