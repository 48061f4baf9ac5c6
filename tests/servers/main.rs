//! The two servers, through the binary. tests/clients drives them with the MCP SDK and a browser.
#![cfg(all(feature = "servers", target_os = "linux"))]

mod http;
mod mcp;
mod page;
mod rpc;
#[allow(dead_code, reason = "shared with the pad tests, which use all of it")]
#[path = "../pads/support.rs"]
mod support;
mod waiting;
