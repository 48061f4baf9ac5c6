"""The operator speaks and waits from another machine."""

from kit import until


def test_say_ask_and_a_wait_for_a_task(server, laptop):
    pad = server.new_pad("worker")
    assert laptop.run("operator", "dana")[0] == 0
    server.plain_agent("worker", pad, answers_until=3)
    assert laptop.run("ask", "worker", "-", body=b"Which build?")[:2] == (0, "I read: Which build?\n")
    assert laptop.json("say", "--to", "worker", "stop")["section"] == 4
    assert server.json("pad", "get", pad)["last_author"] == "dana"
    assert 'did you mean "worker"' in laptop.run("say", "--to", "wroker", "stop")[2]

    server.json("pad", "post", pad, "--as", "lead", "--task-open", "--to", "other", "--title", "Job", "Text")
    waiting = laptop.start("pad", "wait", pad, "--task", "T1", "--until", "done")
    server.json("pad", "post", pad, "--as", "other", "--task", "1", "--status", "dropped")
    assert (waiting.communicate()[0], waiting.returncode) == (b"T1  dropped  Job\n", 5)


def test_the_team_and_the_agent_are_known_only_on_the_operators_machine(server, laptop):
    pad, _ = server.new_pad(), server.new_pad()
    team = f"[[agent]]\nname = 'worker'\ncommand = 'cat'\nstart = 'on-demand'\npads = [{{ ref = '{pad}' }}]\n"
    (laptop.home / "team.toml").write_text(team)
    laptop.json("up")
    laptop.json("down")
    until(lambda: not server.json("relay"), "the end")
    assert laptop.json("say", "hello")["ref"] == pad
    assert "several pads fit" in server.run("say", "hello")[2]

    laptop.env["SCRATCHPAD_RELAY"] = laptop.plain_agent("other", pad)
    assert "only the operator" in laptop.run("say", "--pad", pad, "hello")[2]
    assert "only the operator" in laptop.run("pad", "dismiss", pad, "1")[2]
