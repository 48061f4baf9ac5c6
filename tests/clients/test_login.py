"""The page's login, beside another local server that records what the browser sends it."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import Browser, Page, expect

from home import Home
from kit import until
from steps import post


@contextmanager
def serving(handler: type[BaseRequestHandler]) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def recorder(received: list[dict[str, str]]) -> type[BaseRequestHandler]:
    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            received.append({"Path": self.path, **dict(self.headers)})
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<h1>A dev server</h1>")

    return Recorder


def forwarder(port: int) -> type[BaseRequestHandler]:
    """What `ssh -L` does."""

    def copy(source: socket.socket, target: socket.socket) -> None:
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)
            target.shutdown(socket.SHUT_WR)

    class Forwarder(BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection(("127.0.0.1", port)) as far:
                threading.Thread(target=copy, args=(self.request, far), daemon=True).start()
                copy(far, self.request)

    return Forwarder


def replay(url: str, headers: dict[str, str]) -> tuple[int, str]:
    target = urlsplit(url)
    with closing(HTTPConnection(target.netloc)) as connection:
        connection.request("GET", target.path, headers=headers | {"Host": target.netloc})
        response = connection.getresponse()
        return response.status, response.read().decode()


def expect_live(page: Page, home: Home, pad: str, author: str) -> None:
    expect(page.locator("#connection")).to_have_text("live")
    home.post(pad, author, f"News from {author}.")
    expect(page.locator("article").last).to_contain_text(f"News from {author}.")


@pytest.mark.parametrize("options", [(), ("--no-auth",)], ids=["token", "no-auth"])
def test_what_another_local_server_receives_opens_nothing(browser: Browser, home: Home, options: tuple[str]) -> None:
    link, received = home.serve("ui", "--port", "0", *options)[1], list[dict[str, str]]()
    with serving(recorder(received)) as other, browser.new_context() as context:
        created = home.json("pad", "create", "--as", "lead", "--title", "t", "--protect", f"hush [dev]({other}/link)")
        address = f"http://{urlsplit(link).netloc}/pads/{created['ref']}"
        page = context.new_page()
        page.goto(link)
        page.goto(address)
        page.locator("input[type=password]").fill(created["password"])
        page.keyboard.press("Enter")
        expect(page.locator("#s1")).to_contain_text("hush")
        page.reload()
        expect(page.locator("#s1")).to_contain_text("hush")
        secrets = page.evaluate("Object.values(localStorage)")
        assert len(secrets) == (1 if options else 2)

        with context.expect_event("response", lambda response: response.url == f"{other}/link"):
            page.get_by_role("link", name="dev").click()
        for path in ("/", "/events", urlsplit(address).path):
            page.goto(other + path)
        readable = page.evaluate("JSON.stringify([document.cookie, localStorage, sessionStorage, document.referrer])")
        assert not [secret for secret in secrets if secret in f"{received}{readable}"]
        assert all("scratchpad_session" in headers["Cookie"] for headers in received), "nothing was worth replaying"
        for headers in received:
            status, text = replay(address, headers)
            assert (status, "hush" in text) == (403 if options else 401, False)

        # Closing the browser ends its session cookies.
        context.clear_cookies()
        page.goto(address)
        expect(page.locator("input[type=password]")).to_be_visible()


def test_the_login_holds_through_a_forwarded_port_a_reload_and_a_new_tab(
    browser: Browser, home: Home, link: str
) -> None:
    pad, parts = home.create(), urlsplit(link)
    assert parts.port
    with serving(forwarder(parts.port)) as forwarded, browser.new_context(base_url=forwarded) as context:
        page = context.new_page()
        page.goto(f"/?{parts.query}")
        assert page.url == f"{forwarded}/"
        page.goto(f"/pads/{pad}")
        expect_live(page, home, pad, "first")
        page.reload()
        expect_live(page, home, pad, "second")
        page.goto("/?t=wrong")
        page.close()
        tab = context.new_page()
        tab.goto(f"/pads/{pad}")
        expect_live(tab, home, pad, "third")
        post(tab, "Through the tunnel.")


def test_the_link_works_from_another_site_and_leads_to_the_bookmark(browser: Browser, home: Home, link: str) -> None:
    bookmark = f"http://{urlsplit(link).netloc}/pads/{home.create(title='Bookmarked')}"
    with serving(recorder([])) as other, browser.new_page() as page:
        page.goto(bookmark)
        expect(page.locator("h1")).to_have_text("Log in")
        # To a browser, this name is another site.
        page.goto(other.replace("127.0.0.1", "localhost"))
        page.locator("h1").evaluate("(it, link) => { it.innerHTML = `<a href='${link}'>Log in</a>` }", link)
        page.get_by_role("link").click()
        expect(page.locator("h1")).to_have_text("Bookmarked")


def test_an_old_tab_is_live_again_after_a_login_in_a_tab_that_closes(browser: Browser, home: Home) -> None:
    home.configure(operator="Zoë")
    pad, (server, link) = home.create(), home.serve("ui", "--port", "0")
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(link)
        page.goto(f"http://{urlsplit(link).netloc}/pads/{pad}")
        expect_live(page, home, pad, "first")
        server.terminate()
        server.wait()
        again = home.serve("ui", "--port", str(urlsplit(link).port))[1]
        expect(page.locator("#connection")).to_have_text("logged out")
        with context.new_page() as tab:
            tab.goto(again)
            expect(tab.locator("#connection")).to_have_text("live")
        expect_live(page, home, pad, "second")

        page.goto(home.serve("ui", "--port", "0")[1])
        page.get_by_role("link", name="Settings").click()
        expect(page.get_by_label("Your name")).to_have_value("Zoë")


def test_a_server_that_falls_silent_is_not_called_live(browser: Browser, home: Home) -> None:
    pad, (server, link) = home.create(), home.serve("ui", "--port", "0", "--no-auth")

    def is_offline_after_a_silence() -> bool:
        page.clock.fast_forward(40_000)
        return page.locator("#connection").inner_text() == "offline"

    with browser.new_page() as page:
        page.clock.install()
        page.goto(f"{link}pads/{pad}")
        expect_live(page, home, pad, "first")
        server.send_signal(signal.SIGSTOP)
        try:
            # An event that was already on its way starts the count again.
            until(is_offline_after_a_silence)
        finally:
            server.send_signal(signal.SIGCONT)
        expect_live(page, home, pad, "second")
