//! The control protocol of a scratchpad relay.
