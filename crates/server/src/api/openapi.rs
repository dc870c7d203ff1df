//! The API's description. Its schemas come from the types that the handlers use.

use pk_runtime::Status;
use pk_runtime::StoredFile;
use pk_runtime::store::{AskInfo, ThreadInfo};
use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::{Page, Patience, Refusal, Search, WorkflowInfo, asks, events, files, threads, uploads};
use crate::app::App;

pub(super) fn document(app: &App) -> Value {
    let settings = SchemaSettings::draft2020_12()
        .with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut api = Api { schemas: settings.into_generator(), paths: json!({}) };
    let (thread, new_thread) = (thread_schema(&mut api.schemas), new_thread_schema(app));

    api.add("get /api/workflows", "listWorkflows", "List the workflows, with the input of each")
        .gives::<Vec<WorkflowInfo>>(200);
    api.add("post /api/files", "uploadFile", "Store a file of up to 100 MB, for a thread's input")
        .query::<uploads::Upload>()
        .takes("application/octet-stream", json!({ "type": "string", "format": "binary" }))
        .gives::<StoredFile>(201);
    api.add(
        "get /api/files/check",
        "checkUpload",
        "Refuse as an upload would, with nothing sent",
    )
    .query::<uploads::Upload>()
    .query::<uploads::Size>()
    .described["responses"]["204"] = json!({ "description": "It would be taken" });
    api.add("get /api/files/{sha256}", "downloadFile", "Download a file that a thread refers to")
        .query::<files::Named>()
        .responds(200, "*/*", &json!({}));
    api.add("get /api/threads", "listThreads", "List threads, newest first")
        .query::<threads::Listing>()
        .gives::<Page<ThreadInfo>>(200);
    api.add(
        "post /api/threads",
        "startThread",
        "Start a thread; 200 gives one from before instead",
    )
    .query::<Patience>()
    .header("Idempotency-Key", "Any text of yours. A repeat gives the first request's thread.")
    .takes(JSON, new_thread)
    .responds(201, JSON, &thread)
    .responds(200, JSON, &thread);
    api.add("get /api/threads/{thread}", "getThread", "Show a thread as it stands")
        .responds(200, JSON, &thread);
    api.add("get /api/threads/{thread}/events", "followThread", "Follow a thread until it is over")
        .query::<events::Resumption>()
        .header("Last-Event-ID", "The id of the last event that you have.")
        .responds(200, "text/event-stream", &json!({}));
    api.add("get /api/threads/{thread}/export", "exportThread", "Download an approved model")
        .query::<files::Export>()
        .responds(200, "*/*", &json!({}));
    api.add("post /api/threads/{thread}/resume", "resumeThread", "Go on after a failure")
        .query::<Patience>()
        .responds(200, JSON, &thread);
    let fork = api.schemas.subschema_for::<threads::Fork>().to_value();
    api.add("post /api/threads/{thread}/fork", "forkThread", "Start a thread from a checkpoint")
        .query::<Patience>()
        .takes(JSON, fork)
        .responds(201, JSON, &thread);
    api.add("post /api/threads/{thread}/cancel", "cancelThread", "End a thread for good")
        .responds(200, JSON, &thread);
    api.add("get /api/asks", "listAsks", "List open questions, doubtful ones first")
        .query::<asks::Listing>()
        .gives::<Page<AskInfo>>(200);
    api.add("get /api/asks/{ask}", "getAsk", "Show a question, with the schema of its answer")
        .gives::<asks::Ask>(200);
    let answer = json!({
        "description": "What the question's `answer_schema` describes.",
        "examples": [{ "decision": "approve" }],
    });
    api.add("post /api/asks/{ask}/answer", "answerAsk", "Answer; 409 says who answered first")
        .query::<Patience>()
        .takes(JSON, answer)
        .responds(200, JSON, &thread);
    api.add("get /api/library", "searchLibrary", "Search approved models and finished analyses")
        .query::<Search>()
        .gives::<Vec<Map<String, Value>>>(200);

    json!({
        "openapi": "3.1.0",
        "info": { "title": "pk-agent", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": api.paths,
        "components": {
            "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } },
            "schemas": api.schemas.take_definitions(true),
        },
    })
}

const JSON: &str = "application/json";

fn thread_schema(schemas: &mut SchemaGenerator) -> Value {
    let thread = json!({
        "description": "Where a thread stands. Its workflow's own fields are beside these.",
        "type": "object",
        "required": ["thread", "workflow", "status", "ask", "error", "digest"],
        "properties": {
            "thread": { "type": "string" },
            "workflow": { "type": "string" },
            "status": schemas.subschema_for::<Status>(),
            "ask": { "type": ["string", "null"], "description": "Its first open question." },
            "error": { "type": ["string", "null"], "description": "Why it failed." },
            "digest": { "type": "string", "description": "The hash of its whole record." },
        },
    });
    schemas.definitions_mut().insert("Thread".into(), thread);
    json!({ "$ref": "#/components/schemas/Thread" })
}

/// One alternative for each workflow that can be started.
fn new_thread_schema(app: &App) -> Value {
    let alternatives = app.offers.iter().filter_map(|offer| {
        Some(json!({
            "type": "object",
            "required": ["workflow", "input"],
            "additionalProperties": false,
            "properties": { "workflow": { "const": offer.name }, "input": offer.input.as_ref()?.schema },
        }))
    });
    json!({ "oneOf": alternatives.collect::<Vec<_>>() })
}

struct Api {
    schemas: SchemaGenerator,
    paths: Value,
}

struct Operation<'a> {
    schemas: &'a mut SchemaGenerator,
    described: &'a mut Value,
}

impl Api {
    fn add(&mut self, route: &str, id: &str, summary: &str) -> Operation<'_> {
        let (method, path) = route.split_once(' ').expect("a method, then a path");
        let described = &mut self.paths[path][method];
        let refusal = json!({ JSON: { "schema": self.schemas.subschema_for::<Refusal>() } });
        *described = json!({
            "operationId": id,
            "summary": summary,
            "parameters": [],
            "responses": { "4XX": { "description": "Refused; nothing changed", "content": refusal } },
        });
        let mut operation = Operation { schemas: &mut self.schemas, described };
        for name in path.split('/').filter_map(|part| part.strip_prefix('{')?.strip_suffix('}')) {
            let digits = if name == "sha256" { 64 } else { 16 };
            let schema = json!({ "type": "string", "pattern": format!("^[0-9a-f]{{{digits}}}$") });
            operation.parameter("path", name, true, schema);
        }
        operation
    }
}

impl Operation<'_> {
    fn parameter(&mut self, place: &str, name: &str, required: bool, schema: Value) {
        let description = schema["description"].as_str().unwrap_or_default();
        let parameter = json!({
            "in": place, "name": name, "required": required, "description": description, "schema": schema,
        });
        self.described["parameters"].as_array_mut().expect("a list from the start").push(parameter);
    }

    fn query<Fields: JsonSchema>(mut self) -> Self {
        let schema = Fields::json_schema(self.schemas).to_value();
        for (name, field) in schema["properties"].as_object().into_iter().flatten() {
            let required =
                schema["required"].as_array().is_some_and(|all| all.contains(&json!(name)));
            self.parameter("query", name, required, field.clone());
        }
        self
    }

    fn header(mut self, name: &str, description: &str) -> Self {
        self.parameter(
            "header",
            name,
            false,
            json!({ "type": "string", "description": description }),
        );
        self
    }

    fn takes(self, media_type: &str, schema: Value) -> Self {
        self.described["requestBody"] =
            json!({ "required": true, "content": { media_type: { "schema": schema } } });
        self
    }

    fn gives<Body: JsonSchema>(self, status: u16) -> Self {
        let schema = self.schemas.subschema_for::<Body>().to_value();
        self.responds(status, JSON, &schema)
    }

    fn responds(self, status: u16, media_type: &str, schema: &Value) -> Self {
        let description = if status == 201 { "Created" } else { "Done" };
        self.described["responses"][status.to_string()] =
            json!({ "description": description, "content": { media_type: { "schema": schema } } });
        self
    }
}
