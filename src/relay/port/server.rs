//! The control socket's connections. No client can make the relay hold much memory.

use super::Client;
use crate::relay::sources::{FIRST_CLIENT, LISTENER};
use crate::sys::peer::peer_of;
use mio::net::UnixListener;
use mio::{Interest, Registry, Token};
use scratchpad_proto::{Reply, Request};
use std::collections::BTreeMap;
use std::io;

/// Beyond this, the oldest idle connection makes room.
const MAX_CLIENTS: usize = 64;

pub struct Server {
    listener: UnixListener,
    clients: BTreeMap<Token, Client>,
    next_token: usize,
}

impl Server {
    pub fn new(mut listener: UnixListener, registry: &Registry) -> io::Result<Self> {
        registry.register(&mut listener, LISTENER, Interest::READABLE)?;
        Ok(Self { listener, clients: BTreeMap::new(), next_token: FIRST_CLIENT })
    }

    pub fn accept(&mut self, registry: &Registry) {
        while let Ok((mut stream, _)) = self.listener.accept() {
            let token = Token(self.next_token);
            self.next_token += 1;
            let Ok(peer) = peer_of(&stream) else { continue };
            if registry.register(&mut stream, token, Interest::READABLE | Interest::WRITABLE).is_err() {
                continue;
            }
            let oldest_idle = self.clients.values().find(|client| !client.may_have_request()).map(Client::token);
            if let Some(oldest) = oldest_idle.filter(|_| self.clients.len() >= MAX_CLIENTS) {
                self.clients.remove(&oldest);
            }
            let mut client = Client::new(stream, token, peer.pid);
            if peer.uid != nix::unistd::geteuid().as_raw() {
                client.finish(&Reply::Refused("this relay belongs to another user".into()));
            }
            self.adopt(client);
        }
    }

    pub fn client(&mut self, token: Token) -> Option<&mut Client> {
        self.clients.get_mut(&token)
    }

    pub fn adopt(&mut self, client: Client) {
        self.clients.insert(client.token(), client);
    }

    /// Hands a connection over to another owner.
    pub fn release(&mut self, token: Token) -> Option<Client> {
        self.clients.remove(&token)
    }

    pub fn has_requests(&self) -> bool {
        self.clients.values().any(may_speak)
    }

    /// At most one per client.
    pub fn requests(&mut self) -> Vec<(Token, Request)> {
        let speakers = self.clients.values_mut().filter(|client| may_speak(client));
        speakers.filter_map(|client| Some((client.token(), client.request()?))).collect()
    }

    pub fn flush(&mut self) {
        self.clients.retain(|_, client| {
            client.flush();
            client.is_open() || client.unsent() > 0
        });
    }
}

/// One that has not taken its last answer waits.
fn may_speak(client: &Client) -> bool {
    client.may_have_request() && client.unsent() == 0
}
