//! Black-box tests of `setup`, its hook, and what `exec` adds to a host's command line.

mod files;
mod home;
mod hook;
mod launch;
