//! The one `inbox --listen` through which the agent's native channel is reached.

use super::Client;
use mio::Token;
use scratchpad_proto::{Listening, NativeWake, Reply};

#[derive(Default)]
pub struct Listener(Option<(Client, Listening)>);

impl Listener {
    /// A host starts one at every turn, and only the newest is sure to reach it. Returns the one before.
    pub fn replace(&mut self, next: Option<(Client, Listening)>) -> Option<Client> {
        let (mut client, _) = std::mem::replace(&mut self.0, next)?;
        client.finish(&Reply::Done);
        Some(client)
    }

    pub fn listening(&self) -> Option<Listening> {
        self.0.as_ref().map(|(_, listening)| *listening)
    }

    pub fn wake(&mut self, token: Token) {
        // A listener has nothing to say, so this finds only the end of its connection.
        self.0.take_if(|(client, _)| {
            client.token() == token && {
                client.wake();
                client.request().is_some() || !client.is_open()
            }
        });
    }

    /// `None` recalls the last one. Returns a listener that has now been used up.
    pub fn tell(&mut self, wake: Option<NativeWake>) -> Option<Client> {
        let (client, listening) = self.0.as_mut().filter(|(_, it)| wake.is_some() || *it == Listening::Always)?;
        client.queue(&Reply::Wake(wake));
        // At once, since a model request waits for it.
        client.flush();
        (*listening == Listening::Once).then(|| self.replace(None))?
    }

    pub fn flush(&mut self) {
        self.0.iter_mut().for_each(|(client, _)| client.flush());
    }
}
