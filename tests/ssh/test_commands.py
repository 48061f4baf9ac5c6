"""Commands on a remote store do and print what they do on a local one."""

import json
import os
import pty
import subprocess

import pytest

from kit import until


def test_output_and_exit_codes_are_those_of_the_local_command(server, laptop, sshd):
    pad = laptop.new_pad("ana")
    laptop.json("pad", "post", pad, "--as", "bo", "--task-open", "--to", "ana", "--title", "Do it", "Soon.")
    commands = [
        f"pad read {pad}",
        f"pad get {pad} --json",
        f"pad tasks {pad}",
        f"pad who {pad}",
        f"pad receipts {pad}",
        f"pad post {pad} --as ana --title again twice",
        f"pad wait {pad} --since 9 --timeout 50ms",
        f"pad delete {pad}",
        "pad read default-nosuch --json",
        "pad list",
        "pad search soon",
        "project list",
        "rules",
        "inbox --as ana",
    ]
    outcomes = [laptop.run(*command.split()) for command in commands]
    assert outcomes == [server.run(*command.split()) for command in commands]
    assert {code for code, _, _ in outcomes} == {0, 1, 3}
    assert sshd.network.connections == 1
    laptop.env["SCRATCHPAD_AUTHOR"] = "ana"
    assert laptop.run("inbox") == server.run("inbox", "--as", "ana")


def test_arguments_and_bodies_are_data(server, laptop):
    hostile = f"$(touch {server.home}/ran); `touch ran` ' \" \\ *"
    body = hostile.encode() + b"\n\xff\x00" + b"x" * 60000 + b"\n"
    code, out, err = laptop.run("--json", "pad", "create", "--as", "a'b", "--title", hostile, "-", body=body)
    assert code == 0, err
    pad = json.loads(out)["ref"]
    shown = laptop.run("pad", "read", pad)[1].encode(errors="surrogateescape")
    assert shown.startswith(f"# 1 - a'b - {hostile}\n".encode())
    assert shown.endswith(body)
    assert not (server.home / "ran").exists()
    assert "content_too_large" in laptop.run("pad", "post", pad, "--as", "c", "--title", "t", "-", body=body * 40)[2]


def test_a_terminal_is_asked_and_is_shown_no_control_characters(server, laptop):
    pad = server.json("pad", "create", "--as", "a", "--title", "t", "before\x1b]0;owned\x07after")["ref"]
    master, slave = pty.openpty()
    assert laptop.start("pad", "read", pad, stdout=slave).wait() == 0
    assert b"before\\u{1b}]0;owned" in os.read(master, 9999)
    os.write(master, b"y\n")
    assert laptop.start("pad", "delete", pad, stdin=slave).communicate()[0] == f"deleted {pad}\n".encode()


def test_a_protected_pad_takes_its_password_from_this_environment(laptop):
    created = laptop.json("pad", "create", "--protect", "--as", "a", "--title", "t", "private")
    assert "unauthorized" in laptop.run("pad", "read", created["ref"])[2]
    laptop.env["SCRATCHPAD_PASSWORD"] = created["password"]
    assert "private" in laptop.run("pad", "read", created["ref"])[1]


def test_an_address_comes_from_the_config_but_never_from_the_flag(server, laptop, sshd):
    pad, address = server.new_pad(), laptop.env.pop("SCRATCHPAD_DIR")
    code, _, err = laptop.run("pad", "list", "--dir", address)
    assert (code, sshd.network.connections) == (1, 0)
    assert "SCRATCHPAD_DIR" in err
    laptop.store.mkdir()
    (laptop.store / "scratchpad.config.json").write_text(json.dumps({"type": "scratchpad", "dir": address}))
    assert pad in laptop.run("pad", "list")[1]
    laptop.env["SCRATCHPAD_DIR"] = address
    assert "own machine" in laptop.run("init")[2]


def remove_binary(server, _laptop):
    (server.programs / "scratchpad").unlink()


def replace_binary(script):
    def replace(server, _laptop):
        remove_binary(server, _laptop)
        (server.programs / "scratchpad").write_text(f"#!/bin/sh\n{script}\n")
        (server.programs / "scratchpad").chmod(0o755)

    return replace


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (remove_binary, "not installed on build"),
        (replace_binary("echo 'unknown command' >&2; exit 1"), "no `remote` command"),
        (replace_binary(r"printf 'SP\000\011\000\000\000\000'"), "protocol 9"),
        (replace_binary("echo Welcome to the machine"), "must print nothing"),
        (lambda _, laptop: (laptop.home / ".ssh/known_hosts").write_text(""), "host key of build is unknown"),
        (lambda server, _: (server.home / "sshd/authorized_keys").write_text(""), "refused the login"),
        (lambda server, _: (server.store / "scratchpad.config.json").unlink(), "is not a store"),
    ],
)
@pytest.mark.parametrize("command", ["pad list", "exec -- true"])
def test_a_failure_names_its_cause_and_asks_nothing(server, laptop, fault, cause, command):
    fault(server, laptop)
    master, slave = pty.openpty()
    # As the leader of the pty's session, so that ssh could open /dev/tty if it were let.
    line = ["setsid", "--ctty", "--wait", "scratchpad", *command.split()]
    assert subprocess.run(line, env=laptop.env, stdin=slave, stdout=slave, stderr=slave, timeout=60).returncode == 1
    shown = os.read(master, 9999).decode()
    assert shown.startswith("error: ")
    assert cause in shown


def test_the_documented_forced_command_grants_one_store_and_no_shell(server, sshd, stranger):
    sshd.admit(stranger, f'restrict,command="{server.programs}/scratchpad remote --dir {server.store}"')
    pad = stranger.new_pad()
    stranger.plain_agent("worker", pad)
    server.json("pad", "post", pad, "--as", "lead", "--title", "t", "--confirm", "60s", "news")

    shell = ["ssh", "build", f"touch {server.home}/ran"]
    subprocess.run(shell, env=stranger.env, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert not (server.home / "ran").exists()
    stranger.close()
    server.json("init", "--dir", str(server.home / "other"))
    stranger.env["SCRATCHPAD_DIR"] = f"ssh://build{server.home}/other"
    assert "only for the store" in stranger.run("pad", "list")[2]


@pytest.mark.parametrize(
    "words", ["exec -- touch ran", "pad list --dir /", "skills install --into x", "inbox --hook codex"]
)
def test_the_far_end_runs_nothing_else(server, words):
    def sized(data):
        return bytes([len(data)]) + data

    arguments = bytes([len(words.split())]) + b"".join(sized(word.encode()) for word in words.split())
    payload = b"\x00" + sized(bytes(server.store)) + b"\x00" + arguments + b"\x00" + b"\x00\x00\x00\x00"
    _, out, _ = server.run("remote", body=b"SP\x00\x02" + len(payload).to_bytes(4, "big") + payload)
    assert "only pad, project, rules, inbox, say, ask and operator commands are served" in out


def test_a_remote_wait_counts_as_listening_while_it_runs(server, laptop):
    pad = server.new_pad("ana")
    server.json("pad", "post", pad, "--as", "bo", "--title", "t", "unread")

    def state():
        return server.json("pad", "receipts", pad)["sections"][-1]["receipts"][0]["state"]

    waiter = laptop.start("pad", "wait", pad, "--as", "ana", "--since", "2")
    until(lambda: state() == "held", "the wait")
    waiter.kill()
    until(lambda: state() == "not listening", "its end")
