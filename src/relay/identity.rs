//! Who a process that talks to the relay is. These look at other processes, so they are errands.

use crate::control::RELAY_VARIABLE;
use crate::sys::peer;

/// Looks at the ancestors too, since a command can unset its own variable.
pub fn is_inside_an_agent(pid: i32) -> bool {
    let is_address =
        |entry: &String| entry.split_once('=').is_some_and(|(name, value)| name == RELAY_VARIABLE && !value.is_empty());
    peer::lineage(pid).filter_map(peer::environment).any(|entries| entries.iter().any(is_address))
}
