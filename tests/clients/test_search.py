"""Search, in the page and on the command line."""

from urllib.parse import quote

from playwright.sync_api import Page, expect

from home import Home
from steps import visit

BODY = """We ship **on Friday** after `cargo test` passes, un*believ*ably,
and [the docs](https://site.test/a_(b)) say it won\u2019t slip. Meet at the cafe\u0301 or the h\xf4tel, it's near.
"""
#: What is typed, and what is marked.
SOUGHT = {
    "ship on friday after": "ship on Friday after",
    "after cargo test passes": "after cargo test passes",
    "unbelievably, and the docs say": "unbelievably,and the docs say",
    "won't": "won\u2019t",
    "it\u2019s": "it's",
    "caf\xe9": "cafe\u0301",
    "ho\u0302tel": "h\xf4tel",
    " slip.  meet ": "slip. Meet",
}


def test_what_is_on_the_screen_is_found_and_marked_in_its_section(page: Page, home: Home) -> None:
    pad = home.create(body=BODY)
    for typed, marked in (SOUGHT | {pad: pad}).items():
        assert [hit["ref"] for hit in home.json("pad", "search", typed)["hits"]] == [pad], typed
        page.goto(f"/search?q={quote(typed)}")
        page.locator(".row", has=page.locator("mark")).click()
        expect(page.locator("#s1")).to_be_focused()
        assert "".join(page.locator("mark").all_text_contents()) == marked
    hit = home.json("pad", "search", "docs say")["hits"][0]
    assert home.file(pad).read_text().splitlines()[hit["line"] - 1].startswith("and [the docs]")


def test_results_go_on_in_further_pages(page: Page, home: Home) -> None:
    home.create(body="\n".join(f"needle {n}" for n in range(1, 206)))
    visit(page, "/search?q=needle")
    expect(page.locator(".row")).to_have_count(200)
    page.get_by_role("link", name="Next results").click()
    expect(page.locator(".row")).to_contain_text([f"needle {n}" for n in range(201, 206)])
    expect(page.locator(".pages a")).to_have_text(["Previous results"])
    assert "--offset 202" in "".join(home.run("pad", "search", "needle", "--limit", "2", "--offset", "200")[1:])
    assert home.json("pad", "search", "needle", "--offset", "204")["hits"][0]["text"] == "needle 205"


def test_one_unlock_serves_search_and_rules(page: Page, home: Home) -> None:
    pad, password = home.protected()
    visit(page, "/search?q=details")
    expect(page.locator("main")).to_contain_text("Skipped 1 locked")
    for path in (f"/search?q=details&pad={pad}", f"/rules?pad={pad}"):
        page.goto(path)
        expect(page.locator("h1")).to_have_text("This pad is protected")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    page.get_by_label("Rules of this pad").fill("Hush.")
    page.get_by_role("button", name="Save rules").click()
    expect(page.locator("#rules")).to_contain_text("Hush.")
    visit(page, "/search?q=details")
    expect(page.locator("mark")).to_have_text("Details")


def test_text_that_markdown_would_hide_is_shown_and_found(page: Page, home: Home) -> None:
    lines = ["[ERROR]: disk_full", "[ERROR]: again", "[1]: https://example.com/spec", "[^1]: foot"]
    shown = {line: line for line in lines} | {
        "> [quoted]: too": "[quoted]: too",
        "`a[0]: b`": "a[0]: b",
        "[the file](src/main.rs)": "the file (src/main.rs)",
        '[site](https://site.test "its title")': "site (its title)",
        "```sh as root\nd[k]: v\n```": "sh as root d[k]: v",
        "| a |\n|---|\n| b | surplus |": "surplus",
    }
    pad = home.create(body="\n\n".join(shown))
    page.goto(f"/pads/{pad}")
    for text in shown.values():
        expect(page.locator("#s1 .prose")).to_contain_text(text)
        assert pad in home.ok("pad", "search", text)
