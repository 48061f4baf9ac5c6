//! How many files this process may have open.

use nix::sys::resource::{Resource, getrlimit, setrlimit};

/// The most that macOS grants.
const MOST_OPEN_FILES: u64 = 10_240;

/// The soft limit can be as low as 256. Programs that we start inherit the new one.
pub fn raise_open_files() {
    let _ = getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(soft, hard)| setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(MOST_OPEN_FILES)), hard));
}

/// How many connections may be open at once, leaving room for files and for a watcher's descriptors.
pub fn room_for_connections() -> usize {
    getrlimit(Resource::RLIMIT_NOFILE).map_or(1, |(soft, _)| (soft.min(MOST_OPEN_FILES) as usize / 3).max(1))
}
