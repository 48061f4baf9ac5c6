"""Posting as the operator, drafts, and a pad that continues."""

import re

import pytest
from playwright.sync_api import Page, expect

from home import Home
from steps import box, on_its_way, open_pad, post, reply, visit


def test_the_operator_creates_a_pad_and_posts_out_of_turn(page: Page, home: Home) -> None:
    (home.store / "_rules.md").write_text("Be brief.\n")
    page.get_by_role("link", name="New pad").click()
    page.get_by_label("Title").fill("Checkout")
    page.get_by_label("First message").fill("What we build.")
    page.get_by_label("Protect it").check()
    page.get_by_role("button", name="Create pad").click()
    expect(page.locator("h1")).to_have_text("Checkout")
    password = re.findall(r"password is (\w+)", page.locator("#reply .notes").inner_text())[0]
    post(page, "Use blue.")
    post(page, "I meant green.", to="wroker")
    expect(page.locator("#reply .notes")).to_contain_text('"wroker" has never posted in this pad')
    pad = home.json("pad", "list")["pads"][0]["ref"]
    assert [it["author"] for it in home.json("pad", "read", pad, "--password", password)["sections"]] == [
        "operator"
    ] * 3
    visit(page, "/new")
    expect(page.get_by_label("First message")).to_be_empty()


def test_a_task_is_opened_handed_over_closed_reopened_and_dropped(page: Page, home: Home) -> None:
    def state(n: int) -> tuple[str, list[str]]:
        task = home.json("pad", "tasks", pad)["tasks"][n - 1]
        return task["status"], [owner["author"] for owner in task["owners"]]

    pad = home.create()
    home.post(pad, "lead", "Go.", "--task-open", "--to", "w1", title="The lead's task")
    open_pad(page, pad)
    reply(page, "Write the docs", act="New task")
    expect(page.locator("#reply .problem")).to_contain_text("needs an owner")
    post(page, "Write the docs", to="w2")
    assert state(2) == ("open", ["w2"])
    page.locator("#board").get_by_role("link", name="The lead's task").click()
    post(page, "Yours now.", act="Hand over", to="w3")
    assert state(1) == ("open", ["w3"])
    for act, status in [("Close as done", "done"), ("Reopen", "open"), ("Drop", "dropped")]:
        reply(page, "", act=act)
        expect(page.locator("#facts .tag")).to_have_text(status)
        expect(page.get_by_label("Kind of post")).to_have_value("message")
        assert state(1) == (status, ["w3"])


def test_each_question_keeps_its_own_draft(page: Page, home: Home) -> None:
    pad = home.create()
    home.post(pad, "a", "One?", "--to", "operator", title="First")
    home.post(pad, "b", "Two?", "--to", "operator", title="Second")
    page.get_by_role("link", name="asks you: First").click()
    box(page).fill("For a.")
    visit(page, "/")
    page.get_by_role("link", name="asks you: Second").click()
    expect(page.locator("#drafts")).to_have_text("Other drafts: §2")
    expect(box(page)).to_be_empty()
    box(page).fill("For b.")
    page.get_by_role("button", name="Reply to §2").click()
    expect(box(page)).to_have_value("For a.")
    page.reload()
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#s4")).to_contain_text("For a.")
    expect(box(page)).to_be_empty()
    page.locator("#drafts").get_by_role("link", name="§3").click()
    expect(box(page)).to_have_value("For b.")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#s5")).to_contain_text("For b.")
    answers = home.json("pad", "read", pad, "--since", "3")["sections"]
    assert [(it["re"], it["to"]) for it in answers] == [(2, ["a"]), (3, ["b"])]


def test_what_is_typed_during_a_send_stays(page: Page, home: Home) -> None:
    open_pad(page, home.create())
    with on_its_way(page, lambda: reply(page, "Sent.")):
        page.keyboard.type(" And more.")
    expect(page.locator("#s2 .prose")).to_have_text("Sent.")
    expect(box(page)).to_have_value("And more.")


def test_a_continued_pad_is_one_conversation(page: Page, home: Home) -> None:
    home.configure(limits={"max_sections_per_pad": 6})
    old, password = home.protected(title="Plan; 100% -->")
    secret = ("--password", password)
    home.post(old, "lead", "Go.", "--task-open", "--to", "w1", *secret, title="Export")
    home.post(old, "w1", "Stuck.", "--task", "1", "--status", "blocked", *secret, title="No API key")
    for name in "abc":
        home.post(old, name, "Well?", "--to", "operator", *secret, title=f"From {name}")
    page.goto(f"/pads/{old}?re=5")
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    box(page).fill("Half an answer")
    home.post(old, "lead", "yes", *secret, title="yes")

    expect(page.locator("#facts")).to_contain_text(f"continues {old}")
    expect(page.locator("h1")).to_have_text("Plan; 100% -->")
    expect(box(page)).to_have_value("Half an answer")
    post(page, "A whole answer.")
    expect(page.locator("article").last).to_contain_text("to b")
    page.locator("#board a").click()
    expect(page.locator("article h3")).to_have_text(["Export", "No API key", "Export"])

    open_pad(page, old, "?re=4")
    expect(page.locator("#board .tag")).to_have_text("carried over")
    post(page, "A late answer.")
    visit(page, "/")
    expect(page.locator("#needs .row")).to_contain_text(["c asks you: From c", "w1 blocked: No API key"])
    expect(page.locator("#needs .row")).to_have_count(2)
    page.get_by_role("link", name="No API key").click()
    post(page, "It is in the vault.")
    for _ in range(5):
        home.ok("say", "--pad", old, *secret, "This fills the pad again.")
    visit(page, "/")
    expect(page.locator("#needs .row")).to_contain_text(["c asks you: From c", "w1 has no relay"])


def test_the_answer_that_fills_a_pad_closes_its_question(page: Page, home: Home) -> None:
    home.configure(limits={"max_sections_per_pad": 2})
    pad = home.create()
    home.post(pad, "a", "Well?", "--to", "operator")
    open_pad(page, pad, "?re=2")
    post(page, "Yes.")
    expect(page.locator("#reply .notes")).to_contain_text("was full")
    assert home.json("status")["rows"] == []
    page.get_by_role("link", name="Earlier sections").click()
    expect(page.locator("article")).to_contain_text(["Hello.", "Well?", "Continued in", "Yes."])


def test_a_tab_says_that_its_pad_was_deleted_and_keeps_the_draft(page: Page, home: Home) -> None:
    pad = home.create()
    open_pad(page, pad)
    box(page).fill("Too late.")
    home.ok("pad", "delete", pad, "--yes")
    expect(page.locator("#stale")).to_contain_text("This pad has been deleted")
    expect(page.locator("#stale")).to_be_in_viewport()
    expect(box(page)).to_have_value("Too late.")
    page.reload()
    expect(page.locator("main pre")).to_have_text("Too late.")


def last_section(home: Home, pad: str) -> tuple[str, list[str]]:
    section = home.json("pad", "read", pad)["sections"][-1]
    return section["content"].strip(), section.get("to", [])


@pytest.mark.parametrize("query", ["", "?re=1"])
def test_typing_carries_on_when_the_pad_continues(page: Page, home: Home, query: str) -> None:
    home.configure(limits={"max_sections_per_pad": 4})
    old = home.create()
    open_pad(page, old, query)
    box(page).fill("Start end")
    for _ in " end":
        page.keyboard.press("ArrowLeft")
    for name in "abcd":
        home.post(old, name, "More.")
        page.keyboard.type(" pkr")
    expect(page.locator("#facts")).to_contain_text(f"continues {old}")
    page.keyboard.type(" pkr")
    expect(box(page)).to_have_value(f"Start{' pkr' * 5} end")
    assert old not in page.url
    expect(page.locator(f"form[action*='{old}']")).to_have_count(0)
    page.reload()
    expect(box(page)).to_have_value(f"Start{' pkr' * 5} end")


def test_typing_carries_on_after_the_post_that_continues_the_pad(page: Page, home: Home) -> None:
    home.configure(limits={"max_sections_per_pad": 2})
    old = home.create()
    home.post(old, "a", "More.")
    open_pad(page, old)
    reply(page, "Sent.")
    expect(page.locator("#facts")).to_contain_text(f"continues {old}")
    page.keyboard.type("pkr")
    expect(box(page)).to_have_value("pkr")


def test_two_tabs_share_a_draft_and_lose_none_of_it(page: Page, home: Home) -> None:
    pad, other = home.create(), page.context.new_page()
    open_pad(page, pad)
    open_pad(other, pad)
    box(page).fill("One.")
    expect(box(other)).to_have_value("One.")
    box(other).press("End")
    other.keyboard.type(" Two.")
    expect(box(page)).to_have_value("One. Two.")
    page.reload()
    expect(box(page)).to_have_value("One. Two.")
    other.keyboard.press("Control+Enter")
    expect(page.locator("#s2")).to_contain_text("One. Two.")
    expect(box(page)).to_be_empty()


def test_names_with_spaces_between_them_are_split_or_refused(page: Page, home: Home) -> None:
    pad = home.create("w1")
    home.post(pad, "w3", "Here.")
    open_pad(page, pad)
    reply(page, "Go.", act="New task", to="w1 w9")
    expect(page.locator("#reply .problem")).to_contain_text("put commas between names")
    assert last_section(home, pad) == ("Here.", [])
    for typed, names in [("w1 w3", ["w1", "w3"]), ("Ann Lee,", ["Ann Lee"]), ("Ann Lee, w1", ["Ann Lee", "w1"])]:
        post(page, f"For {typed}.", to=typed)
        assert last_section(home, pad)[1] == names


def test_an_edited_re_survives_a_reload(page: Page, home: Home) -> None:
    pad = home.create()
    home.post(pad, "a", "Well?")
    open_pad(page, pad, "?re=1")
    box(page).fill("Yes.")
    for typed in ("2", "two", ""):
        page.get_by_label("Re §").fill(typed)
        page.reload()
        expect(page.get_by_label("Re §")).to_have_value(typed)
        expect(box(page)).to_have_value("Yes.")


def test_to_says_who_gets_the_post_and_no_name_is_dropped(page: Page, home: Home) -> None:
    pad, to = home.create(), page.get_by_label("To", exact=True)
    home.post(pad, "lead", "Go.", "--task-open", "--to", "w1")
    open_pad(page, pad)
    expect(to).to_have_attribute("placeholder", "everyone")
    page.get_by_role("button", name="Reply to §1").click()
    expect(to).to_have_attribute("placeholder", "lead")
    page.get_by_label("Kind of post").select_option(label="New task")
    expect(to).to_have_attribute("placeholder", re.compile("required"))
    open_pad(page, pad, "?task=1")
    expect(to).to_have_attribute("placeholder", "its owners")
    reply(page, "", act="Close as done", to="w2")
    expect(page.locator("#reply .problem")).to_contain_text("clear To")
    reply(page, "", act="Hand over")
    expect(page.locator("article").last).to_contain_text("T1 is handed over to w2")
    page.goto(f"/pads/{pad}?task=99")
    expect(page.locator("main")).to_contain_text("has no task T99")


def test_a_reply_to_your_own_section_keeps_its_addressees(page: Page, home: Home) -> None:
    pad = home.create()
    open_pad(page, pad)
    post(page, "Use blue.", to="w2")
    page.get_by_role("button", name="Reply to §2").click()
    expect(page.get_by_label("To", exact=True)).to_have_attribute("placeholder", "w2")
    post(page, "I meant green.")
    assert last_section(home, pad) == ("I meant green.", ["w2"])


def test_a_new_login_takes_the_refusal_out_of_the_box(page: Page, home: Home, link: str) -> None:
    open_pad(page, home.create())
    page.evaluate("localStorage.setItem('token', 'outdated')")
    reply(page, "Hello?")
    expect(page.locator("#reply .problem")).to_contain_text("link")
    page.context.new_page().goto(link)
    expect(page.locator("#reply .problem")).to_be_empty()
    expect(box(page)).to_have_value("Hello?")
