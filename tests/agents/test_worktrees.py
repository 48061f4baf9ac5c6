"""A team member with `worktree = true`, in its host's real sandbox."""

import json
import subprocess

import pytest

from lab import Lab, Run, until


@pytest.mark.hosts("codex")
def test_a_sandboxed_codex_commits_in_its_worktree_and_cannot_write_what_git_obeys(lab: Lab) -> None:
    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", *arguments], env=lab.env, cwd=lab.workdir, text=True)

    (lab.home / ".gitconfig").write_text("[user]\nname = A\nemail = a@example.org\n")
    (lab.workdir / "api").mkdir()
    command = json.dumps([*lab.command, "--sandbox", "workspace-write", "begin"])
    (lab.workdir / "team.toml").write_text(
        f"[pad]\ntitle = 'Shop'\n[[agent]]\nname = 'builder'\ncommand = {command}\nfolder = 'api'\nworktree = true\n"
    )
    lab.make_repository()
    git("add", ".")
    git("commit", "--quiet", "--message", "first")
    shared, own = lab.workdir / ".git", lab.workdir / ".git/worktrees/builder"
    guarded = [
        *(shared / name for name in (".", "hooks", "config", "info", "HEAD", "refs/heads", "objects/info")),
        *(own / name for name in ("commondir", "gitdir", "config.worktree", "modules")),
        lab.workdir / ".worktrees/builder/.git",
        lab.workdir,
    ]
    # `own` shows that the check can tell.
    check = f"for it in {own} {' '.join(map(str, guarded))}; do [ -e $it -a ! -w $it ] || echo open:$it; done"
    lab.model.script["begin"] = [Run(check), Run("echo 1 >export.py && git add . && git commit -m second")]
    lab.model.on_nudge = lambda read, pad: [
        Run(read),
        Run(f"git commit --allow-empty -m third && scratchpad pad post {pad} --title Committed Done."),
    ]

    # Only the main checkout is trusted, so a turn shows that the worktree raised no dialog.
    (report,) = json.loads(lab.scratchpad("--json", "up"))
    lab.pad = report["pad"]
    until(lambda: len(lab.model.outputs) == 2, "the commit")
    assert [word for word in lab.model.outputs[0].split() if word.startswith("open:")] == [f"open:{own}"]

    # It still can once it is resumed, and after `git gc` has packed its branch away.
    lab.await_prompt()
    lab.scratchpad("relay", "restart", "builder")
    git("gc", "--quiet")
    lab.post()
    until(lambda: len(lab.model.outputs) == 4, "the next commit")
    assert git("log", "--format=%s", "scratchpad/builder").split() == ["third", "second", "first"]
    assert "builder - Committed" in lab.scratchpad("pad", "read", lab.pad)
    assert git("status", "--porcelain") == git("fsck", "--no-dangling") == ""
    lab.scratchpad("down")
    git("worktree", "remove", ".worktrees/builder")
