"""Nested agents, subagents and other terminals inherit the agent's environment, and must leave its mail alone."""

import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

from lab import HOSTS, OTHERS, Call, Host, Json, Lab, Model, Run, Step, until
from lab.codex import Codex
from lab.host import Response, serve
from lab.keys import ENTER
from test_mcp import ALLOW, TOOL_PREFIX, connect

Nest = Callable[[Lab, str, list[Step]], tuple[str, Model]]

NOTE = "not from the agent"
HEADLESS = {
    "claude": ["-p", "errand"],
    "codex": ["exec", "--skip-git-repo-check", "--sandbox", "workspace-write", "errand"],
    "gemini": ["-p", "errand"],
    "copilot": ["--allow-all", "-p", "errand"],
    "opencode": ["run", "errand"],
    "opencode2": ["run", "errand"],
    "pi": ["-p", "errand"],
}
SPAWN = {
    "claude": Call("Agent", {"description": "help", "prompt": "errand", "subagent_type": "general-purpose"}),
    "codex": Call("collaboration.spawn_agent", {"task_name": "helper", "message": "errand", "fork_turns": "none"}),
    "gemini": Call("invoke_agent", {"agent_name": "generalist", "prompt": "errand"}),
    "copilot": Call(
        "task", {"description": "help", "prompt": "errand", "agent_type": "general-purpose", "name": "aide"}
    ),
    "opencode": Call("task", {"description": "help", "prompt": "errand", "subagent_type": "general"}),
    "opencode2": Call("subagent", {"description": "help", "prompt": "errand", "agent": "general"}),
}


class ThreadedCodex(Codex):
    """Gives the turns of a spawned thread to a model of their own."""

    def __init__(self) -> None:
        self.helper = Model()

    def respond(self, path: str, body: Json, model: Model) -> Response:
        metadata = json.loads(body.get("client_metadata", {}).get("x-codex-turn-metadata", "{}"))
        if "subagent" in metadata.get("thread_source", ""):
            body, model = body | {"client_metadata": {"x-codex-turn-metadata": '{"thread_source":"user"}'}}, self.helper
        return super().respond(path, body, model)


@pytest.fixture
def nest() -> Iterator[Nest]:
    """Gives the command that runs a second agent through some steps, and that agent's model."""
    with ExitStack() as cleanup:

        def make(lab: Lab, name: str, steps: list[Step]) -> tuple[str, Model]:
            host, model = HOSTS[name], Model(script={"errand": steps})
            server = serve(host, model)
            cleanup.callback(server.server_close)
            cleanup.callback(server.shutdown)
            url = f"http://127.0.0.1:{server.server_port}"
            arguments, variables = HEADLESS[name], {"ANTHROPIC_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}
            if name != lab.host.name:
                variables = host.prepare(lab.home, lab.workdir, url, trusted=True, ask=False)
            if name == "codex":
                store = lab.home / ".scratchpad"
                arguments = [*arguments, "--add-dir", str(store), "-c", f'model_providers.lab.base_url="{url}/v1"']
            words = ["env", *(f"{key}={value}" for key, value in variables.items()), *host.command(), *arguments]
            return f"{shlex.join(words)} </dev/null", model

        yield make


def meddle(lab: Lab, other_pad: str) -> str:
    """All that a stranger could do wrong, in one command."""
    return f"scratchpad pad join {other_pad} --as worker; scratchpad inbox; scratchpad pad read {lab.pad} --as worker"


def assert_untouched(lab: Lab, secret: str) -> None:
    """The post is still unread, the agent is on no other pad, and its own read counts."""
    assert [(pad["ref"], bool(pad["unread"])) for pad in lab.relay()["watching"]] == [(lab.pad, True)]
    assert lab.pad in lab.scratchpad("inbox", "--as", "worker")
    lab.model.outputs.clear()
    lab.scratchpad("relay", "release", str(lab.relay()["pid"]))
    lab.await_read(secret)
    assert not lab.model.has_read(NOTE)
    assert not lab.relay()["watching"][0]["unread"]


def start_held(lab: Lab, *arguments: str) -> str:
    """Starts an agent that is not typed to. Returns a pad that it has not joined."""
    other_pad = lab.new_pad()
    lab.start(*arguments)
    lab.scratchpad("relay", "hold", str(lab.relay()["pid"]))
    return other_pad


@pytest.mark.crowd(2)
@pytest.mark.parametrize("kind", ["same", "other"])
def test_a_nested_agent_takes_neither_the_mail_nor_the_restart(lab: Lab, nest: Nest, kind: str) -> None:
    name = (
        lab.host.name if kind == "same" else {"claude": "codex", "codex": "gemini", "gemini": "claude"}[lab.host.name]
    )
    steps: list[Step] = [Run("true")]
    command, child = nest(lab, name, steps)
    for hooked in {lab.host.name, name} - {"codex"}:
        lab.scratchpad("setup", hooked)
    # Codex's sandbox keeps a second agent from its model.
    other_pad = start_held(lab, *(lab.bypass() if lab.host.name == "codex" else ()))
    steps.append(Run(meddle(lab, other_pad)))
    secret = lab.post()

    lab.have_run(lab.terminals[-1], command)
    lab.await_prompt()
    assert child.has_read(secret), child.outputs
    assert child.has_read(NOTE)
    assert not any(f"{lab.pad} --since" in request for request in child.requests)

    lab.scratchpad("relay", "restart", str(lab.relay()["pid"]))
    assert_untouched(lab, secret)
    assert "task 0 please" in lab.model.requests[-1]


@pytest.mark.crowd(2)
@pytest.mark.hosts("codex")
def test_a_codex_inside_codexs_sandbox_leaves_the_mail(lab: Lab, nest: Nest) -> None:
    steps: list[Step] = []
    command, child = nest(lab, "codex", steps)
    network = "sandbox_workspace_write.network_access=true"
    other_pad = start_held(lab, "-c", network)
    steps.append(Run(meddle(lab, other_pad)))
    secret = lab.post()
    # In there it can build no sandbox of its own, and write no home but one in the project.
    command = command.replace("workspace-write", "danger-full-access")
    lab.have_run(lab.terminals[-1], f"mkdir inner; cp ~/.codex/config.toml inner; CODEX_HOME=$PWD/inner {command}")
    assert child.has_read(secret), child.outputs
    assert child.has_read(NOTE)
    lab.await_prompt()
    assert_untouched(lab, secret)


@pytest.mark.crowd(2)
@pytest.mark.hosts("claude")
def test_a_nested_agents_mcp_server_leaves_the_mail(lab: Lab, nest: Nest) -> None:
    connect(lab)
    start_held(lab)
    read = Call(f"{TOOL_PREFIX['claude']}pad_read", {"ref": lab.pad, "author": "worker"})
    (command, child), secret = nest(lab, "claude", [read]), lab.post()
    lab.have_run(lab.terminals[-1], f"{command} {shlex.join(ALLOW['claude'])}")
    assert child.has_read(secret), child.outputs
    assert child.has_read(NOTE)
    lab.await_prompt()
    assert_untouched(lab, secret)


@pytest.mark.parametrize("is_set_up", [False, True], ids=["bare", "set-up"])
def test_a_subagent_leaves_the_mail(new_lab: Callable[..., Lab], host: Host, is_set_up: bool) -> None:
    if host.name == "gemini" and not is_set_up:
        pytest.skip("only its hooks tell, and `exec` cannot add them")
    threaded = ThreadedCodex()
    lab = new_lab(threaded if host.name == "codex" else host)
    helper = threaded.helper if host.name == "codex" else lab.model
    if is_set_up:
        lab.set_up()
    other_pad = start_held(lab, *(lab.bypass() if host.name == "gemini" else ()))
    secret = lab.post()
    steps: list[Step] = [Run(meddle(lab, other_pad))]
    if host.name == "gemini":
        steps.append(Call("complete_task", {"result": {"response": "done"}}))
    if host.name == "claude":
        # The agent and its subagent ask at the same time, and only the conversation tells which is which.
        next_step = lab.model.next_step
        lab.model.next_step = lambda: (  # type: ignore[method-assign]
            steps.pop(0) if steps and "delegate" not in lab.model.requests[-1] else next_step()
        )
    elif host.name == "codex":
        helper.next_step = lambda: steps.pop(0) if steps else Model().next_step()  # type: ignore[method-assign]
    else:
        helper.script["errand"] = steps
    lab.model.script["delegate"] = [SPAWN[host.name]]

    lab.terminals[-1].submit("delegate")
    until(lambda: helper.has_read(secret), "the subagent's read")
    assert helper.has_read(NOTE)
    lab.await_prompt()
    assert not any(secret in request and f"{lab.pad} --since" in request for request in helper.requests)
    assert_untouched(lab, secret)


@pytest.mark.hosts(*OTHERS)
def test_a_subagent_and_a_nested_agent_take_neither_the_mail_nor_the_restart(lab: Lab) -> None:
    """Both share the agent's model, and run while the agent waits for them."""
    other_pad = start_held(lab, *lab.bypass())
    nested = shlex.join([*lab.command, *HEADLESS[lab.host.name]])
    # Copilot keeps its provider's settings from its commands.
    variables = shlex.join(f"{name}={value}" for name, value in lab.env.items() if name.startswith("COPILOT_"))
    secret, lab.model.script["errand"] = lab.post(), [Run(meddle(lab, other_pad))]
    for number, step in enumerate(
        filter(None, [SPAWN.get(lab.host.name), Run(f"env {variables} {nested} </dev/null")])
    ):
        lab.model.outputs.clear()
        lab.model.script[f"delegate {number} now"] = [step]
        lab.terminals[-1].submit(f"delegate {number} now")
        until(lambda: len(lab.model.outputs) > 1, "the stranger's command, and its own end")
        assert secret in lab.model.outputs[0]
        assert NOTE in lab.model.outputs[0]
        lab.await_prompt()

    lab.scratchpad("relay", "restart", str(lab.relay()["pid"]))
    assert_untouched(lab, secret)
    assert "delegate 0 now" in lab.model.requests[-1]


@pytest.mark.hosts("claude", "gemini")
def test_a_person_in_a_tmux_that_the_agent_started_leaves_the_mail(lab: Lab) -> None:
    other_pad = start_held(lab)
    secret, tmux = lab.post(), ["tmux", "-S", str(lab.root / "tmux")]
    lab.have_run(lab.terminals[-1], shlex.join([*tmux, "new-session", "-d"]))
    person = lab.open([*tmux, "attach"], columns=200)
    person.expect(r"project[#$]")
    person.submit(meddle(lab, other_pad))
    person.expect(secret)
    person.expect(NOTE)
    assert_untouched(lab, secret)


def test_the_agents_own_commands_count_however_it_wraps_them(lab: Lab) -> None:
    pads = [lab.new_pad() for _ in range(4)]
    terminal = lab.start(*(lab.bypass() if lab.host.name == "gemini" else ()), join=False)
    joins = [f"scratchpad pad join {pad} --as worker" for pad in pads]
    Path(lab.workdir / "join.sh").write_text(
        f"timeout 20 bash -c '{joins[0]}; true'\n"
        f"{joins[1]} & wait\n"
        f"script -qc '{joins[2]}' /dev/null\n"
        f"setsid -f sh -c 'sleep 0.1; {joins[3]}' | cat\n"
    )
    output = lab.have_run(terminal, "sh join.sh")
    assert sorted(pad["ref"] for pad in lab.relay()["watching"]) == sorted(pads), output


@pytest.mark.hosts("codex")
@pytest.mark.parametrize("command", ["/new", "/fork"])
def test_codex_is_still_the_agent_in_another_conversation(lab: Lab, command: str) -> None:
    terminal = lab.start()
    lab.have_run(terminal, "scratchpad inbox")
    lab.await_prompt()
    terminal.press(command, ENTER)
    until(lambda: terminal.shows("[Ff]orked") or not terminal.shows("task 0"), "the other conversation")
    lab.wake()
    assert not lab.model.has_read(NOTE)
    assert not lab.relay()["watching"][0]["unread"]
