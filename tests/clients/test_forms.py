"""Settings and rules: what is saved, and what the page says of it."""

import json
import re
import time

from playwright.sync_api import Page, expect

from home import Home
from steps import on_its_way, visit


def test_a_save_changes_what_was_edited_and_nothing_else(page: Page, home: Home) -> None:
    visit(page, "/settings")
    home.configure(display_name="Changed meanwhile")
    page.get_by_label("Your name").fill("Zoë")
    page.get_by_label("Sections per pad").fill("500")
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_have_text("Saved.")
    config = json.loads((home.store / "scratchpad.config.json").read_text())
    assert (config["operator"], config["display_name"]) == ("Zoë", "Changed meanwhile")
    assert config["limits"] == {"max_sections_per_pad": 500}


def test_a_limit_that_would_break_the_store_is_refused_in_view(page: Page, home: Home) -> None:
    (home.store / "_rules.md").write_text("Be brief. " * 300)
    page.set_viewport_size({"width": 390, "height": 500})
    visit(page, "/settings")
    page.get_by_role("button", name="Save settings").click()
    expect(page.locator("output")).to_have_text("Saved.")
    page.get_by_label("Longest body").fill("1")
    page.keyboard.press("Enter")
    expect(page.locator("form .problem")).to_contain_text("_rules.md would be too large")
    expect(page.locator("form .problem")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("main")).not_to_contain_text("Saved.")
    expect(page.get_by_label("Longest body")).to_have_value("1")
    assert "Be brief." in home.ok("rules")


def test_rules_survive_a_switch_of_tabs_and_typing_during_the_save(page: Page, home: Home) -> None:
    home.create()
    visit(page, "/rules")
    page.get_by_label("Rules of this store").fill("One.")
    page.get_by_role("link", name="default", exact=True).click()
    expect(page.get_by_label("Rules of this project")).to_be_empty()
    page.get_by_role("link", name="Whole store").click()
    expect(page.get_by_label("Rules of this store")).to_have_value("One.")
    with page.expect_event("load"), on_its_way(page, page.get_by_role("button", name="Save rules").click):
        page.get_by_label("Rules of this store").fill("One. Two.")
    expect(page.get_by_label("Rules of this store")).to_have_value("One. Two.")
    expect(page.locator("output")).to_have_text("Not saved yet.")
    assert home.json("rules")["text"] == "One."


def test_saving_the_rules_keeps_the_order_of_pads_and_passes_a_stray_file(page: Page, home: Home) -> None:
    for title, hours in [("Older", 5), ("Newer", 2)]:
        file = home.file(home.create(title=title))
        stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - hours * 3600))
        file.write_text(re.sub(r"ts: \S+Z", f"ts: {stamp}", file.read_text()))
    (home.store / "projects/default/notes.md").write_text("Milk, eggs.\n")
    visit(page, "/rules")
    page.get_by_label("Rules of this store").fill("Be brief.")
    page.get_by_role("button", name="Save rules").click()
    expect(page.locator("output")).to_have_text("Saved.")
    expect(page.locator("#notes")).to_contain_text("default-notes is unreadable")
    visit(page, "/pads")
    expect(page.locator(".row")).to_have_text(
        [re.compile(it, re.S) for it in ("Newer.*§2.*2h", "Older.*§2.*5h", "Unread")]
    )
    with page.expect_response(lambda it: it.status == 422):
        page.get_by_role("link", name="Unreadable pad").click()
    expect(page.locator("main")).to_contain_text("default-notes is unreadable")


def test_a_mistyped_project_is_named_and_not_made(page: Page, home: Home) -> None:
    for path in ("/pads?project=typo", "/rules?project=typo"):
        page.goto(path)
        expect(page.locator("main")).to_contain_text("There is no project typo")
        expect(page.locator("main form")).to_have_count(0)


def test_a_running_agents_name_is_refused_as_the_operators(page: Page, home: Home) -> None:
    home.plain_agent("w1", home.create())
    home.plain_agent("padless")
    visit(page, "/settings")
    for name in ("w1", "padless"):
        page.get_by_label("Your name").fill(name)
        page.keyboard.press("Enter")
        expect(page.locator("form .problem")).to_contain_text(f'running agent goes by "{name}"')
        assert "a running agent goes by" in home.run("operator", name.upper())[2]
    assert home.json("operator") == {"operator": "operator"}
