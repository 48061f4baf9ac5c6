//! A server process, and just enough HTTP to send it any header.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Child;

use crate::support::Home;

pub type Headers<'a> = &'a [(&'a str, &'a str)];

pub trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

/// Killed when dropped.
pub struct Server {
    pub child: Child,
    /// What it printed first: a URL, or the socket's path.
    pub address: String,
}

impl Server {
    pub fn start(home: &Home, line: &str) -> Server {
        let mut child = home.spawn(line);
        let output: &mut dyn Read =
            if line.starts_with("ui") { child.stdout.as_mut().unwrap() } else { child.stderr.as_mut().unwrap() };
        let said = BufReader::new(output).lines().map(Result::unwrap).find(|line| !line.starts_with("warning"));
        let said = said.expect("the server ended without a word");
        assert!(!said.starts_with("error"), "{said}");
        Server { child, address: said.trim_start_matches("serving MCP on ").into() }
    }

    /// `127.0.0.1:<port>`, or a made-up name for the socket.
    pub fn host(&self) -> &str {
        self.address.split('/').nth(2).filter(|_| self.address.starts_with("http")).unwrap_or("socket")
    }

    /// Sends a request, and returns once the response's headers have come.
    pub fn send(&self, method: &str, path: &str, headers: Headers, body: &str) -> Response {
        let mut stream: Box<dyn Stream> = match self.address.starts_with("http") {
            true => Box::new(TcpStream::connect(self.host()).unwrap()),
            false => Box::new(UnixStream::connect(PathBuf::from(&self.address)).unwrap()),
        };
        let host = [("Host", self.host())].into_iter().filter(|_| headers.iter().all(|(name, _)| *name != "Host"));
        let lines: String =
            host.chain(headers.iter().copied()).map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        // HTTP/1.0 has no chunks: a body ends with its connection.
        let request = format!("{method} {path} HTTP/1.0\r\n{lines}Content-Length: {}\r\n\r\n{body}", body.len());
        // An oversized request is refused before all of it is sent.
        let _ = stream.write_all(request.as_bytes());
        let mut body = BufReader::new(stream);
        let head: Vec<_> = body.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        Response { status: head[0].split(' ').nth(1).unwrap().parse().unwrap(), head, body }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Response {
    pub status: u16,
    head: Vec<String>,
    body: BufReader<Box<dyn Stream>>,
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    /// The `name=value` of the cookie that it sets.
    pub fn cookie(&self) -> &str {
        self.header("set-cookie").unwrap().split(';').next().unwrap()
    }

    pub fn text(mut self) -> String {
        let mut text = Vec::new();
        // A server that refuses a request unread resets the connection after its answer.
        let _ = self.body.read_to_end(&mut text);
        String::from_utf8(text).unwrap()
    }

    /// The data of the next server-sent event that has any.
    pub fn event(&mut self) -> String {
        let data = |line: std::io::Result<String>| Some(line.unwrap().strip_prefix("data:")?.trim().to_owned());
        self.body.by_ref().lines().filter_map(data).find(|data| !data.is_empty()).expect("the stream ended")
    }
}
