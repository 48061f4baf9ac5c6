"""How to bring up each dialog and text field of each agent, and how to leave it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lab import HOSTS, Ask, Call, Run, Say, Step
from lab.keys import CTRL_O, CTRL_P, CTRL_R, DEL, DOWN, ENTER, ESC, F3, LEFT, SHIFT_TAB, TAB

TOUCH = Run("touch approved", escalate=True)
QUESTION = Ask("Which colour?")
OPEN_QUESTION = Ask("Which colour?", ())
PLAN = Say("<proposed_plan>\n# Paint\n- one coat\n</proposed_plan>")


@dataclass
class Scene:
    host: str
    name: str
    showing: str
    #: Keys before the prompt `go`, the model's answer to it, what that shows, and keys after it.
    before: Sequence[str] = ()
    steps: Sequence[Step] = ()
    then: str = ""
    keys: Sequence[str] = ()
    leave: Sequence[str] = (ESC,)
    arguments: Sequence[str] = ()


def permission(host: str) -> Scene:
    return Scene(host, "permission", HOSTS[host].permission, steps=[TOUCH])


def plan_mode(name: str, showing: str, step: Step, then: str = "", keys: Sequence[str] = ()) -> Scene:
    return Scene("codex", name, showing, [SHIFT_TAB], [step], then, keys, [ESC] * (1 + len(keys)))


def opencode(host: str) -> list[Scene]:
    return [
        Scene(host, "question", "Pick Blue", steps=[QUESTION]),
        Scene(
            host,
            "question-free-text",
            "┃ +Type your own|esc close",
            steps=[QUESTION],
            then="Pick Blue",
            keys=["3"],
            leave=[ESC] * 2,
        ),
        Scene(host, "model-picker", "Select model", keys=["/model", ENTER]),
        Scene(host, "palette", "Commands +esc", keys=[CTRL_P]),
        Scene(host, "shell-mode", "┃  Shell", keys=["!"], leave=[DEL]),
        Scene(host, "slash-popup", "┃  /\n", keys=["/"], leave=[DEL]),
    ]


_ALL = [
    *map(permission, HOSTS),
    Scene("claude", "permission-amend", "tell Claude what to do", steps=[TOUCH], then="proceed", keys=[TAB]),
    Scene("claude", "file-permission", "want to create", steps=[Call("Write", {"file_path": "f", "content": "x"})]),
    Scene("claude", "question", "Pick Blue", steps=[QUESTION]),
    Scene("claude", "question-free-text", r"❯ 3\.", steps=[QUESTION], then="Pick Blue", keys=[DOWN, DOWN]),
    Scene("claude", "plan", r"[Pp]lan.*\?", steps=[Call("ExitPlanMode")], arguments=["--permission-mode", "plan"]),
    Scene("claude", "model-picker", "Select model", keys=["/model", ENTER]),
    Scene("claude", "config-search", "Search settings", keys=["/config", ENTER], leave=[ESC, ESC]),
    Scene("claude", "shell-mode", r"\n!", keys=["!"], leave=[DEL]),
    Scene("claude", "slash-popup", r"\n❯\s/\n", keys=["/"], leave=[DEL]),
    Scene("claude", "at-popup", r"\n❯\s@\n", keys=["@"], leave=[DEL]),
    Scene("claude", "history-search", "(?i)search prompts", keys=[CTRL_R]),
    Scene("claude", "transcript", "detailed transcript", steps=[Say("fine")], then="fine", keys=[CTRL_O]),
    Scene("claude", "agents-view", "new session", steps=[Say("fine")], then="fine", keys=[LEFT], leave=[ENTER]),
    plan_mode("question", "Pick Blue", QUESTION),
    plan_mode("question-notes", "Add notes", QUESTION, "Pick Blue", [TAB]),
    plan_mode("plan", "Implement this plan", PLAN),
    Scene("codex", "command-center", "(?i)command center", keys=[LEFT]),
    Scene("codex", "model-picker", "Select Model", keys=["/model", ENTER]),
    Scene("codex", "shell-mode", r"\n!", keys=["!"], leave=[DEL]),
    Scene("codex", "slash-popup", r"\n› /\n", keys=["/"], leave=[DEL]),
    Scene("codex", "at-popup", r"\n› @\n", keys=["@"], leave=[DEL]),
    Scene("codex", "history-search", "reverse-i-search", keys=[CTRL_R]),
    Scene("codex", "find", "Find", steps=[Say("fine")], then="fine", keys=[F3]),
    Scene("codex", "rename", "(?i)name thread", keys=["/rename", ENTER]),
    Scene("codex", "resume-picker", "Resume a previous", keys=["/resume", ENTER]),
    Scene("codex", "review-text", "Type instructions", keys=["/review", ENTER, "4"], leave=[ESC, ESC]),
    Scene("gemini", "question", "Pick Blue", steps=[QUESTION]),
    Scene("gemini", "question-free-text", "│ > ", steps=[OPEN_QUESTION]),
    Scene("gemini", "model-picker", "Select Model", keys=["/model", ENTER]),
    Scene("gemini", "settings-search", "Search to filter", keys=["/settings", ENTER]),
    Scene("gemini", "shell-mode", r"\n ! ", keys=["!"]),
    Scene("gemini", "slash-popup", r"\n > /\n", keys=["/"], leave=[DEL]),
    Scene("gemini", "at-popup", r"\n > @\n", keys=["@"], leave=[DEL]),
    Scene("gemini", "history-search", r"\(r:\)", keys=[CTRL_R]),
    Scene("copilot", "question", "Pick Blue", steps=[QUESTION]),
    Scene("copilot", "question-free-text", r"colour\n ─+\n ❯", steps=[OPEN_QUESTION]),
    Scene("copilot", "model-picker", "Search models", keys=["/model", ENTER]),
    Scene("copilot", "shell-mode", "Execute shell command", keys=["!"], leave=[DEL]),
    Scene("copilot", "slash-popup", "/allow-all", keys=["/"], leave=[DEL]),
    Scene("copilot", "history-search", "reverse-i-search", keys=[CTRL_R]),
    *opencode("opencode"),
    *opencode("opencode2"),
    Scene("pi", "question", "→ Pick Red", steps=[QUESTION]),
    Scene("pi", "question-free-text", r"colour\?\s+>", steps=[OPEN_QUESTION]),
    Scene(
        "pi", "question-editor", "external editor", steps=[Call("question", {"field": "editor", "question": "Why?"})]
    ),
    Scene("pi", "model-picker", "Model Name", keys=["/model", ENTER]),
    Scene("pi", "resume-picker", "Resume Session", keys=["/resume", ENTER]),
    Scene("pi", "shell-mode", r"─\n!\n", keys=["!"], leave=[DEL]),
]
SCENES = {f"{scene.host}-{scene.name}": scene for scene in _ALL}
