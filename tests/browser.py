"""Headless Chromium, for the inspector's tests and benchmark."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if program is None:
        raise RuntimeError("Chromium is not installed; `make test` installs it")
    flags = ["--disable-gpu", "--disable-quic"]
    with (
        sync_playwright() as driver,
        closing(driver.chromium.launch(executable_path=program, args=flags)) as browser,
    ):
        yield browser


def drawn(page):
    """Wait until the views show the selection."""
    page.wait_for_selector("main[aria-busy=false]")
    return page


def go_to(page, seq):
    page.fill("#number", str(seq))
    page.press("#number", "Enter")
    return drawn(page)
