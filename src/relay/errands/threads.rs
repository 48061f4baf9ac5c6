//! Each errand gets a thread that ends with it, so a relay at rest has one thread.

use crate::relay::sources::ERRANDS;
use mio::{Registry, Waker};
use std::io;
use std::sync::{Arc, mpsc};

/// `T` is what errands bring back.
pub struct Threads<T> {
    waker: Arc<Waker>,
    sender: mpsc::Sender<T>,
    results: mpsc::Receiver<T>,
    running: usize,
}

impl<T: Send + 'static> Threads<T> {
    pub fn new(registry: &Registry) -> io::Result<Self> {
        let (sender, results) = mpsc::channel();
        Ok(Self { waker: Arc::new(Waker::new(registry, ERRANDS)?), sender, results, running: 0 })
    }

    pub fn start(&mut self, errand: impl Fn() -> T + Send + Sync + 'static) {
        let (sender, waker) = (self.sender.clone(), self.waker.clone());
        let run = Arc::new(move || {
            let _ = (sender.send(errand()), waker.wake());
        });
        self.running += 1;
        let in_thread = run.clone();
        // Its result is waited for, so with no thread to be had it is better to block than to lose it.
        if std::thread::Builder::new().spawn(move || in_thread()).is_err() {
            run();
        }
    }

    pub fn next_result(&mut self) -> Option<T> {
        (self.running > 0).then(|| self.results.try_recv().ok())?.inspect(|_| self.running -= 1)
    }

    pub fn are_running(&self) -> bool {
        self.running > 0
    }
}
