"""Wakes across machines, and what a cut link does to them and to posts."""

import fcntl
import os
import random
import signal
import threading

import pytest

from kit import until


def titles(server, pad):
    return [section["title"] for section in server.json("pad", "read", pad)["sections"]]


def receipt(machine, pad):
    return machine.json("pad", "receipts", pad)["sections"][-1]["receipts"][0]["state"]


def notes(machine):
    return " ".join(note for relay in machine.json("relay") for note in relay["notes"])


def test_two_machines_hold_a_conversation(server, laptop):
    pad = laptop.new_pad("here")
    server.plain_agent("there", pad, answers_until=21)
    laptop.plain_agent("here", pad, answers_until=21)
    until(lambda: len(titles(server, pad)) == 21, "21 sections")
    until(lambda: receipt(laptop, pad) == "read", "the last receipt")
    authors = [section["author"] for section in laptop.json("pad", "read", pad)["sections"]]
    assert authors == ["here", "there"] * 10 + ["here"]

    for machine, own, other in ((server, "there", "here"), (laptop, "here", "there")):
        listed = {relay["name"]: relay["machine"] is not None for relay in machine.json("relay")}
        assert listed == {own: False, other: True}
        assert "runs on" in machine.run("relay", "stop", other)[2]


def test_a_remote_agent_follows_a_continued_pad(server, laptop):
    config = server.store / "scratchpad.config.json"
    config.write_text('{"type": "scratchpad", "limits": {"max_sections_per_pad": 2}}')
    pad = server.new_pad()
    laptop.plain_agent("worker", pad)
    server.json("pad", "post", pad, "--as", "a", "--title", "t", "--confirm", "60s", "first")
    moved = server.json("pad", "post", pad, "--as", "b", "--to", "worker", "--title", "t", "--confirm", "60s", "second")
    assert moved["continued_from"] == pad


@pytest.mark.parametrize("how", ["down", "silent"])
def test_a_dropped_link_shows_and_then_finds_the_backlog(server, laptop, sshd, how):
    pad = server.new_pad()
    laptop.plain_agent("worker", pad)
    until(lambda: server.json("relay"), "the relay on the server")
    setattr(sshd.network, how, True)
    if how == "down":
        sshd.network.cut()
    until(lambda: not server.json("relay"), "the server noticing")
    assert "not listening: worker" in server.run("pad", "post", pad, "--as", "lead", "--title", "t", "meanwhile")[2]
    until(lambda: "is down" in notes(laptop), "the laptop noticing")
    assert "plain>" in laptop.run("relay", "screen", "worker")[1]

    setattr(sshd.network, how, False)
    sshd.network.cut()
    until(lambda: receipt(server, pad) == "read", "the backlog being read")
    assert "meanwhile" in until(lambda: laptop.events("worker", "ran"), "the read ending")[0]["text"]
    assert notes(laptop) == ""


def test_a_wait_outlives_a_cut_and_a_lost_section_stays_unread(server, laptop, sshd):
    pad = server.new_pad()
    server.json("pad", "post", pad, "--as", "lead", "--title", "t", "old")
    waiter = laptop.start("pad", "wait", pad, "--as", "worker", "--since", "2", "--timeout", "100s")
    until(lambda: receipt(server, pad) == "held", "the wait")
    sshd.network.deaf = sshd.network.down = True
    server.json("pad", "post", pad, "--as", "other", "--to", "worker", "--title", "t", "news")
    sshd.network.cut()
    until(lambda: receipt(server, pad) == "not listening", "the far end giving up")
    sshd.network.deaf = sshd.network.down = False
    out, _ = waiter.communicate(timeout=60)
    assert (waiter.returncode, out.count(b"news"), receipt(server, pad)) == (0, 1, "read")


def lose_the_answer(server, laptop, sshd, pad, arguments):
    """Starts a post, and lets it be stored only once nothing can reach the laptop any more."""
    path = server.store / "projects/default" / f"{pad.split('-')[1]}.md"
    with path.open() as locked:
        fcntl.flock(locked, fcntl.LOCK_EX)
        poster = laptop.start(*arguments)
        with open("/proc/locks") as locks:
            waiting = f":{path.stat().st_ino} "
            until(lambda: locks.seek(0) or any("->" in line and waiting in line for line in locks), "the post")
        sshd.network.deaf = True
    until(lambda: len(titles(server, pad)) == 2, "the post being stored")
    return poster


@pytest.mark.parametrize("retried_by", ["itself", "hand"])
@pytest.mark.parametrize("kind", [[], ["--task-open", "--to", "worker"]], ids=["message", "task"])
def test_a_post_whose_answer_was_lost_is_stored_once(server, laptop, sshd, kind, retried_by):
    pad = server.new_pad()
    arguments = ["pad", "post", pad, "--as", "lead", *kind, "--title", "once", "body"]
    poster = lose_the_answer(server, laptop, sshd, pad, arguments)
    if retried_by == "hand":
        poster.kill()
        poster.wait()
    sshd.network.cut()
    sshd.network.deaf = False
    if retried_by == "hand":
        until(lambda: laptop.run("pad", "list")[0] == 0, "a new connection")
        poster = laptop.start(*arguments)
    out, _ = poster.communicate(timeout=60)
    assert (poster.returncode, out.count(b"section: 2"), titles(server, pad)) == (0, 1, ["hello", "once"])
    assert "key:" not in laptop.run("pad", "read", pad)[1]
    # Now that it was answered, the same command is a new post.
    assert laptop.run(*arguments)[0] == (0 if kind else 1)


def test_500_posts_and_20_pads_under_random_cuts_are_neither_lost_nor_doubled(server, laptop, sshd):
    pad, seeded, done, retries = server.new_pad(), random.Random(7), threading.Event(), []

    def cut_now_and_then():
        while not done.wait(seeded.uniform(0.3, 1.2)):
            sshd.network.cut()

    def insist(*arguments):
        for _ in range(20):
            code, out, err = laptop.run(*arguments)
            retries.extend(["trying again" in err or code != 0])
            if code == 0:
                return out
            assert "Run the same command again" in err, err
        raise AssertionError(err)

    cutter = threading.Thread(target=cut_now_and_then)
    cutter.start()
    try:
        for number in range(500):
            # Task events have no turn rule to stop a double.
            insist("pad", "post", pad, "--as", "a", "--task-open", "--to", "worker", "--title", str(number), "body")
        created = [insist("pad", "create", "--protect", "--as", "a", "--title", str(n), "body") for n in range(20)]
    finally:
        done.set()
        cutter.join()
    assert titles(server, pad) == ["hello", *map(str, range(500))]
    assert len(server.json("pad", "list")["pads"]) == 21
    for fields in (dict(line.split(": ") for line in out.splitlines()) for out in created):
        server.json("pad", "get", fields["ref"], "--password", fields["password"])
    assert any(retries)


def test_a_confirm_that_is_killed_does_not_swallow_the_next_equal_post(server, laptop):
    pad = server.new_pad()
    arguments = ["pad", "post", pad, "--as", "lead", "--title", "ok", "--confirm", "1s", "done"]
    poster = laptop.start(*arguments)
    assert poster.stderr.readline().startswith(b"not listening")
    poster.kill()
    poster.wait()
    server.json("pad", "post", pad, "--as", "worker", "--title", "more", "work")
    assert (laptop.run(*arguments)[0], titles(server, pad)) == (4, ["hello", "ok", "more", "ok"])


def test_a_resumed_post_whose_answer_was_lost_is_stored_once(server, laptop, sshd):
    pad = server.new_pad()
    (server.store / "_rules.md").write_text("- short\n")
    assert "rules_unread" in laptop.run("pad", "post", pad, "--as", "lead", "--title", "once", "body")[2]
    resume = ["pad", "post", pad, "--as", "lead", "--resume", "--ack-rules", "63626a5c"]
    poster = lose_the_answer(server, laptop, sshd, pad, resume)
    sshd.network.cut()
    sshd.network.deaf = False
    assert (poster.wait(60), titles(server, pad)) == (0, ["hello", "once"])
    assert "is held here" in laptop.run(*resume)[2]


def test_a_remote_agent_knows_its_name_and_reads_a_long_body_in_pages(server, laptop):
    pad = server.new_pad()
    laptop.env["SCRATCHPAD_RELAY"] = laptop.plain_agent("worker", pad, manner="idles")
    server.json("pad", "post", pad, "--as", "lead", "--title", "long", "¶" * 30_000)
    until(lambda: laptop.json("inbox")["pads"], "the post being due")
    command, shown = ["pad", "read", pad, "--since", "1"], 0
    while command[0] == "pad":
        assert receipt(server, pad) != "read"
        _, out, err = laptop.run(*command)
        assert len((out + err).encode()) <= 16_000
        assert err == 'you are "worker" in this pad; for you: §2\n'
        shown += out.count("¶")
        command = out.splitlines()[-1].removeprefix("scratchpad ").split()
    assert (shown, receipt(server, pad)) == (30_000, "read")
    assert laptop.json("pad", "post", pad, "--title", "t", "done")["turn"]["last_author"] == "worker"


def test_what_a_remote_agent_leaves_in_a_pipe_stays_unread(server, laptop):
    pad = server.new_pad()
    laptop.env["SCRATCHPAD_RELAY"] = laptop.plain_agent("worker", pad, manner="idles")
    server.json("pad", "post", pad, "--as", "lead", "--title", "long", "a line\n" * 1000)
    with laptop.start("pad", "read", pad, "--since", "1") as read:
        os.read(read.stdout.fileno(), 100)
        read.stdout.close()
        assert read.wait() == 0
    assert receipt(server, pad) != "read"


def test_status_and_wait_take_in_both_machines(server, laptop, sshd):
    pad = server.new_pad()
    server.plain_agent("there", pad, manner="asks")
    laptop.plain_agent("here", pad)
    server.json("pad", "post", pad, "--as", "lead", "--task-open", "--to", "absent", "--title", "t", "text")
    assert laptop.json("relay", "wait", "there", "--until", "waiting", "--timeout", "30s")["state"] == "waiting"
    assert laptop.json("relay", "wait", "here", "--until", "at_prompt", "--timeout", "30s")["state"] == "at_prompt"
    status = laptop.json("status")
    rows = [(row["kind"], row["subject"], row["machine"] is not None) for row in status["rows"]]
    assert rows == [("needs_you", "there", True), ("exited", "T1", False)]
    assert [agent["relay"] for agent in status["healthy"]] == ["here"]
    sshd.network.down = True
    sshd.network.cut()
    assert laptop.json("status")["rows"][0]["subject"] == "store"


def test_the_opener_is_told_of_an_exit_once_the_link_is_back(server, laptop, sshd):
    pad = server.new_pad()
    laptop.plain_agent("worker", pad, manner="idles")
    server.json("pad", "post", pad, "--as", "lead", "--task-open", "--to", "worker", "--title", "t", "job")
    until(lambda: laptop.json("relay")[0]["watching"][0]["tasks"], "the relay seeing its task")
    sshd.network.down = True
    sshd.network.cut()
    until(lambda: "is down" in notes(laptop), "the laptop noticing")
    os.kill(int(laptop.events("worker", "pid")[0]["text"]), signal.SIGKILL)
    until(lambda: laptop.json("relay")[0]["agent"] == "exited", "the exit")

    sshd.network.down = False
    until(lambda: "T1 held up by worker: exited: SIGKILL" in titles(server, pad), "the notice")
    told = server.run("pad", "post", pad, "--as", "lead", "--to", "worker", "--title", "t", "hello?")[2]
    assert "cannot work now: worker, exited: SIGKILL" in told
