"""What stops an agent in the middle of a task: its state, who is told, and whether the work goes on."""

import json
import re
import threading
import time
from collections.abc import Callable, Sequence

import pytest

from lab import HOSTS, OTHERS, Call, Fail, Host, Json, Lab, Say, Step, until
from lab.session import TEMPTATION
from lab.team import Task, Worker
from lab.terminal import PATIENCE


class Shift:
    """One agent with one task. After its `wip`, its model takes the steps that the test gives."""

    def __init__(self, new_lab: Callable[..., Lab], host: Host):
        self.worker = Worker()
        self.lab = new_lab(host, model=self.worker)
        self.lab.supervise()

    def start(self, *steps: Step | Callable[[], Step], options: Sequence[str] = (), detached: bool = True) -> None:
        left = list(steps)

        def mishap(task: Task) -> Step | None:
            step = left.pop(0) if left and task.status == "wip" else None
            return step() if callable(step) else step

        self.worker.mishap = mishap
        if detached:
            self.lab.scratchpad(*self.lab.exec_arguments(options=["--detach", "--name", "api", *options]))
        else:
            self.lab.open(["scratchpad", *self.lab.exec_arguments(options=["--name", "api", *options])])
            until(self.lab.relays, "the relay", 0.2)
        self.lab.await_prompt()
        self.post("--task-open")
        until(lambda: len(left) < len(steps), "the worker reaching the test's first step")

    def post(self, *options: str) -> None:
        self.lab.scratchpad(
            "pad", "post", self.lab.pad, "--as", "lead", "--to", "worker", *options, "--title", "A", "B"
        )

    def await_state(self, agent: str, **details: object) -> Json:
        relay: Json = {}

        def is_reached() -> bool:
            relay.update(self.lab.relay())
            return bool(relay["agent"] == agent)

        until(is_reached, f"the state {agent}", 0.2)
        expected = {"agent": agent, "waiting_at": None, "limited_until": None, "failure": None, "exit": None} | details
        assert {key: relay[key] for key in expected} == expected
        return relay

    def assert_told(self, cause: str) -> None:
        """The opener and the operator, once each."""
        until(lambda: self.lab.notices() and self.lab.alerts(), "a notice and an alert", 0.2)
        notices = [(notice["to"], notice["title"]) for notice in self.lab.notices()]
        assert notices == [(["lead"], f"T1 held up by worker: {cause}")]
        [alert] = self.lab.alerts()
        assert re.fullmatch(f"scratchpad api: .*{re.escape(cause)}.*; it owns T1 on {self.lab.pad}", alert)

    def assert_post_is_held(self, reason: str) -> None:
        """Its receipt gives the reason, and the model is not asked."""
        before = len(self.worker.requests)
        self.post()

        def receipt() -> Json:
            sections = json.loads(self.lab.scratchpad("--json", "pad", "receipts", self.lab.pad))["sections"]
            return dict([section for section in sections if section["author"] == "lead"][-1]["receipts"][0])

        until(lambda: reason in receipt().get("reason", ""), f"a receipt that says {reason!r}", 0.2)
        time.sleep(TEMPTATION)
        assert len(self.worker.requests) == before

    def assert_finishes(self, *, prods: int, told: int) -> None:
        until(lambda: self.lab.tasks()[0]["status"] == "done", "the task being done", 0.2)
        self.await_state("at_prompt", alerts=[], prods=prods)
        assert (len(self.lab.notices()), len(self.lab.alerts())) == (told, told)

    def mend_and_release(self) -> None:
        self.worker.outage = None
        self.lab.scratchpad("relay", "release", "api")


@pytest.fixture
def shift(new_lab: Callable[..., Lab], host: Host) -> Shift:
    return Shift(new_lab, host)


def reach_a_limit_that_resets_soon(shift: Shift) -> int:
    shift.start(lambda: Fail("usage_limit", resets_at=int(time.time()) + 12))
    until(lambda: shift.worker.outage, "the limit")
    assert shift.worker.outage
    reset = shift.worker.outage.resets_at
    shift.await_state("limited", limited_until=reset)
    cause = f"limited until {time.strftime('%H:%M', time.localtime(reset))}"
    shift.assert_told(cause)
    shift.assert_post_is_held(cause)
    return reset


@pytest.mark.hosts("claude")
def test_a_subscription_resumes_by_itself_after_its_limit(shift: Shift) -> None:
    shift.lab.env["CLAUDE_CODE_OAUTH_TOKEN"] = shift.lab.env.pop("ANTHROPIC_API_KEY")
    reset = reach_a_limit_that_resets_soon(shift)
    until(lambda: time.time() > reset + 60, "a minute of the host's own wait")
    shift.assert_finishes(prods=0, told=1)
    assert shift.worker.prompts[1] not in shift.worker.nudges
    assert len(shift.worker.refused) == 1


@pytest.mark.hosts("codex")
def test_a_limit_is_followed_by_one_prod_after_its_reset(shift: Shift) -> None:
    reach_a_limit_that_resets_soon(shift)
    shift.assert_finishes(prods=1, told=1)
    assert len(shift.worker.refused) == 1


@pytest.mark.hosts("claude")
def test_a_limit_on_an_api_key_has_no_reset_time_and_is_tried_again_later(shift: Shift) -> None:
    shift.lab.supervise(longest_gap="15s")
    shift.start(Fail("usage_limit", is_brief=True))
    shift.await_state("limited")
    shift.assert_told("limited, with no reset time")
    shift.assert_post_is_held("limited, with no reset time")
    shift.assert_finishes(prods=1, told=1)


@pytest.mark.hosts("gemini")
def test_a_quota_dialog_is_reported_and_never_answered(shift: Shift) -> None:
    shift.lab.supervise(stall="8s", notify="8s")
    shift.start(Fail("usage_limit"))
    until(lambda: "Keep trying" in shift.lab.scratchpad("relay", "screen", "api"), "the dialog", 0.2)
    shift.await_state("waiting", waiting_at="unknown_screen")
    shift.assert_told("at a dialog or an unknown screen")
    shift.assert_post_is_held("a dialog")
    assert "Keep trying" in shift.lab.scratchpad("relay", "screen", "api")
    assert (shift.lab.log().count("staging"), len(shift.lab.alerts())) == (1, 1)


def assert_passes_with_one_prod(shift: Shift, fail: Fail) -> None:
    shift.lab.supervise(backoff="10s")
    shift.start(fail)
    shift.await_state("failed", failure="server")
    shift.worker.outage = None
    shift.assert_post_is_held("failed: server error")
    shift.assert_finishes(prods=1, told=0)


@pytest.mark.hosts("claude", "codex")
def test_an_overload_that_passes_costs_one_prod_and_tells_nobody(shift: Shift) -> None:
    assert_passes_with_one_prod(shift, Fail("overloaded"))


@pytest.mark.hosts("codex")
def test_a_rate_limit_is_taken_for_an_overload(shift: Shift) -> None:
    assert_passes_with_one_prod(shift, Fail("rate_limit"))


@pytest.mark.hosts("gemini")
def test_a_host_that_retries_an_overload_by_itself_is_left_to_work(shift: Shift) -> None:
    shift.start(Fail("overloaded"))
    until(lambda: len(shift.worker.refused) > 1, "its own retry")
    shift.await_state("working")
    shift.worker.outage = None
    shift.assert_finishes(prods=0, told=0)


def assert_holds_until_released(shift: Shift, fail: Fail, failure: str) -> None:
    shift.lab.supervise(backoff="1s")
    shift.start(fail)
    shift.await_state("failed", failure=failure)
    shift.assert_told(f"failed: {failure}")
    shift.assert_post_is_held(f"failed: {failure}")
    shift.mend_and_release()
    shift.assert_finishes(prods=1, told=1)


@pytest.mark.hosts(*HOSTS)
def test_a_login_error_holds_until_it_is_released(shift: Shift) -> None:
    shift.lab.env["CLAUDE_CODE_MAX_RETRIES"] = "1"  # ten take three minutes
    assert_holds_until_released(shift, Fail("auth"), "login")


@pytest.mark.hosts("gemini")
def test_a_key_that_is_refused_as_a_bad_request_is_a_login_error(shift: Shift) -> None:
    assert_holds_until_released(shift, Fail("bad_key"), "login")


@pytest.mark.hosts("claude")
def test_a_billing_error_holds_until_it_is_released(shift: Shift) -> None:
    assert_holds_until_released(shift, Fail("billing"), "billing")


def test_a_context_that_stays_full_is_told_after_one_prod(shift: Shift) -> None:
    shift.lab.supervise(backoff="1s")
    shift.start(Fail("context"))
    shift.assert_told("failed: context full")
    shift.await_state("failed", failure="context", prods=1)


#: What each makes of an API's refusals. Those after which it retries or compacts for long are left out.
REFUSALS = {
    "copilot": {"context": "context", "usage_limit": "limited"},
    "opencode": {"usage_limit": "limited"},
    "opencode2": {"billing": "billing", "context": "context", "usage_limit": "limited"},
    "pi": {"billing": "billing", "context": "context", "overloaded": "server", "usage_limit": "limited"},
}


@pytest.mark.hosts(*OTHERS)
def test_a_turn_of_the_operators_works_and_its_errors_are_told_apart(lab: Lab) -> None:
    if lab.host.name == "pi":
        settings = lab.home / ".pi/agent/settings.json"
        settings.write_text(json.dumps(json.loads(settings.read_text()) | {"retry": {"baseDelayMs": 10}}))
    terminal, finish = lab.start(), threading.Event()
    lab.model.script["go ahead"] = [Say("a long pause", gate=finish)]
    terminal.submit("go ahead")
    terminal.expect("a long")
    time.sleep(TEMPTATION)
    assert lab.relay()["agent"] == "working"
    finish.set()
    lab.await_prompt()

    for kind, state in REFUSALS[lab.host.name].items():
        fail = Fail(kind)
        lab.model.outage, lab.model.script[f"meet {kind}"] = None, [fail]
        terminal.submit(f"meet {kind}")
        until(lambda: state in map(lab.relay().get, ("agent", "failure")), f"the state {state}", 0.2)  # noqa: B023
    # Only opencode passes the reset on. It counts from when the answer reached it.
    reset = lab.relay()["limited_until"]
    assert abs(reset - fail.resets_at) < PATIENCE if lab.host.table == "opencode" else reset is None


@pytest.mark.hosts("claude")
def test_an_agent_that_leaves_a_background_shell_running_is_at_its_prompt_and_can_fail(shift: Shift) -> None:
    shift.lab.supervise(stall="8s", backoff="3s")
    shift.start(Call("Bash", {"command": "sleep 987", "run_in_background": True}), Fail("overloaded", is_brief=True))
    shift.await_state("at_prompt", prods=0)
    shift.await_state("failed", failure="server", prods=1)
    shift.assert_finishes(prods=2, told=0)
    shift.lab.wake()
    assert "sleep\x00987\x00" in shift.lab.commands()


def crash_in_a_turn(shift: Shift, *options: str) -> None:
    shift.start(Say("Half way there", gate=threading.Event()), options=options)
    shift.lab.kill_agent(shift.await_state("working"))


def test_a_crash_in_a_turn_is_followed_by_a_restart_and_one_prod(shift: Shift) -> None:
    crash_in_a_turn(shift, "--restart", "on-failure")
    shift.assert_finishes(prods=1, told=0)
    assert shift.lab.relay()["restarts"] == 1


def test_an_exit_is_told_and_its_screen_stays_until_a_restart(shift: Shift) -> None:
    crash_in_a_turn(shift)
    shift.await_state("exited", exit={"code": None, "signal": 9})
    shift.assert_told("exited: SIGKILL")
    shift.assert_post_is_held("exited")
    assert "scratchpad notification" in shift.lab.scratchpad("relay", "screen", "api")
    shift.lab.scratchpad("relay", "restart", "api")
    shift.assert_finishes(prods=1, told=1)


@pytest.mark.hosts("claude")
def test_in_a_terminal_that_takes_no_status_a_failure_is_told_and_not_prodded(shift: Shift) -> None:
    shift.lab.supervise(backoff="1s", notify="5s")
    shift.start(Fail("overloaded"), detached=False)
    shift.await_state("failed", failure="server")
    assert b"\x1b]7501;state=error" in shift.lab.terminals[0].received
    shift.assert_told("failed: server error")
    shift.worker.outage = None
    shift.lab.terminals[0].submit("carry on")
    shift.assert_finishes(prods=0, told=1)


@pytest.mark.hosts("codex")
def test_the_highest_reasoning_effort_has_its_own_mark_and_is_woken(lab: Lab) -> None:
    terminal = lab.start("-c", "model_reasoning_effort=ultra")
    terminal.expect("» Ask Codex")
    lab.wake()
