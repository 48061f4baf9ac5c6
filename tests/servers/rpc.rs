//! An MCP session over HTTP, by hand.

use serde_json::{Value, json};

use crate::http::{Headers, Response, Server};

pub fn message(id: Option<u32>, method: &str, params: Value) -> String {
    let mut message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
    message.as_object_mut().unwrap().retain(|_, value| !value.is_null());
    message.to_string()
}

pub fn initialize() -> String {
    let client = json!({"name": "test", "version": "0"});
    message(Some(0), "initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}))
}

pub fn call(id: u32, tool: &str, arguments: Value) -> String {
    message(Some(id), "tools/call", json!({"name": tool, "arguments": arguments}))
}

pub fn post(server: &Server, headers: Headers, body: &str) -> Response {
    let usual = [("Content-Type", "application/json"), ("Accept", "application/json, text/event-stream")];
    server.send("POST", "/mcp", &[&usual, headers].concat(), body)
}

pub fn result(mut response: Response) -> Value {
    serde_json::from_str::<Value>(&response.event()).unwrap()["result"].take()
}

pub struct Session<'a> {
    server: &'a Server,
    id: String,
}

impl<'a> Session<'a> {
    pub fn open(server: &'a Server) -> Self {
        let id = post(server, &[], &initialize()).header("mcp-session-id").unwrap().into();
        let session = Session { server, id };
        assert_eq!(session.send(&message(None, "notifications/initialized", json!({}))).status, 202);
        session
    }

    pub fn send(&self, body: &str) -> Response {
        post(self.server, &[("Mcp-Session-Id", &self.id)], body)
    }

    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> Value {
        let mut result = result(self.send(&call(1, tool, arguments)));
        assert_eq!(result["isError"], false, "{result}");
        result["structuredContent"].take()
    }

    #[track_caller]
    pub fn refusal(&self, tool: &str, arguments: Value) -> String {
        let result = result(self.send(&call(1, tool, arguments)));
        assert_eq!(result["isError"], true, "{result}");
        result["content"][0]["text"].as_str().unwrap().into()
    }
}
