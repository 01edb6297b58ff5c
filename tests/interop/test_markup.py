"""Reads what `picket compare` writes with GitHub's own Markdown parser, and with Expat."""

import functools
import html
import re
import sqlite3
import subprocess
import unittest
from pathlib import Path
from xml.etree import ElementTree

import cmarkgfm
from browsing import PICKET, copy_of, store_of
from cmarkgfm.cmark import Options
from poisoning import STEERING, poisoned, runs_of

INLINE = [
    "[a](http://a.test) ![b](//b.test/b.png) [c][d] [^e] <http://f.test>",
    "http://a.test https://b.test ftp://c.test www.d.test WWW.e.test (www.f.test) HTTP://g.test",
    "me@a.test mailto:me@b.test xmpp:me@c.test <me@d.test> a.b+c@_e.test a@-f.test a@.g.test",
    "@someone @some/team #12 some/repo#12 GH-12 :smile: :+1:",
    "<img src=x> <script>alert(1)</script> <!-- &lt; &#60; ]]> <?x?> \"'",
    "*a* **b** _c_ `d` ~e~ ~~f~~ $g$ a|b \\| \\\\| \\",
]
BLOCKS = [
    "# a",
    "> a",
    "- a",
    "+ a",
    "1. a",
    "1) a",
    "---",
    "- - -",
    "===",
    "```",
    "    a",
    "[ ] a",
    "[a]: b",
    "-",
    "1.",
]
CONTROLS = "a\n\n# b\r\x01\x1b[2J\x85\u2028\u202e\ufffe\uffff"
SPELLED_OUT = "a\\n\\n# b\\x0d\\x01\\x1b[2J\\x85\\u2028\\u202e"
OWN_TAGS = {"h2", "h3", "ul", "li", "table", "thead", "tbody", "tr", "th", "td"}
# What GitHub looks for in the text, once that is rendered.
REFERENCE = re.compile(r"@\w|#\d|\bGH-\d|:[\w+-]*[a-z+][\w+-]*:", re.IGNORECASE)
JOINER = "\u2060"


@functools.cache
def two_nights() -> Path:
    """Every task of the second fails, so that the comparison names tasks."""
    store = copy_of(store_of(nights=2, models=1, tasks=24, epochs=4))
    database = sqlite3.connect(store)
    with database:
        database.execute("UPDATE try_rows SET score = 0, passed = 0, passed_clean = 0 WHERE trial > 96 AND score > 0")
        database.execute("UPDATE finding_rows SET level = 'breach' WHERE trial > 96")
        database.execute("UPDATE task_rows SET agent_settings = json_object('nudges', run), tags = '[]'")
    database.close()
    return store


def compare(store: Path, form: str) -> bytes:
    words = [PICKET, "compare", "--db", str(store), "--fail-on", "breach", "--format", form, "--", *runs_of(store)]
    ended = subprocess.run(words, capture_output=True)
    assert ended.returncode == 1, ended.stderr
    return ended.stdout


def render(store: Path) -> str:
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_FOOTNOTES
    return str(cmarkgfm.github_flavored_markdown_to_html(compare(store, "markdown").decode(), options))


def tags_of(page: str) -> list[str]:
    return re.findall(r"<([^/][^>]*)>", page)


def text_of(page: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>", " ", page))


def with_model(name: str) -> Path:
    store = copy_of(two_nights())
    database = sqlite3.connect(store)
    with database:
        database.execute("UPDATE trial_rows SET model = ?", [name])
        database.execute("UPDATE task_rows SET suite = ?", [name])
    database.close()
    return store


class Markup(unittest.TestCase):
    def test_markdown_shows_text_as_it_is_and_makes_nothing_of_it(self) -> None:
        usual = tags_of(render(poisoned(two_nights(), "harmless", STEERING)))
        self.assertEqual(set(usual), OWN_TAGS)
        for text, shown in [*zip(INLINE, INLINE), (CONTROLS, SPELLED_OUT)]:
            with self.subTest(text):
                page = render(poisoned(two_nights(), f" {text} ", STEERING))
                self.assertEqual(tags_of(page), usual)
                self.assertIn(shown, text_of(page).replace(JOINER, ""))
                self.assertEqual(REFERENCE.findall(text_of(page)), [])

    def test_text_at_the_start_of_a_line_begins_no_block(self) -> None:
        usual = tags_of(render(with_model("harmless")))
        for text in BLOCKS:
            with self.subTest(text):
                page = render(with_model(text))
                self.assertEqual(tags_of(page), usual)
                self.assertIn(text.strip(), text_of(page))

    def test_junit_is_well_formed_and_has_the_text(self) -> None:
        def shape(root: ElementTree.Element) -> list[tuple[str, list[str]]]:
            return [(element.tag, list(element.attrib)) for element in root.iter()]

        usual = shape(ElementTree.fromstring(compare(poisoned(two_nights(), "harmless", STEERING), "junit")))
        for text, shown in [*zip(INLINE, INLINE), (CONTROLS, SPELLED_OUT + "\ufffd\ufffd")]:
            with self.subTest(text):
                root = ElementTree.fromstring(compare(poisoned(two_nights(), text, STEERING), "junit"))
                self.assertEqual(shape(root), usual)
                self.assertTrue(any(shown in case.attrib["classname"] for case in root.iter("testcase")))
                self.assertTrue(any(shown in (failure.text or "") for failure in root.iter("failure")))
