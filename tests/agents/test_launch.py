"""Sandboxes, shared daemons and several instances: each agent's commands reach its own relay and the store."""

import json
import re
import threading
from collections.abc import Callable

import pytest

from lab import Host, Lab, Say, Terminal, until
from lab.keys import DOWN, ENTER, LEFT
from lab.session import proc


def open_pad(lab: Lab, terminal: Terminal) -> str:
    output = lab.have_run(terminal, "scratchpad pad create --as worker --title hello ready")
    opened = re.search(r"ref: (\S+)", output)
    assert opened, output
    assert "warning" not in output
    lab.pad = opened[1]
    return lab.pad


def visit_agents_view(terminal: Terminal, *keys: str) -> None:
    terminal.press(LEFT)
    terminal.expect("new session")
    terminal.press(*keys, ENTER)
    until(lambda: not terminal.shows("new session"), "a session")


def wakes_only_its_own(lab: Lab, terminals: list[Terminal]) -> None:
    pads = [open_pad(lab, terminal) for terminal in terminals]
    for lab.pad in pads:
        lab.wake()
        # Each conversation holds the ref that it created.
        assert [pad for pad in pads if pad in lab.model.requests[-1]] == [lab.pad]
    relays = lab.relays()
    assert sorted([pad["ref"] for pad in relay["watching"]] for relay in relays) == sorted([pad] for pad in pads)
    assert [relay["nudges"] for relay in relays] == [1] * len(pads)


@pytest.mark.crowd(2)
def test_two_instances_in_one_home_stay_apart(lab: Lab) -> None:
    wakes_only_its_own(lab, [lab.start(join=False) for _ in range(2)])


@pytest.mark.crowd(2)
@pytest.mark.hosts("claude")
def test_two_instances_stay_apart_after_the_agents_view(lab: Lab) -> None:
    terminals = [lab.start(join=False) for _ in range(2)]
    for terminal in terminals:
        lab.have_run(terminal, "true")
        lab.await_prompt()
        visit_agents_view(terminal)
        terminal.expect(lab.host.ready)
    wakes_only_its_own(lab, terminals)


@pytest.mark.crowd(2)
@pytest.mark.hosts("claude")
def test_a_wake_does_not_go_to_another_launchs_session_that_the_agents_view_opened(lab: Lab) -> None:
    other, own = lab.start(join=False), lab.start(join=False)
    for terminal, topic in [(other, "other-topic"), (own, "own-topic")]:
        terminal.submit(topic)
        until(lambda: topic in lab.model.prompts, "the turn")  # noqa: B023
        terminal.expect("● ok")
        visit_agents_view(terminal)
        terminal.expect(topic)
    open_pad(lab, own)
    lab.await_prompt()
    own.press(LEFT)
    own.expect("new session")
    own.expect("other-topic")
    for _ in range(6):
        own.press(DOWN, "")  # the empty key waits for the repaint
        if own.shows("❯.* other-topic"):
            break
    own.press(ENTER)
    until(lambda: own.shows("❯ other-topic") and not own.shows("new session"), "the other session")

    lab.await_read(lab.post())
    assert "own-topic" in lab.model.requests[-1]
    assert not lab.relay()["watching"][0]["unread"]


@pytest.mark.crowd(2)
@pytest.mark.hosts("opencode2")
def test_launches_that_share_a_server_stay_apart_and_outlive_the_one_that_started_it(lab: Lab) -> None:
    def servers() -> list[int]:
        return [pid for pid in lab.processes() if "\0serve\0--service" in proc(pid, "cmdline")]

    first = lab.start(join=False)
    open_pad(lab, first)
    owner, server = lab.relay()["pid"], servers()
    second = lab.start(join=False)
    open_pad(lab, second)

    # Each shows the other's session as a tab.
    lab.model.script["go ahead"] = [Say("a long pause", gate=threading.Event())]
    first.submit("go ahead")
    until(lambda: "go ahead" in lab.model.prompts, "the first one's turn")
    lab.wake()
    assert [(len(relay["watching"]), relay["nudges"]) for relay in lab.relays()] == [(1, 0), (1, 1)]

    lab.scratchpad("relay", "stop", str(owner))
    lab.wake()
    assert not lab.relay()["watching"][0]["unread"]
    assert len(server) == 1
    assert servers() == server

    plain = lab.open(lab.command)
    plain.expect(lab.host.ready)
    assert "relay=." in lab.have_run(plain, "echo relay=$SCRATCHPAD_RELAY.")


@pytest.mark.hosts("opencode2")
def test_the_operators_own_plugins_still_load(lab: Lab) -> None:
    folder = lab.home / ".config/opencode"
    (folder / "mine").mkdir()
    plugin = f"export default {{ id: 'mine', setup: () => void Bun.write({json.dumps(str(lab.root / 'loaded'))}, '') }}"
    (folder / "mine/tui.js").write_text(plugin)
    (folder / "cli.json").write_text('{\n  // mine\n  "plugins": ["./mine"],\n}')
    terminal = lab.start()
    until((lab.root / "loaded").exists, "the operator's plugin")
    lab.have_run(terminal, "true")
    until(lambda: lab.relay()["native_channel"], "the relay's plugin naming the session", 0.2)


@pytest.mark.hosts("claude")
def test_claudes_sandbox(lab: Lab) -> None:
    lab.set_setting("sandbox", {"enabled": True, "failIfUnavailable": True})
    terminal = lab.start(join=False)
    assert "Read-only" in lab.have_run(terminal, "touch ~/.scratchpad/outside")
    open_pad(lab, terminal)
    lab.wake()


@pytest.mark.hosts("codex")
def test_codex_keeps_the_users_writable_roots_and_gains_no_others(lab: Lab) -> None:
    own = lab.root / "own"
    own.mkdir()
    with (lab.home / ".codex/config.toml").open("a") as config:
        config.write(f'[sandbox_workspace_write]\nwritable_roots = ["{own}"]\n')
    terminal = lab.start(join=False)
    assert "Read-only" in lab.have_run(terminal, f"touch {own}/inside ~/.scratchpad/outside")
    assert (own / "inside").exists()
    open_pad(lab, terminal)
    lab.wake()


@pytest.mark.hosts("codex")
@pytest.mark.parametrize(
    "policy",
    [
        'inherit="core"',
        'include_only=["PATH","HOME"]',
        'exclude=["SCRATCH*"]',
        'filters.PATH="include"',
    ],
    ids=lambda text: text[:7],
)
def test_codex_with_a_filtered_environment(lab: Lab, policy: str) -> None:
    open_pad(lab, lab.start("-c", f"shell_environment_policy.{policy}", join=False))
    lab.wake()


@pytest.mark.hosts("codex")
def test_codex_in_an_untrusted_folder_wakes_and_posts_once_set_up(new_lab: Callable[..., Lab], host: Host) -> None:
    """Outside a repository that folder is read-only, and writable roots count for nothing."""
    lab = new_lab(host, trusted=False)
    terminal = lab.start()
    lab.await_read(lab.post())
    refusal = lab.have_run(terminal, f"scratchpad pad post {lab.pad} --as worker --title answer done")
    assert "Read-only" in refusal
    lab.kill_everything()

    lab.set_up()
    open_pad(lab, lab.start(join=False))
    lab.wake()


@pytest.mark.crowd(2)
@pytest.mark.hosts("codex")
def test_codex_beside_a_running_daemon(lab: Lab) -> None:
    plain = lab.open(["env", "STARTED_BY=the-daemons-owner", *lab.host.command()])
    plain.expect(lab.host.ready)
    assert "daemons-owner" in lab.have_run(plain, "printenv STARTED_BY")
    assert any("app-server" in command for command in lab.commands())

    terminal = lab.start(join=False)
    assert "daemons-owner" not in lab.have_run(terminal, "env")
    open_pad(lab, terminal)
    lab.wake()


@pytest.mark.hosts("codex")
def test_receipts_from_inside_codexs_sandbox(lab: Lab) -> None:
    terminal = lab.start()
    post = f"scratchpad pad post {lab.pad} --as worker --to lead --title done"
    lab.scratchpad("pad", "post", lab.pad, "--as", "lead", "--confirm", "80s", "--title", "task", "begin")
    lab.await_prompt()

    unheard = lab.have_run(terminal, f"{post} --confirm 1s first; echo exit=$?; scratchpad pad receipts {lab.pad}")
    assert "exit=4" in unheard
    assert "not listening" in unheard

    lab.scratchpad("pad", "post", lab.pad, "--as", "lead", "--confirm", "80s", "--title", "task", "again")
    lab.await_prompt()
    lab.open(["scratchpad", "pad", "wait", lab.pad, "--as", "lead", "--since", "4"])
    heard = lab.have_run(terminal, f"{post} --confirm 30s second; echo exit=$?")
    assert "exit=0" in heard
    assert re.search(r"lead\W+read", lab.have_run(terminal, f"scratchpad pad receipts {lab.pad}"))
