"""Narrow screens, the keyboard alone, and how text is rendered."""

import pytest
from playwright.sync_api import Page, expect

from home import Home
from steps import box, open_pad, reply, visit

#: The controls and messages that are cut off at the side, by the window or by a parent.
CLIPPED = """() => [...document.querySelectorAll("a, button, input, select, .problem *")].filter((it) => {
    if (!it.checkVisibility({ visibilityProperty: true }) || it.closest(".prose")) return false;
    const { left, right } = it.getBoundingClientRect();
    let edge = innerWidth;
    for (let parent = it.parentElement; parent; parent = parent.parentElement) {
        if (getComputedStyle(parent).overflowX === "visible") continue;
        edge = Math.min(edge, parent.getBoundingClientRect().right);
    }
    return left < 0 || right > edge + 1 || (it.matches("pre") && it.scrollWidth > it.clientWidth);
}).map((it) => it.outerHTML.slice(0, 120))"""
IS_FOCUS_ON_TOP = """() => {
    const { left, top, width, height } = document.activeElement.getClientRects()[0];
    return document.activeElement.contains(document.elementFromPoint(left + width / 2, top + height / 2));
}"""


@pytest.mark.parametrize("width", [320, 390])
def test_everything_is_within_reach_on_a_phone(page: Page, home: Home, width: int) -> None:
    def check() -> None:
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        assert page.evaluate(CLIPPED) == [], page.url

    word = "w" * 180
    home.configure(limits={"max_sections_per_pad": 3})
    old = home.create(word, word, f"{word}\n\n```\n{word}\n```\n\n|{word}|\n|-|\n")
    home.post(old, "b", word, "--task-open", "--to", word, title=word)
    home.post(old, "c", word, "--to", "operator", title=word)
    pad = home.json("pad", "post", old, "--as", "d", "--title", word, word)["ref"]
    home.plain_agent("w1", pad, manner="asks")
    page.set_viewport_size({"width": width, "height": 640})
    for path in ("/", "/pads", "/new", "/agents/w1", "/search?q=www", "/settings", f"/pads/{old}", "/rules"):
        visit(page, path)
        check()
    page.get_by_label("Rules of this store").fill("Mine.")
    (home.store / "_rules.md").write_text(f"Theirs: {word}\n")
    page.get_by_role("button", name="Save rules").click()
    expect(page.get_by_role("button", name="Replace them with mine")).to_be_in_viewport()
    check()
    open_pad(page, pad, "?task=1")
    check()
    page.get_by_role("button", name="Details").click()
    expect(page.locator("#board")).to_be_in_viewport()
    check()


@pytest.mark.parametrize("width", [320, 1200])
def test_the_focus_never_hides_under_the_heading_or_the_box(page: Page, home: Home, width: int) -> None:
    pad = home.long_pad(12, repeats=12)
    page.set_viewport_size({"width": width, "height": 640})
    open_pad(page, pad, "?at=1")
    for key in ["Tab"] * 24 + ["Shift+Tab"] * 23:
        page.keyboard.press(key)
        assert page.evaluate(IS_FOCUS_ON_TOP), page.evaluate("document.activeElement.outerHTML")


def test_a_question_is_answered_with_the_keyboard_alone(page: Page, home: Home) -> None:
    home.post(home.create(), "qa", "Ship?", "--to", "operator")
    expect(page.locator("#needs .row")).to_have_count(1)
    page.keyboard.type("j\n")
    expect(page.locator("#s2")).to_be_focused()
    page.keyboard.type("rYes.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#s3")).to_contain_text("re §2")
    expect(box(page)).to_be_empty()
    page.keyboard.press("Escape")
    page.keyboard.press("o")
    expect(page.locator("#needs")).to_contain_text("Nothing needs you")


def test_a_reply_is_rendered_once_with_its_links_and_in_its_direction(page: Page, home: Home) -> None:
    open_pad(page, home.create())
    texts = ["Use **this** one", "First line\nSee https://site.test/a_b_c, not `https://code.test`", "שלום, world!"]
    for n, text in enumerate(texts, 2):
        reply(page, text)
        expect(page.locator(f"#s{n}")).to_be_visible()
        expect(box(page)).to_be_empty()
    expect(page.locator("#s2 strong")).to_have_text("this")
    assert page.locator("#s3").inner_text().count("First line") == 1
    expect(page.locator("#s3 .prose a")).to_have_attribute("href", "https://site.test/a_b_c")
    expect(page.locator("#s4 .prose p")).to_have_css("direction", "rtl")
    box(page).fill(texts[2])
    expect(box(page)).to_have_css("direction", "rtl")


def test_a_bullet_or_a_bar_is_on_the_side_where_its_text_starts(page: Page, home: Home) -> None:
    open_pad(page, home.create(body="- שלום\n- hello\n\n> שלום\n\n1. שלום\n\n2. hello"))
    directions = page.locator("#s1 .prose li").evaluate_all("all => all.map(it => getComputedStyle(it).direction)")
    assert directions == ["rtl", "ltr", "rtl", "ltr"]
    expect(page.locator("#s1 blockquote")).to_have_css("border-right-width", "2px")
