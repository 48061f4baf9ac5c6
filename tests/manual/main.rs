//! The manual: its pages are current, its examples run, and completions work in real shells.

mod completions;
mod examples;
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use support::Home;

fn pages_in(root: &Path) -> BTreeMap<PathBuf, String> {
    let pages = glob::glob(&format!("{}/man?/*", root.display())).unwrap().flatten();
    pages.map(|page| (page.strip_prefix(root).unwrap().into(), std::fs::read_to_string(page).unwrap())).collect()
}

#[test]
#[cfg_attr(not(feature = "servers"), ignore = "the pages describe the default build")]
fn the_pages_in_the_repository_are_those_that_the_binary_writes() {
    let home = Home::new();
    home.sh("scratchpad man").ok();
    let (written, kept) =
        (pages_in(&home.path(".local/share/man")), pages_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("man")));
    let stale: Vec<_> =
        written.keys().chain(kept.keys()).filter(|page| written.get(*page) != kept.get(*page)).collect();
    assert!(stale.is_empty(), "empty man/ and run `cargo run -- man --into man`; stale: {stale:?}");
    for (page, roff) in written.iter().filter(|(page, _)| page.starts_with("man1")) {
        for section in ["EXAMPLES", "\"EXIT STATUS\"", "ENVIRONMENT", "FILES", "\"SEE ALSO\""] {
            assert!(roff.contains(&format!(".SH {section}\n")), "{page:?} lacks {section}");
        }
    }
}
