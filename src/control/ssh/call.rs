//! The caller's side of one job on a remote store.

use super::{Failure, OPENING_PATIENCE, PING_EVERY, Ssh};
use crate::error::{Error, Result};
use crate::store::Store;
use crate::sys::stdio::{Readiness, wait_for};
use scratchpad_proto::ssh::{Answer, FromStore, Job, ToStore};
use scratchpad_proto::{Decoder, Status};
use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::{Mutex, PoisonError, mpsc};

/// Runs a job to its end. `handle` gets each frame, and returns the answers to it.
pub fn run(store: &Store, job: Job, mut handle: impl FnMut(FromStore) -> Result<Vec<Answer>>) -> Result<u8, Failure> {
    let address = store.remote().ok_or_else(|| Error::plain("the store is on this machine"))?;
    let open = scratchpad_proto::encode(&ToStore::Open { path: address.path.clone(), job })
        .map_err(|cause| Error::plain(format!("{cause}; pass a long body on stdin")))?;
    let mut ssh = Ssh::start(store, address)?;
    // If ssh has failed already, the end of the stream says why.
    let _ = (&ssh.stream).write_all(&open);
    let (writer, (alive, ended)) = (Mutex::new(&ssh.stream), mpsc::channel::<()>());
    let opened = std::thread::scope(|scope| {
        let writer = &writer;
        // From a thread, since this one may sit in a prompt or behind a pager.
        scope.spawn(move || {
            while ended.recv_timeout(PING_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) {
                send(writer, &ToStore::Ping);
            }
        });
        let (_alive, mut decoder, mut buffer, mut opened) = (alive, Decoder::default(), vec![0; 64 * 1024], false);
        loop {
            if !opened && !wait_for([(ssh.stream.as_fd(), Some(Readiness::Read))], Some(OPENING_PATIENCE))[0] {
                return Err(ssh.silence());
            }
            let Ok(count @ 1..) = (&ssh.stream).read(&mut buffer) else { return Ok(opened) };
            decoder.push(&buffer[..count]);
            while let Some(frame) = decoder.pop().map_err(|fault| ssh.bad_frame(&fault))? {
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

fn send(writer: &Mutex<&UnixStream>, frame: &ToStore) {
    let mut stream = writer.lock().unwrap_or_else(PoisonError::into_inner);
    let _ = scratchpad_proto::encode(frame).map(|frame| stream.write_all(&frame));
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
