//! On the store's machine: follows pads for a relay elsewhere, and keeps that relay's files in the store.

use super::feed::{Follower, post_notice};
use super::publisher::Presence;
use crate::control::ssh::far_end::{self, Incoming};
use crate::error::{Error, Result};
use crate::pad::Selectors;
use crate::store::Store;
use crate::sys::stdio::{Readiness, wait_for};
use crate::sys::watch::Watcher;
use scratchpad_proto::ssh::{FromStore, ToStore};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

/// Ends with the link, and the relay then no longer counts as listening.
pub fn run(store: Store, selectors: Selectors, mut incoming: Incoming) -> Result<()> {
    let broken = |cause| Error::io("the link broke off", cause);
    let (mut watcher, mut follower, mut presence) =
        (Watcher::new(), Follower::new(store.clone(), selectors), None::<Presence>);
    far_end::send(&FromStore::Opened).map_err(broken)?;
    loop {
        while let Some(frame) = incoming.next_within(Duration::ZERO).map_err(broken)? {
            match frame {
                ToStore::Follow { pad, members } => {
                    follower.follow(pad.parse()?, &members, &mut watcher, Instant::now())
                }
                ToStore::Forget { pad } => follower.forget(&pad.parse()?),
                ToStore::Status(mut status) => {
                    status.machine.get_or_insert_default();
                    match &presence {
                        Some(presence) => presence.publish(&status).map_err(broken)?,
                        None => presence = Some(Presence::create(&store, &status)?.0),
                    }
                }
                ToStore::Notice(notice) => {
                    let problem = post_notice(&store, &notice)
                        .err()
                        .map(|error| format!("a task's opener was not told: {error}"));
                    far_end::send(&FromStore::Posted(problem)).map_err(broken)?;
                }
                _ => {}
            }
        }
        follower.changed(&watcher.drain(), &mut watcher, Instant::now());
        follower
            .scan(Instant::now())
            .into_iter()
            .try_for_each(|scan| far_end::send(&FromStore::Scan(scan)))
            .map_err(broken)?;

        let deadlines =
            [follower.deadline(), watcher.polling().map(|every| Instant::now() + every), Some(incoming.gives_up_at())];
        let timeout =
            deadlines.into_iter().flatten().min().map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let stdin = std::io::stdin();
        let files = watcher.fd().unwrap_or(stdin.as_fd());
        wait_for([(stdin.as_fd(), Some(Readiness::Read)), (files, Some(Readiness::Read))], timeout);
    }
}
