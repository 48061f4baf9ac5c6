//! The caller's side of one job on a remote store.

use super::{Failure, OPENING_PATIENCE, PING_EVERY, Ssh};
use crate::control::Frames;
use crate::error::{Error, Result};
use crate::store::Store;
use scratchpad_proto::Status;
use scratchpad_proto::ssh::{Answer, FromStore, Job, ToStore};
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError, mpsc};

/// Runs a job to its end. `handle` gets each frame, and returns the answers to it.
pub fn run(store: &Store, job: Job, mut handle: impl FnMut(FromStore) -> Result<Vec<Answer>>) -> Result<u8, Failure> {
    let address = store.remote().ok_or_else(|| Error::plain("the store is on this machine"))?;
    let mut ssh = Ssh::start(store, address)?;
    let (mut reader, mut writer) = (ssh.frames()?, ssh.frames()?);
    let open = ToStore::Open { path: address.path.clone(), job };
    writer.queue(&open).map_err(|cause| Error::plain(format!("{cause}; pass a long body on stdin")))?;
    // If ssh has failed already, the end of the stream says why.
    let _ = writer.flush();
    let (writer, (alive, ended)) = (Mutex::new(writer), mpsc::channel::<()>());
    let opened = std::thread::scope(|scope| {
        let writer = &writer;
        // From a thread, since this one may sit in a prompt or behind a pager.
        scope.spawn(move || {
            while ended.recv_timeout(PING_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                send(writer, &ToStore::Ping);
            }
        });
        let (_alive, mut opened) = (alive, false);
        loop {
            if !opened && !reader.wait(OPENING_PATIENCE) {
                return Err(ssh.silence());
            } else if reader.fill().is_err() {
                return Ok(opened);
            }
            while let Some(frame) = reader.pop().map_err(|fault| ssh.bad_frame(&fault))? {
                if let FromStore::Refused(why) = frame {
                    return Err(Failure::from(Error::plain(format!("{}: {why}", address.host))));
                }
                opened = true;
                handle(frame)?.into_iter().for_each(|answer| send(writer, &ToStore::Answer(answer)));
            }
        }
    })?;
    ssh.exit_code(opened)
}

fn send(writer: &Mutex<Frames<UnixStream>>, frame: &ToStore) {
    let _ = writer.lock().unwrap_or_else(PoisonError::into_inner).send(frame);
}

/// The relays that the remote store knows of, each with its machine.
pub fn relays(store: &Store) -> Result<Vec<Status>> {
    let mut relays = Vec::new();
    let collect = |frame| {
        if let FromStore::Relay(status) = frame {
            relays.push(*status);
        }
        Ok(Vec::new())
    };
    run(store, Job::Relays, collect).map_err(|failure| failure.error)?;
    Ok(relays)
}
