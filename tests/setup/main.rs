//! Black-box tests of host tables, `setup`, its hook, and what `exec` adds to a host's command line.

mod approvals;
mod files;
mod hook;
mod launch;
mod plugins;
#[path = "../support/mod.rs"]
mod support;
mod tables;
mod upgrades;

use support::Home;

/// Every file but the programs, relative to HOME and sorted.
fn files_in(home: &Home) -> Vec<String> {
    home.sh("find . -type f ! -path './bin/*' | cut -c3- | LC_ALL=C sort").ok().lines().map(str::to_owned).collect()
}
