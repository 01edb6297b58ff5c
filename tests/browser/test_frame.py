from browsing import BrowserTest, report_of, store_of

PAGES = ["index.html", "trials/1.html"]


class Frame(BrowserTest):
    def test_every_page_has_its_style_in_light_and_dark(self):
        for page in PAGES:
            for scheme, ground in ("light", "rgb(248, 248, 246)"), ("dark", "rgb(17, 20, 25)"):
                tab = self.open(report_of(store_of()), page, color_scheme=scheme)
                self.assertEqual(tab.evaluate("getComputedStyle(document.body).backgroundColor"), ground, page)
