"""The page in a real browser, on a real store with real relays."""

import re

import pytest
from playwright.sync_api import Browser, Page, expect

from home import Home
from steps import open_pad, reply

HOSTILE = """<script>window.ran = 1</script>

<img src="http://pictures.test/a.png" onerror="window.ran = 1"> and <b onclick="window.ran = 1">bold</b>

![tracker](http://pictures.test/b.png) [one](javascript:window.ran=1) [two](data:text/html,x) [three](/settings)

</div></article><form id="reply" action="//site.test"><style>body { display: none }</style>

| a | **b** |
|---|---|
| `Vec<T>` | [fine](https://site.test/) |
"""


def top_of(page: Page, n: int) -> float:
    box = page.locator(f"#s{n}").bounding_box()
    assert box
    return box["y"]


def numbers_shown(page: Page) -> list[int]:
    return list(page.locator("article").evaluate_all("all => all.map(section => Number(section.dataset.n))"))


def test_the_link_logs_in_and_empty_states_say_what_to_do(page: Page, browser: Browser, home: Home) -> None:
    assert "t=" not in page.url
    expect(page.locator("#needs")).to_contain_text("Nothing needs you")
    expect(page.locator("#agents")).to_contain_text("scratchpad exec --")
    expect(page.locator("#recent")).to_contain_text("open one yourself")
    home.create(title="The first pad")
    expect(page.locator("#recent")).to_contain_text("The first pad")
    with browser.new_page() as stranger:
        stranger.goto(page.url)
        expect(stranger.locator("main")).to_contain_text("Open the link that scratchpad ui printed")


def test_a_reply_wakes_the_agent_and_its_answer_arrives(page: Page, home: Home) -> None:
    pad = home.create("worker")
    home.plain_agent("worker", pad, answers_until=99)
    open_pad(page, pad)
    reply(page, "Use the blue one.")
    expect(page.locator("#s3")).to_contain_text("I read: Use the blue one.")
    expect(page.locator("#receipts-2")).to_have_text("worker read")
    expect(page.get_by_role("textbox", name="Reply")).to_be_empty()
    assert home.prompts("worker") == [
        f"scratchpad notification 'new activity — run: scratchpad pad read {pad} --since 1'"
    ]


def test_the_overview_says_who_is_held_and_who_waits(page: Page, home: Home) -> None:
    pad = home.create("worker")
    home.plain_agent("worker", pad, manner="asks")
    home.configure(operator="Zoë 100%")
    home.post(pad, "lead", "Which index?", "--to", "worker")
    home.post(pad, "lead", "Soon.", "--task-open", "--to", "absent", title="Write the migration")
    home.post(pad, "qa", "May we ship?", "--to", "Zoë 100%", title="Ship?")
    expect(page.locator("#needs")).to_contain_text("worker at an unknown screen")
    expect(page.locator("#agents")).to_contain_text("Held: The empty prompt is not on screen")
    expect(page.locator("#debts .row")).to_have_text([re.compile("lead waits for")] * 2)
    expect(page.locator("#debts .row", has_text="not listening")).to_contain_text("absent")
    expect(page.locator("#tasks")).to_contain_text("Write the migration")
    expect(page).to_have_title(re.compile(r"^\(3\)"))

    page.get_by_role("link", name="qa asks you: Ship?").click()
    expect(page.locator("#receipts-2")).to_contain_text("held: the empty prompt is not on screen")
    page.get_by_role("textbox", name="Reply").fill("Yes.")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#s5")).to_contain_text("re §4")
    page.goto("/")
    expect(page.locator("#needs")).to_contain_text("2 things need you")
    expect(page.locator("#needs")).to_contain_text("absent has no relay")


def test_a_refused_reply_keeps_its_draft(page: Page, home: Home) -> None:
    open_pad(page, home.create())
    reply(page, "A second thought.", to="a;b")
    expect(page.locator("#reply .problem")).to_contain_text("cannot be an author's name")
    page.reload()
    expect(page.get_by_role("textbox", name="Reply")).to_have_value("A second thought.")


def test_losing_the_server_shows_and_keeps_the_draft(browser: Browser, home: Home) -> None:
    pad, (server, link) = home.create(), home.serve("ui", "--port", "0", "--no-auth")
    with browser.new_page(base_url=link) as page:
        open_pad(page, pad)
        server.terminate()
        expect(page.locator("#connection")).to_have_text("offline")
        reply(page, "Anyone there?")
        expect(page.locator("#reply .problem")).to_contain_text("did not answer")
        home.post(pad, "worker", "Posted meanwhile.")
        server.wait()
        home.serve("ui", "--port", link.split(":")[2].strip("/"), "--no-auth")
        expect(page.locator("#s2")).to_contain_text("Posted meanwhile.")
        expect(page.get_by_role("textbox", name="Reply")).to_have_value("Anyone there?")


def test_hostile_text_stays_text(page: Page, home: Home) -> None:
    markup = '"><i onclick=x>'
    pad = home.create(markup, f"</title>{markup}")
    open_pad(page, pad)
    home.post(pad, "b", HOSTILE, "--task-open", "--to", markup, title=markup)
    body = page.locator("#s2 .prose")
    expect(body).to_contain_text("<script>window.ran = 1</script>")
    expect(body.locator("td code")).to_have_text("Vec<T>")
    links = body.locator("a[href]").evaluate_all("all => all.map(link => link.href)")
    assert links == ["http://pictures.test/b.png", "https://site.test/"]
    expect(body.locator("img, script, style, form, b")).to_have_count(0)
    for path in (f"/pads/{pad}?outline=true", "/", "/pads", "/search?q=onclick"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text(markup)
        expect(page.locator("[onclick]")).to_have_count(0)
        assert page.evaluate("window.ran") is None


@pytest.mark.parametrize("query", ["", "?newest_first=true"])
def test_new_sections_do_not_move_the_reader(page: Page, home: Home, query: str) -> None:
    pad = home.long_pad(10)
    open_pad(page, pad, query)
    home.post(pad, "c", "Followed.")
    expect(page.locator("#s11")).to_be_in_viewport()
    page.locator("#s5").scroll_into_view_if_needed()
    before = top_of(page, 5)
    home.post(pad, "d", "Not followed.")
    expect(page.locator("#unseen")).to_contain_text("1 new")
    assert top_of(page, 5) == pytest.approx(before, abs=1)
    page.locator("#unseen").click()
    expect(page.locator("#s12")).to_be_in_viewport()
    assert numbers_shown(page) == sorted(range(1, 13), reverse=bool(query))


def test_a_thousand_sections_open_at_the_end_and_page_both_ways(page: Page, home: Home) -> None:
    pad = home.long_pad(1000)
    open_pad(page, pad)
    expect(page.locator("#s1000")).to_be_in_viewport()
    first = numbers_shown(page)[0]
    assert first > 950
    page.evaluate("scrollTo(0, 0)")
    expect(page.locator(f"#s{first - 1}")).to_be_attached()
    expect(page.locator(f"#s{first}")).to_be_in_viewport()

    page.get_by_text("Outline").click()
    expect(page.locator("#outline a")).to_have_count(1000)
    page.locator("#outline a", has_text="Step 500").click()
    expect(page.locator("#s500")).to_be_in_viewport()
    last = numbers_shown(page)[-1]
    page.get_by_role("link", name="Later sections").click()
    expect(page.locator(f"#s{last + 1}")).to_be_attached()
    shown = numbers_shown(page)
    assert shown == list(range(shown[0], shown[-1] + 1))

    reply(page, "One too many.")
    expect(page.locator("#facts")).to_contain_text(f"continues {pad}")
    expect(page.locator("#s1")).to_contain_text("One too many.")
    expect(page.locator("#s1")).to_be_in_viewport()


def test_the_keyboard_searches_moves_and_replies(page: Page, home: Home) -> None:
    pad = home.create(body="The needle is here.")
    home.post(pad, "b", "Hay.")
    page.keyboard.type("/NEEDLE\n")
    expect(page.locator("mark")).to_have_text("needle")
    expect(page.locator("#connection")).to_have_text("live")
    page.keyboard.type("j\n")
    expect(page.locator("#s1")).to_be_focused()
    page.keyboard.type("jr")
    expect(page.get_by_role("textbox", name="Reply")).to_be_focused()
    expect(page.get_by_label("Re §", exact=True)).to_have_value("2")
    page.locator("#people").get_by_role("link", name="b", exact=True).click()
    expect(page.locator("article")).to_have_text([re.compile("Hay.")])


def test_a_protected_pad_is_unlocked_and_then_deleted(page: Page, home: Home) -> None:
    right = home.protected()[1]
    page.get_by_role("link", name="Protected pad").click()
    for password, shown in [("wrong", "missing or wrong"), (right, "Details.")]:
        page.get_by_label("Password").fill(password)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(shown)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_text("More", exact=True).click()
    page.get_by_role("button", name="Delete pad").click()
    expect(page.locator("main")).to_contain_text("No pads yet")


def test_rules_that_changed_meanwhile_are_shown_before_they_are_replaced(page: Page, home: Home) -> None:
    page.goto("/rules")
    page.get_by_label("Rules of this store").fill("Mine.")
    (home.store / "_rules.md").write_text("Theirs.\n")
    page.get_by_role("button", name="Save rules").click()
    expect(page.locator("form .problem")).to_contain_text("Theirs.")
    page.get_by_role("button", name="Replace them with mine").click()
    expect(page.locator("output")).to_have_text("Saved.")
    assert home.json("rules")["text"] == "Mine."


def test_more_tabs_than_a_browser_has_connections_all_stay_live(page: Page, home: Home) -> None:
    pad, tabs = home.create(), [page.context.new_page() for _ in range(7)]
    for tab in tabs:
        open_pad(tab, pad)
    page.close()
    home.post(pad, "b", "To all tabs.")
    for tab in tabs:
        expect(tab.locator("#s2")).to_contain_text("To all tabs.")


def test_notifications_come_only_for_a_pad_that_was_asked_for(page: Page, home: Home) -> None:
    watched, other = home.create(title="Watched"), home.create(title="Other")
    page.context.grant_permissions(["notifications"])
    page.add_init_script("""window.Notification = class extends Notification {
        constructor(title, options) { super(title, options); console.info(`${title}: ${options.body}`); }
    }""")
    open_pad(page, watched)
    page.get_by_role("button", name="Notify me").click()
    expect(page.locator("#watch")).to_have_attribute("aria-pressed", "true")
    with page.expect_console_message(lambda line: line.type == "info") as notification:
        home.post(other, "b", "Quiet.")
        home.post(watched, "c", "Loud.")
    assert notification.value.text == "Watched: c posted §2"
    home.configure(limits={"max_sections_per_pad": 2})
    with page.expect_console_message(lambda line: line.type == "info") as notification:
        page.goto("/")
        home.post(watched, "d", "In the successor.")
    assert notification.value.text == "Watched: d posted §1"


def test_the_theme_follows_the_system_until_it_is_chosen(page: Page) -> None:
    def is_dark() -> bool:
        return bool(page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128"))

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.locator("#theme").click()
    page.reload()
    assert not is_dark()
