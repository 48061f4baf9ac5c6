//! The wake rules without a process: on recorded screens, and on a simulated clock.

mod boxes;
mod properties;
mod recorded;
mod schedule;
mod simulation;
mod supervision;
