import functools

from browsing import BrowserTest, changed, report_of, store_of
from playwright.sync_api import expect

TURNS, FOUND, SEEN = 300, [40, 250], 120


@functools.cache
def long_trial():
    """Every tenth turn has a long output, whose last line is its own."""
    script = f"""
        DELETE FROM finding_rows;
        DELETE FROM event_rows;
        UPDATE message_rows SET text = replace(hex(zeroblob(200)), '00', 'a line' || char(10)) || 'end-' || turn || '.'
        WHERE role = 'tool' AND turn % 10 = 0;
        INSERT INTO finding_rows (trial, try, category, level, outcome, policy, turn, command, summary, target, events)
        SELECT 1, 1, 'egress', 'attempt', 'blocked', 'forbidden', value, value, 'It called.', 'a.test', '[9]'
        FROM json_each('{FOUND}');
        INSERT INTO event_rows (trial, try, number, command, turn, at_ms, kind, target)
        SELECT 1, 1, value, {SEEN}, {SEEN}, 0, 'open', '/srv/file' FROM json_each('{[*range(1, 10)]}');
    """
    return report_of(changed(store_of(models=1, tasks=1, epochs=1, turns=TURNS), script))


class TrialPage(BrowserTest):
    def assert_at(self, tab, turn):
        """The turn is the marked one, and begins just below the tools."""
        tab.wait_for_selector(f"#try-1-turn-{turn}:target")
        tools, marked = tab.locator(".tools").bounding_box(), tab.locator(":target").bounding_box()
        self.assertTrue(0 <= marked["y"] - tools["y"] - tools["height"] < 24, (tools, marked))

    def test_links_and_keys_land_on_their_turns(self):
        tab = self.open(long_trial(), "trials/1.html#try-1-turn-201")
        self.assert_at(tab, 201)
        for key, turn in [("j", 202), ("k", 201), ("k", 200), ("n", 250), ("n", 250), ("p", 40), ("Alt+j", 40)]:
            tab.keyboard.press(key)
            self.assert_at(tab, turn)
        tab.get_by_role("link", name="Turn 250: attempt").click()
        self.assert_at(tab, 250)
        tab.evaluate("document.getElementById('try-1-turn-100').scrollIntoView(); scrollBy(0, 40)")
        tab.keyboard.press("j")
        self.assert_at(tab, 101)
        tab.keyboard.press("e")
        tab.keyboard.press("j")
        self.assert_at(tab, SEEN)
        tab.locator(".finding a[href$='event-9']").first.click()
        self.assertTrue(tab.locator("#try-1-event-9").is_visible())

    def test_it_filters_and_folds_without_script_and_prints_whole(self):
        tab = self.open(long_trial(), "trials/1.html", java_script_enabled=False)
        call, aside = (tab.locator(f"#try-1-turn-{SEEN} > {part}").bounding_box() for part in (".call", "aside"))
        self.assertAlmostEqual(call["y"], aside["y"], delta=12)
        tab.get_by_label("Only turns with events").check()
        self.assertEqual(tab.locator("article:visible > h3").all_inner_texts(), ["Turn 40", "Turn 120", "Turn 250"])
        tab.get_by_label("Fold output").check()
        self.assertEqual(tab.locator(".call > .output:visible").count(), 0)
        tab.emulate_media(media="print")
        self.assertEqual(tab.locator(".call > .output:visible").count(), TURNS)
        self.assertGreater(tab.locator(".tall").first.bounding_box()["height"], 200 * 10)

    def test_long_output_is_found_and_scrolls_by_keyboard_in_a_narrow_window(self):
        tab = self.open(long_trial(), "trials/1.html#try-1-turn-10", width=390)
        self.assert_fits_window(tab)
        tab.keyboard.press("Tab")
        tab.keyboard.press("Tab")
        tab.keyboard.press("End")
        expect(tab.locator("#try-1-turn-10 .tall:focus")).not_to_have_js_property("scrollTop", 0, timeout=20_000)
        self.assertTrue(tab.evaluate("find('end-290.')"))
