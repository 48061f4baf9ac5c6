//! What the MCP server and the page share: the runtime, the loopback guard and one watcher of the store.
#![forbid(unsafe_code)]

pub mod guard;
pub mod hub;

use std::net::Ipv4Addr;

use axum::Router;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};

use crate::error::{Error, Result};
use crate::store::{Config, Store};

/// Store operations running at once. A waiting client is not one of them.
const WORKERS: usize = 32;

/// Runs a server until it ends or the process is told to.
pub fn run(server: impl Future<Output = Result<()>>) -> Result<()> {
    // Each waiting client takes two descriptors.
    crate::sys::limits::raise_open_files();
    let failed = |cause| Error::io("cannot start the server", cause);
    let runtime = tokio::runtime::Builder::new_current_thread().max_blocking_threads(WORKERS).enable_all().build();
    let runtime = runtime.map_err(failed)?;
    let outcome = runtime.block_on(async {
        let mut interrupt = signal(SignalKind::interrupt()).map_err(failed)?;
        let mut terminate = signal(SignalKind::terminate()).map_err(failed)?;
        tokio::select! {
            outcome = server => outcome,
            _ = interrupt.recv() => Ok(()),
            _ = terminate.recv() => Ok(()),
        }
    });
    // A post in progress gets time to finish. A read of stdin never would.
    runtime.shutdown_timeout(std::time::Duration::from_millis(250));
    outcome
}

/// Runs a store operation, which may block on a lock or a disk, off the runtime's thread.
pub async fn blocking<T: Send + 'static>(operation: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(operation)
        .await
        .map_err(|cause| Error::plain(format!("the request failed: {cause}")))?
}

/// The same store with its config as it is now.
pub fn reloaded(store: &Store) -> Result<Store> {
    Store::open(Some(store.root()))
}

/// Room for the largest post, however it is escaped: JSON spends up to six bytes on one.
pub fn request_limit(config: &Config) -> usize {
    let post = config.limits.max_title_bytes.saturating_add(config.limits.max_content_bytes);
    post.saturating_mul(8).max(1 << 20).try_into().unwrap_or(usize::MAX)
}

/// A listener on 127.0.0.1, the only address that either server binds.
pub struct Loopback {
    listener: TcpListener,
    pub port: u16,
}

impl Loopback {
    /// Port 0 takes any free one. `flag` is the option that chooses another.
    pub async fn bind(port: u16, flag: &str) -> Result<Self> {
        let failed = |cause| {
            Error::io(format_args!("cannot listen on 127.0.0.1:{port}"), cause)
                .with_advice(format_args!("Stop what listens there, or choose another port with {flag}."))
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(failed)?;
        Ok(Loopback { port: listener.local_addr().map_err(failed)?.port(), listener })
    }

    pub async fn serve(self, routes: Router) -> Result<()> {
        // Events are small writes, which Nagle's algorithm would hold back.
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        axum::serve(listener, routes).await.map_err(|cause| Error::io("the server stopped", cause))
    }
}
