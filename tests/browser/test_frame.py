"""What holds on every kind of page."""

from browsing import BrowserTest, report_of, store_of

PAGES = ["index.html", "trials.html", "findings.html", "trials/1.html"]
LIGHT, DARK = "rgb(248, 248, 246)", "rgb(17, 20, 25)"
GROUND = "getComputedStyle(document.body).backgroundColor"

# The classes of the visible text whose contrast with its ground is below WCAG's 4.5.
FAINT_TEXT = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const luminance = (colours) => {
    for (const colour of ["white", ...colours]) (pen.fillStyle = colour), pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((byte) => ((byte / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const faint = new Set(), texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const element = texts.currentNode.parentElement, grounds = [];
    if (!texts.currentNode.data.trim() || !element.checkVisibility() || element.closest(":disabled")) continue;
    for (let outer = element; outer; outer = outer.parentElement) grounds.unshift(getComputedStyle(outer).backgroundColor);
    const ink = getComputedStyle(element)[element instanceof SVGElement ? "fill" : "color"];
    const ratio = luminance([...grounds, ink]) / luminance(grounds);
    if (Math.max(ratio, 1 / ratio) < 4.5) faint.add(`${element.tagName}.${element.getAttribute("class")}`);
  }
  return [...faint];
}"""


def report():
    return report_of(store_of(nights=2, tasks=24), "night-1", "night-2")


class Frame(BrowserTest):
    def test_every_page_reads_well_in_light_and_dark_and_prints_light(self):
        for page in PAGES:
            tab = self.open(report(), page)
            for scheme, ground in ("light", LIGHT), ("dark", DARK):
                tab.emulate_media(color_scheme=scheme)
                self.assertEqual(tab.evaluate(GROUND), ground, page)
                self.assertEqual(tab.evaluate(FAINT_TEXT), [], f"{page}, {scheme}")
            tab.emulate_media(media="print")
            self.assertEqual(tab.evaluate("getComputedStyle(document.body).color"), "rgb(27, 31, 39)", page)
            self.assertFalse(tab.locator(".bar").is_visible(), page)

    def test_every_page_fits_a_narrow_window_and_starts_with_a_way_past_its_bar(self):
        for page in PAGES:
            tab = self.open(report(), page)
            for width in 360, 700, 920:
                tab.set_viewport_size({"width": width, "height": 800})
                self.assert_fits_window(tab)
            tab.keyboard.press("Tab")
            tab.keyboard.press("Enter")
            self.assertEqual(tab.evaluate("document.activeElement.id"), "main", page)
