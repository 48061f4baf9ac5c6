//! The control socket's connections. No client can block the loop or make it hold much memory.

use super::sources::{FIRST_CLIENT, LISTENER};
use crate::sys::peer::peer_of;
use crate::sys::stdio::write_some;
use mio::net::{UnixListener, UnixStream};
use mio::{Interest, Registry, Token};
use scratchpad_proto::{Decoder, Reply, Request};
use std::collections::BTreeMap;
use std::io::{self, ErrorKind, Read};

/// Beyond this, the oldest idle connection makes room.
const MAX_CLIENTS: usize = 64;
const READ_SIZE: usize = 16 * 1024;

struct Client {
    stream: UnixStream,
    pid: i32,
    decoder: Decoder,
    out: Vec<u8>,
    /// There may be more to read or to decode.
    readable: bool,
    /// Nothing more is read, and it goes once `out` is written.
    closing: bool,
}

pub struct Server {
    listener: UnixListener,
    clients: BTreeMap<Token, Client>,
    next_token: usize,
    /// The client that shows the agent's screen.
    pub attached: Option<Token>,
}

impl Server {
    pub fn new(mut listener: UnixListener, registry: &Registry) -> io::Result<Self> {
        registry.register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self { listener, clients: BTreeMap::new(), next_token: FIRST_CLIENT, attached: None })
    }

    pub fn accept(&mut self, registry: &Registry) {
        while let Ok((mut stream, _)) = self.listener.accept() {
            let token = Token(self.next_token);
            self.next_token += 1;
            let Ok(peer) = peer_of(&stream) else { continue };
            if registry.register(&mut stream, token, Interest::READABLE | Interest::WRITABLE).is_err() {
                continue;
            }
            let idle = |(token, client): &(&Token, &Client)| !client.readable && Some(**token) != self.attached;
            if let Some((&oldest, _)) = self.clients.iter().find(idle).filter(|_| self.clients.len() >= MAX_CLIENTS) {
                self.clients.remove(&oldest);
            }
            let client = Client {
                stream,
                pid: peer.pid,
                decoder: Decoder::default(),
                out: Vec::new(),
                readable: true,
                closing: false,
            };
            self.clients.insert(token, client);
            if peer.uid != nix::unistd::geteuid().as_raw() {
                self.finish(token, &Reply::Refused("this relay belongs to another user".into()));
            }
        }
    }

    pub fn wake(&mut self, token: Token) {
        if let Some(client) = self.clients.get_mut(&token) {
            client.readable = true;
        }
    }

    /// Those with something to say. One that has not taken its last answer waits, and so do keys without `room`.
    pub fn ready(&self, room: bool) -> impl Iterator<Item = Token> {
        let may_speak =
            move |token, client: &Client| if self.attached == Some(token) { room } else { client.out.is_empty() };
        let ready = self
            .clients
            .iter()
            .filter(move |(token, client)| client.readable && !client.closing && may_speak(**token, client));
        ready.map(|(token, _)| *token)
    }

    /// Reads at most once.
    pub fn request(&mut self, token: Token) -> Option<Request> {
        let client = self.clients.get_mut(&token)?;
        let mut decoded = client.decoder.pop();
        if let Ok(None) = decoded {
            let mut buffer = [0; READ_SIZE];
            match client.stream.read(&mut buffer) {
                Ok(count @ 1..) => client.decoder.push(&buffer[..count]),
                Err(error) if error.kind() == ErrorKind::WouldBlock => client.readable = false,
                _ => client.closing = true,
            }
            decoded = client.decoder.pop();
        }
        decoded.inspect_err(|error| self.finish(token, &Reply::Refused(error.to_string()))).ok()?
    }

    pub fn pid_of(&self, token: Token) -> Option<i32> {
        self.clients.get(&token).map(|client| client.pid)
    }

    /// Queues a reply until `flush`.
    pub fn send(&mut self, token: Token, reply: &Reply) {
        let frame = scratchpad_proto::encode(reply)
            .or_else(|error| scratchpad_proto::encode(&Reply::Refused(error.to_string())));
        if let (Some(client), Ok(frame)) = (self.clients.get_mut(&token), frame) {
            client.out.extend(frame);
        }
    }

    /// Sends a last reply.
    pub fn finish(&mut self, token: Token, reply: &Reply) {
        self.send(token, reply);
        if let Some(client) = self.clients.get_mut(&token) {
            client.closing = true;
        }
    }

    pub fn unsent(&self, token: Token) -> usize {
        self.clients.get(&token).map_or(0, |client| client.out.len())
    }

    pub fn is_connected(&self, token: Token) -> bool {
        self.clients.get(&token).is_some_and(|client| !client.closing)
    }

    pub fn flush_one(&mut self, token: Token) {
        if self.clients.get_mut(&token).is_some_and(|client| !client.flush()) {
            self.clients.remove(&token);
        }
    }

    pub fn flush(&mut self) {
        self.clients.retain(|_, client| client.flush());
    }
}

impl Client {
    /// Says whether the client is still wanted.
    fn flush(&mut self) -> bool {
        let Ok(written) = write_some(&self.stream, &self.out) else { return false };
        self.out.drain(..written);
        !(self.closing && self.out.is_empty())
    }
}
