"""Dagster's UI in Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

SECONDS = 120


class DagsterUi:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, path):
        self.page.goto(f"{self.url}/{path}")

    def leave(self):
        """An open page keeps a core busy."""
        self.page.goto("about:blank")

    def press(self, name):
        self.page.get_by_role("button", name=name).first.click()

    def shows(self, *texts):
        for text in texts:
            expect(self.page.get_by_text(text).first).to_be_visible(timeout=SECONDS * 1000)

    def figure(self, name, value):
        """A row of a table of metadata."""
        row = self.page.get_by_role("row").filter(has=self.page.get_by_text(name, exact=True)).first
        expect(row.get_by_text(value, exact=True)).to_be_visible(timeout=SECONDS * 1000)

    def materialise(self, first, last=None, button="Materialize all"):
        """What the open page shows."""
        self.press(button)
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_text("Show all partitions").click()
        dialog.get_by_role("textbox").fill(f"[{first:%F}...{last:%F}]" if last else f"{first:%F}")
        self.page.keyboard.press("Enter")
        self.press("Launch backfill" if last else "Launch 1 run")
        expect(dialog).to_be_hidden(timeout=SECONDS * 1000)
        self.leave()


@contextmanager
def browsing(url):
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        page = browser.new_page(viewport={"width": 1500, "height": 1000})
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        page.add_init_script("localStorage.setItem('communityNux', '1')")
        page.set_default_timeout(SECONDS * 1000)
        yield DagsterUi(page, url)
