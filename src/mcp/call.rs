//! One tool call: its arguments in, and out its result with whatever the agent's relay has to say.

use std::str::FromStr;
use std::sync::{Arc, mpsc};

use futures_util::future::BoxFuture;
use rmcp::RoleServer;
use rmcp::model::{self, CallToolResult, ContentBlock, JsonObject, ToolAnnotations};
use rmcp::service::RequestContext;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Server;
use crate::error::{Code, Error, Result};
use crate::ops::{Continuation, Identity, LocalRelay, Medium, Ops, Page, Reading, Remark};
use crate::pad::{Author, Section, TaskNo};
use crate::server::{blocking, reloaded};
use crate::store::Store;

/// A tool's arguments. The type's doc comment is the description that a model reads.
pub trait Tool: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const WRITES: bool = false;

    fn run(self, call: &Call) -> Result<impl Serialize>;
}

pub struct Entry {
    pub name: &'static str,
    pub describe: fn() -> model::Tool,
    pub run: fn(Call, JsonObject, RequestContext<RoleServer>) -> BoxFuture<'static, Result<Value>>,
}

pub const fn entry<T: Tool>() -> Entry {
    Entry {
        name: T::NAME,
        describe: || describe::<T>(T::NAME, T::WRITES),
        run: |call, given, _| Box::pin(blocking(move || to_json(arguments::<T>(given)?.run(&call)?))),
    }
}

/// The schema keeps to the keywords that every host accepts.
pub fn describe<T: JsonSchema>(name: &'static str, writes: bool) -> model::Tool {
    let mut schema = schemars::schema_for!(T).as_object().cloned().unwrap_or_default();
    let description = schema.get("description").and_then(Value::as_str).unwrap_or_default().replace('\n', " ");
    schema.retain(|key, _| !["$schema", "title", "description"].contains(&key.as_str()));
    let properties = schema.entry("properties").or_insert(json!({})).as_object_mut();
    for property in properties.into_iter().flat_map(|all| all.values_mut()).filter_map(Value::as_object_mut) {
        property.retain(|key, _| key != "format" && key != "default");
    }
    let hints = ToolAnnotations::new().read_only(!writes).destructive(false).open_world(false);
    model::Tool::new(name, description, schema).with_annotations(hints)
}

/// Models send null for an argument that they mean to leave out.
pub fn arguments<T: DeserializeOwned>(mut given: JsonObject) -> Result<T> {
    given.retain(|_, value| !value.is_null());
    serde_path_to_error::deserialize(Value::Object(given)).map_err(|fault| Code::InvalidInput.error(fault.to_string()))
}

pub fn to_json(result: impl Serialize) -> Result<Value> {
    serde_json::to_value(result).map_err(|cause| Error::plain(cause.to_string()))
}

/// An argument that is blank or zero counts as left out, as it does for the Go scratchpad.
pub fn given<T: Default + PartialEq>(value: T) -> Option<T> {
    (value != T::default()).then_some(value)
}

pub fn parsed<T: FromStr<Err = Error>>(text: &str) -> Result<Option<T>> {
    given(text.trim()).map(str::parse).transpose()
}

/// The schema asks for a number, but a model may pass a task as it is printed: `T2`.
pub fn task_number<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<TaskNo, D::Error> {
    let value: Value = serde::Deserialize::deserialize(deserializer)?;
    let number = crate::pad::task_number(&value.as_str().map_or(value.to_string(), str::to_owned));
    number.ok_or_else(|| serde::de::Error::custom(format!("{value} is not a task's number")))
}

/// The name to write under.
pub fn author(who: &Identity) -> Result<Author> {
    who.name().ok_or_else(|| Code::InvalidInput.error("say who you are: pass `author`"))
}

/// Sections as part of a tool's result. Hosts cut those no sooner than they cut a command's output.
pub struct InResult;

impl Medium for InResult {
    fn size(&self, section: &Section) -> usize {
        // As text inside a content block, where the JSON is escaped once more.
        json!(json!(section).to_string()).to_string().len()
    }

    fn stops_at_limit(&self) -> bool {
        true
    }

    fn is_shared(&self) -> bool {
        false
    }
}

/// The page as a tool's result, with its sections marked as shown.
pub fn deliver(reading: &Reading, page: &Page<impl Serialize>) -> Result<Value> {
    // Bodies are loaded as they are serialized, and only those that were count as shown.
    let mut result = to_json(&page.result)?;
    if let Some(reader) = &page.reader {
        result["reader"] = to_json(reader)?;
    }
    if let Some(Continuation { pad, from, filters }) = &page.continuation {
        let mut arguments = to_json(filters)?;
        (arguments["ref"], arguments["from"]) = (json!(pad), json!(from.to_string()));
        result["continue"] = json!({ "tool": "pad_read", "arguments": arguments });
    }
    reading.finish(page);
    Ok(result)
}

#[derive(Clone)]
pub struct Call {
    /// With the config as it was when the call came in.
    pub store: Store,
    pub ops: Arc<Ops>,
    pub(super) server: Server,
}

impl Call {
    fn new(server: &Server, remarks: mpsc::Sender<String>) -> Result<Self> {
        let store = reloaded(&server.store)?;
        let relay = server.relay.clone().map(|relay| LocalRelay::boxed(relay, &store));
        let collect = move |(Remark::Note(text) | Remark::Warning(text))| drop(remarks.send(text));
        Ok(Call { ops: Arc::new(Ops::new(store.clone(), relay, collect)), store, server: server.clone() })
    }

    /// A busy agent hears of new sections through each call that it makes.
    async fn due(&self) -> Vec<Value> {
        let ops = self.ops.clone();
        let due = if self.server.relay.is_some() { blocking(move || Ok(ops.news())).await.ok() } else { None };
        due.into_iter().flatten().map(|(pad, since)| json!({ "ref": pad, "since": since })).collect()
    }
}

pub(super) async fn answer(
    server: &Server,
    tool: &Entry,
    arguments: JsonObject,
    context: RequestContext<RoleServer>,
) -> CallToolResult {
    let refusal = |error: Error| CallToolResult::error(vec![ContentBlock::text(error.to_string())]);
    let (sender, remarks) = mpsc::channel();
    let call = match Call::new(server, sender) {
        Ok(call) => call,
        Err(error) => return refusal(error),
    };
    let outcome = (tool.run)(call.clone(), arguments, context).await;
    let due = given(call.due().await);
    match outcome {
        // Inside the result, since some hosts show the model only its structured form.
        Ok(mut result) => {
            for warning in remarks.try_iter() {
                let earlier = result["warnings"].as_array().cloned().unwrap_or_default();
                result["warnings"] = earlier.into_iter().chain([json!(warning)]).collect();
            }
            if let Some(due) = due {
                result["due"] = due.into();
            }
            CallToolResult::structured(result)
        }
        Err(error) => {
            let mut result = refusal(error);
            result.content.extend(due.map(|due| ContentBlock::text(json!({ "due": due }).to_string())));
            result
        }
    }
}
