import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import Browser, Page, expect, sync_playwright

from home import Home
from kit import PATIENCE


@pytest.fixture
def home() -> Iterator[Home]:
    # pytest's own folders are too deep for a socket's path.
    with tempfile.TemporaryDirectory() as path, ExitStack() as cleanup:
        yield Home(Path(path), cleanup)


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need chromium on PATH"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def link(home: Home) -> str:
    return home.serve("ui", "--port", "0")[1]


@pytest.fixture
def page(browser: Browser, link: str) -> Iterator[Page]:
    """Logged in. A script error, a breach of the content policy or a request to another host fails the test."""
    origin, faults = link.split("/?")[0], list[str]()
    with browser.new_context(base_url=origin, viewport={"width": 1200, "height": 800}) as context:
        context.set_default_timeout(PATIENCE * 1000)
        context.on("weberror", lambda fault: faults.append(str(fault.error)))
        context.on("console", lambda line: faults.extend([line.text] if "Content Security" in line.text else []))
        context.on("request", lambda sent: faults.extend([] if sent.url.startswith(origin) else [sent.url]))
        page = context.new_page()
        page.goto(link)
        yield page
    assert faults == []
