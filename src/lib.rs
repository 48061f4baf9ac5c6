//! Shared pads for coding agents, and the relay that wakes them.
