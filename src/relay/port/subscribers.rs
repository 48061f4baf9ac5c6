//! Clients that hear of every event. One that stops reading misses some, and never slows the relay.

use super::Client;
use crate::control::unix_time_ms;
use mio::Token;
use scratchpad_proto::{Event, Reply, Status};

const MAX_SUBSCRIBERS: usize = 256;
/// A subscriber further behind than this is sent nothing until it has caught up.
const MAX_UNSENT: usize = 64 * 1024;

struct Subscriber {
    client: Client,
    /// It is owed `Event::Present`: it is new, or has missed events.
    is_behind: bool,
}

#[derive(Default)]
pub struct Subscribers(Vec<Subscriber>);

impl Subscribers {
    /// Gives the client back if there is no room for it.
    pub fn add(&mut self, mut client: Client) -> Option<Client> {
        if self.0.len() >= MAX_SUBSCRIBERS {
            client.finish(&Reply::Refused(format!("this relay has {MAX_SUBSCRIBERS} subscribers already")));
            return Some(client);
        }
        self.0.push(Subscriber { client, is_behind: true });
        None
    }

    pub fn wake(&mut self, token: Token) {
        for Subscriber { client, .. } in self.0.iter_mut().filter(|subscriber| subscriber.client.token() == token) {
            // A subscriber has nothing to say, so this finds only the end of its connection.
            client.wake();
            if client.request().is_some() {
                client.finish(&Reply::Refused("a subscriber sends nothing".into()));
            }
        }
    }

    pub fn tell(&mut self, event: Event, status: &Status) {
        let reply = std::cell::LazyCell::new(|| event_reply(event, status));
        for subscriber in &mut self.0 {
            subscriber.is_behind |= subscriber.client.unsent() > MAX_UNSENT;
            if !subscriber.is_behind {
                subscriber.client.queue(&reply);
            }
        }
    }

    /// `status` is the one last told.
    pub fn flush(&mut self, status: &Status) {
        self.0.retain_mut(|Subscriber { client, is_behind }| {
            client.flush();
            if *is_behind && client.unsent() == 0 {
                *is_behind = false;
                client.queue(&event_reply(Event::Present, status));
                client.flush();
            }
            client.is_open()
        });
    }
}

fn event_reply(event: Event, status: &Status) -> Reply {
    Reply::Event { ts_ms: unix_time_ms(), event, status: Box::new(status.clone()) }
}
