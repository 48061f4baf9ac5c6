"""The overview, and an agent's own page."""

import os
import re
import signal

import pytest
from playwright.sync_api import Browser, Page, expect

from home import Home
from kit import until
from steps import box, open_pad, post, visit


def expect_needs(page: Page, home: Home, *texts: str) -> None:
    """The page and `status` have just these rows."""
    expect(page.locator("#needs .row")).to_contain_text(list(texts))
    expect(page.locator("#needs .row")).to_have_count(len(texts))
    rows = [row["text"] for row in home.json("status")["rows"] if row["kind"] != "done"]
    assert all(text in row for text, row in zip(texts, rows, strict=True)), rows
    if not texts:
        expect(page.locator("#needs")).to_contain_text("Nothing needs you")


def test_a_question_stays_until_it_is_answered_or_dismissed(page: Page, home: Home) -> None:
    home.configure(operator="ops")
    pad = home.create()
    home.post(pad, "qa", "Postgres or SQLite?", "--to", "Ops", title="Which database?")
    home.post(pad, "lead", "Noted.")
    home.post(pad, "qa", "Please approve it.", "--to", "ops", title="The release")
    expect_needs(page, home, "qa asks you: Which database?", "qa asks you: The release")

    page.get_by_role("link", name="The release").click()
    post(page, "Approved.")
    home.post(pad, "qa", "Done, thanks. See https://site.test/?a=b", "--re", "5", title="Done, thanks")
    visit(page, "/")
    expect_needs(page, home, "Which database?")
    home.post(pad, "lead", "For which region?", "--re", "5", title="One more thing")
    expect_needs(page, home, "Which database?", "lead asks you: One more thing")
    page.get_by_role("button", name="Dismiss §2").click()
    expect_needs(page, home, "One more thing")
    home.ok("pad", "dismiss", pad, "7")
    expect_needs(page, home)


def test_a_question_in_a_locked_pad_shows_without_its_words(page: Page, home: Home) -> None:
    pad, password = home.protected()
    home.post(pad, "qa", "Well?", "--to", "operator", "--password", password, title="Rotate the key?")
    expect_needs(page, home, "a question, in a protected pad")
    assert "Rotate" not in page.content()
    page.locator("#needs a").click()
    page.get_by_label("Password").fill(password)
    page.keyboard.press("Enter")
    expect(page.locator("#s2")).to_be_focused()
    expect(page.get_by_label("Re §", exact=True)).to_have_value("2")
    visit(page, "/")
    expect(page.locator("#needs")).to_contain_text("qa asks you: Rotate the key?")


def test_a_blocked_task_shows_its_own_reason_until_it_is_answered(page: Page, home: Home) -> None:
    pad = home.create()
    home.post(pad, "lead", "Go.", "--task-open", "--to", "w1,w2", title="Export")
    home.post(pad, "w1", "Stuck.", "--task", "1", "--status", "blocked", title="No API key")
    home.post(pad, "w2", "Finished.", "--task", "1", "--status", "done", title="My half is in")
    expect_needs(page, home, "w1 blocked: No API key")
    page.locator("#needs a").click()
    post(page, "The key is in the vault.")
    assert "The key is in the vault." in home.ok("pad", "tasks", pad, "--task", "1")
    visit(page, "/")
    expect_needs(page, home, "w1 has no relay")


def test_an_exited_agent_is_listed_and_restarted_and_its_notice_wakes_the_lead(page: Page, home: Home) -> None:
    pad = home.create()
    home.plain_agent("lead", pad)
    home.plain_agent("w1", pad)
    home.post(pad, "lead", "Go.", "--task-open", "--to", "w1", title="Export")
    home.post(pad, "w1", "On it.", "--task", "1", "--status", "wip")
    expect(page.locator("#agents")).to_contain_text("T1")
    os.kill(int(until(lambda: home.events("w1", "pid"))[0]["text"]), signal.SIGKILL)
    until(lambda: [ran for ran in home.events("lead", "ran") if "T1 held up by w1" in ran["text"]], "the notice")
    page.get_by_role("link", name=re.compile("exited w1 SIGKILL.*owns T1")).click()
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Restart").click()
    expect(page.locator("#notes")).to_contain_text("restarted w1")
    until(lambda: len(home.events("w1", "started")) == 2, "the second start")
    expect(page.locator("#agent")).not_to_contain_text("exited")
    open_pad(page, pad)
    expect(page.locator("#receipts-4")).to_have_text("lead read")


def test_an_agent_whose_relay_was_killed_is_started_again(page: Page, home: Home) -> None:
    home.plain_agent("w1", home.create())
    os.kill(home.json("relay")[0]["pid"], signal.SIGKILL)
    until(lambda: not home.json("relay"), "its end")
    visit(page, "/")
    page.get_by_role("link", name="its relay was killed").click()
    page.on("dialog", lambda dialog: dialog.accept())
    home.cleanup.callback(home.run, "doctor", "--fix")
    home.cleanup.callback(home.run, "relay", "stop", "w1")
    page.get_by_role("button", name="Restart").click()
    expect(page.locator("#notes")).to_contain_text("restarted w1")
    expect(page.locator("#screen")).to_contain_text("plain>")


def test_an_agent_that_ignores_its_nudges_is_listed(page: Page, home: Home) -> None:
    with (home.home / ".config/scratchpad/config.toml").open("a") as config:
        config.write('timings.reminder = "100ms"\ntimings.notify = "100ms"\n')
    pad = home.create("w1")
    home.plain_agent("w1", pad, manner="idles")
    home.post(pad, "qa", "Hello?", "--to", "w1")
    expect_needs(page, home, "was nudged and has not read")


def test_the_screen_is_live_and_wakes_are_held_and_released(page: Page, home: Home) -> None:
    pad = home.create("w1")
    home.plain_agent("w1", pad)
    page.locator("#agents").get_by_role("link", name="w1").click()
    expect(page.locator("#screen")).to_contain_text("plain>")
    page.get_by_role("button", name="Hold").click()
    expect(page.locator("#agent")).to_contain_text("Paused")
    home.post(pad, "qa", "News.", "--to", "w1")
    expect(page.locator("#agent")).to_contain_text("paused, with unread posts")
    assert home.prompts("w1") == []
    page.get_by_role("button", name="Release").click()
    until(lambda: home.prompts("w1"), "the wake")
    expect(page.locator("#agent")).not_to_contain_text("paused")
    home.ok("relay", "stop", "w1")
    expect(page.locator("#screen")).not_to_contain_text("plain>")


def test_the_row_of_an_agent_at_a_dialog_leads_to_that_dialog(page: Page, home: Home) -> None:
    home.plain_agent("w1", home.create(), manner="asks")
    page.locator("#needs").get_by_role("link", name="w1").click()
    expect(page.locator("#screen")).to_contain_text("Run the migration?\n 1. Yes")


@pytest.mark.parametrize(("starter", "why"), [("no-auth", "need a login"), ("agent", "agent started this page")])
def test_screens_and_orders_need_the_operators_login(browser: Browser, home: Home, starter: str, why: str) -> None:
    pad = home.create()
    address = home.plain_agent("w1", pad, manner="asks")
    home.server_env = {"SCRATCHPAD_RELAY": address} if starter == "agent" else {}
    link = home.serve("ui", "--port", "0", *(["--no-auth"] if starter == "no-auth" else []))[1]
    origin, _, token = link.partition("/?t=")
    with browser.new_page(base_url=origin) as page:
        page.goto(link)
        visit(page, "/agents/w1")
        expect(page.locator("main")).to_contain_text(why)
        expect(page.locator("#screen, [name=order]")).to_have_count(0)
        headers = {"Origin": origin.rstrip("/"), "Authorization": f"Bearer {token}"}
        screen = page.request.get(page.locator("#agent").get_attribute("data-screen") or "", headers=headers)
        order = page.request.post("/agents/w1", headers=headers, form={"order": "hold"})
        assert [(it.status, why in it.text()) for it in (screen, order)] == [(403, True)] * 2
        assert home.json("relay")[0]["hold"] != "paused"
        if starter == "agent":
            open_pad(page, pad)
            post(page, "Once.")
            box(page).fill("Twice.")
            page.get_by_role("button", name="Send").click()
            expect(page.locator("#reply .problem")).to_contain_text("wrote the last message")
