"""What the page's tests do again and again."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from playwright.sync_api import Locator, Page, Route, expect

from kit import until


def visit(page: Page, path: str) -> None:
    page.goto(path)
    expect(page.locator("#connection")).to_have_text("live")


def open_pad(page: Page, pad: str, query: str = "") -> None:
    visit(page, f"/pads/{pad}{query}")


def box(page: Page) -> Locator:
    return page.get_by_role("textbox", name="Reply")


def reply(page: Page, text: str, act: str = "", to: str = "") -> None:
    if act:
        page.get_by_label("Kind of post").select_option(label=act)
    if to:
        page.get_by_label("To", exact=True).fill(to)
    box(page).fill(text)
    page.keyboard.press("Control+Enter")


def post(page: Page, text: str, act: str = "", to: str = "") -> None:
    """Replies, and waits until the page has taken it."""
    reply(page, text, act, to)
    expect(page.locator("article").last).to_contain_text(text)
    expect(box(page)).to_be_empty()


@contextmanager
def on_its_way(page: Page, send: Callable[[], None]) -> Iterator[None]:
    """The form that `send` submits reaches the server only when the block ends."""
    held: list[Route] = []
    page.route("**/*", lambda route: held.append(route) if route.request.method == "POST" else route.continue_())
    send()
    # Playwright calls a route's handler only during a call of its own.
    until(lambda: page.title() and held, "the form")
    yield
    held[0].continue_()
