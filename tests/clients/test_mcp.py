"""The official MCP client against each transport, with the handshake and without."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent

from home import Home
from kit import until

pytestmark = pytest.mark.anyio

#: The arguments of the Go scratchpad's tools, which existing clients send. A star marks a required one.
COMPATIBLE = {
    "pad_create": "author* title* content* project protect ack_rules",
    "pad_post": "ref* author* title* content* to re task_open task status ack_rules set_rules replace rules_digest",
    "pad_get": "ref* author kind password",
    "pad_read": "ref* section since kind task password",
    "pad_wait": "ref* since* timeout_s author wake_for unacked_s password",
    "pad_tasks": "ref* task open_only password",
    "pad_rules": "ref project password",
    "pad_list": "project",
    "project_list": "",
}


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@asynccontextmanager
async def connect(home: Home, transport: str, mode: str = "auto") -> AsyncIterator[Client]:
    if transport == "stdio":
        command = StdioServerParameters(command=home.binary, args=["serve", "--stdio"], env=home.env | home.server_env)
        async with Client(command, mode=mode) as client:
            yield client
        return
    if transport == "socket":
        url, route, headers = "http://socket/mcp", httpx2.AsyncHTTPTransport(uds=home.serve("serve")[1]), {}
    else:
        digest = f"sha256:{hashlib.sha256(b'token').hexdigest()}"
        url = home.serve("serve", "--tcp", "--tcp-port", "0", "--tcp-token-digest", digest)[1]
        route, headers = httpx2.AsyncHTTPTransport(), {"Authorization": "Bearer token"}
    async with (
        httpx2.AsyncClient(transport=route, headers=headers, timeout=None) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.fixture(params=[f"{way}-{mode}" for way in ("stdio", "socket", "tcp") for mode in ("auto", "legacy")])
async def client(home: Home, request: pytest.FixtureRequest) -> AsyncIterator[Client]:
    async with connect(home, *request.param.split("-")) as connected:
        yield connected


async def call(client: Client, tool: str, **arguments: object) -> Any:
    """The structured result, or the text of a refusal."""
    result = await client.call_tool(tool, arguments)
    assert isinstance(result.content[0], TextContent)
    if result.is_error:
        return result.content[0].text
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def receipt_becomes(home: Home, pad: str, state: str) -> None:
    def reached() -> bool:
        return bool(home.json("pad", "receipts", pad)["sections"][-1]["receipts"][0]["state"] == state)

    await anyio.to_thread.run_sync(until, reached)


async def test_the_tools_take_what_existing_clients_send(client: Client) -> None:
    tools = {tool.name: tool for tool in (await client.list_tools()).tools}
    assert set(tools) == {*COMPATIBLE, "pad_search", "pad_inbox", "pad_receipts"}
    assert all(tool.description for tool in tools.values())
    for name, arguments in COMPATIBLE.items():
        schema = tools[name].input_schema
        assert set(arguments.replace("*", "").split()) <= set(schema["properties"])
        assert schema.get("required", []) == [word[:-1] for word in arguments.split() if word.endswith("*")]


async def test_each_tool_answers_as_the_command_line_does(client: Client, home: Home) -> None:
    pad = (await call(client, "pad_create", author="pm", title="Plan", content="Ship it.", project="shop"))["ref"]
    post = {"ref": pad, "title": "Build", "content": "Both apps."}
    assert (await call(client, "pad_post", **post, author="pm")).startswith("not_your_turn: ")
    opened = await call(client, "pad_post", **post, author="pm", task_open=True, to=["ios"])
    assert (opened["task"], opened["receipts"][0]["state"]) == (1, "not listening")
    await call(client, "pad_post", **post, author="pm", set_rules=True, rules_digest="none")
    assert (await call(client, "pad_post", **post, author="web")).startswith("rules_unread: ")
    digest = (await call(client, "pad_rules", ref=pad))["digest"]
    assert (await call(client, "pad_post", **post, author="web", re=1, ack_rules=digest))["section"] == 4

    same: list[tuple[str, dict[str, object], str]] = [
        ("pad_inbox", {"author": "ios"}, "inbox --as ios"),
        ("pad_get", {"ref": pad, "author": "ios"}, f"pad get {pad} --as ios"),
        ("pad_read", {"ref": pad, "since": 1}, f"pad read {pad} --since 1"),
        ("pad_wait", {"ref": pad, "since": 0, "wake_for": ["tasks"]}, f"pad wait {pad} --since 0 --wake-for tasks"),
        ("pad_tasks", {"ref": pad, "task": 1}, f"pad tasks {pad} --task 1"),
        ("pad_rules", {"project": "shop"}, "project rules shop"),
        ("pad_list", {"project": "shop"}, "pad list --project shop"),
        ("project_list", {}, "project list"),
        ("pad_search", {"pattern": "APPS", "author": "web"}, "pad search APPS --author web"),
        ("pad_receipts", {"ref": pad}, f"pad receipts {pad}"),
    ]
    for tool, arguments, command in same:
        assert await call(client, tool, **arguments) == home.json(*command.split()), tool
    assert len((await call(client, "pad_read", ref=pad, author="ios", new=True))["sections"]) == 4
    assert (await call(client, "pad_inbox", author="ios"))["pads"] == []


async def test_a_protected_pad_needs_its_password(client: Client) -> None:
    created = await call(client, "pad_create", author="a", title="Hush", content="Hush.", protect=True)
    for tool in ("pad_get", "pad_read", "pad_tasks", "pad_rules", "pad_receipts"):
        assert (await call(client, tool, ref=created["ref"], password="wrong")).startswith("unauthorized: ")
    assert (await call(client, "pad_wait", ref=created["ref"], since=0)).startswith("unauthorized: ")
    assert "Hush" not in str([await call(client, "pad_list"), await call(client, "pad_search", pattern="hush")])
    assert "Hush." in str(await call(client, "pad_read", ref=created["ref"], password=created["password"]))


async def test_a_wait_can_be_cancelled_and_is_woken_by_a_post(client: Client, home: Home) -> None:
    pad = home.create()
    home.post(pad, "pm", "Stand by.", "--to", "ios")
    results = []

    async def wait() -> None:
        results.append(await call(client, "pad_wait", ref=pad, since=2, author="ios", timeout_s=300))

    async with anyio.create_task_group() as waits:
        waits.start_soon(wait)
        await receipt_becomes(home, pad, "held")
        waits.cancel_scope.cancel()
    await receipt_becomes(home, pad, "not listening")

    async with anyio.create_task_group() as waits:
        waits.start_soon(wait)
        await receipt_becomes(home, pad, "held")
        home.post(pad, "lead", "Go.", "--to", "ios")
    assert [result["sections"][0]["content"] for result in results] == ["Go.\n"]
    await receipt_becomes(home, pad, "read")


async def test_a_stdio_server_registers_with_its_agents_relay(home: Home) -> None:
    home.server_env["SCRATCHPAD_RELAY"] = relay = home.plain_agent("worker", manner="idles")
    async with connect(home, "stdio") as client:
        created = await call(client, "pad_create", author="worker", title="Hello", content="Ready.")
        pad = created["ref"]
        assert "warnings" not in created
        home.post(pad, "lead", "Start.")
        await receipt_becomes(home, pad, "submitted")
        assert f"pad read {pad} --since 1" in home.prompts("worker")[0]

        due = [{"ref": pad, "since": 1}]
        assert (await call(client, "project_list"))["due"] == due
        assert (await call(client, "pad_inbox"))["pads"] == due
        assert "due" not in await call(client, "pad_read", ref=pad, since=1)
        await receipt_becomes(home, pad, "read")

    home.server_env["SCRATCHPAD_RELAY"] = relay + "wrong"
    async with connect(home, "stdio") as client:
        posted = await call(client, "pad_post", ref=pad, author="worker", title="Done", content="Done.")
        assert posted["section"] == 3
        assert "nobody is listening" in posted["warnings"][0]


@pytest.mark.parametrize("transport", ["socket", "tcp"])
async def test_a_shared_server_never_registers(home: Home, transport: str) -> None:
    home.server_env["SCRATCHPAD_RELAY"] = home.plain_agent("worker", manner="idles")
    async with connect(home, transport) as client:
        assert "warnings" not in await call(client, "pad_create", author="other", title="Hello", content="Ready.")
    assert home.json("relay")[0]["watching"] == []
