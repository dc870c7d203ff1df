//! A personal data server with one account.

use jiff::Timestamp;
use regex::Regex;
use serde_json::json;

use super::server::{Answer, Call};
use super::{HANDLE, PASSWORD, World};
use crate::bluesky::Post;

const DID: &str = "did:plc:mock";
const TOKEN: &str = "mock-access-token";
const POSTS: &str = "app.bsky.feed.post";

fn error(status: u16, name: &str, message: &str) -> Answer {
    (status, json!({ "error": name, "message": message }).to_string())
}

pub(super) fn log_in(call: &Call) -> Answer {
    if call.body["identifier"] != HANDLE || call.body["password"] != PASSWORD {
        return error(401, "AuthenticationRequired", "Invalid identifier or password");
    }
    let session = json!({ "did": DID, "handle": HANDLE, "accessJwt": TOKEN, "refreshJwt": "none" });
    (200, session.to_string())
}

pub(super) fn create(world: &mut World, call: &Call) -> Answer {
    if call.bearer.as_deref() != Some(TOKEN) || call.body["repo"] != DID {
        return error(401, "AuthenticationRequired", "Authentication Required");
    }
    let (key, record) = (call.body["rkey"].as_str().unwrap_or_default(), &call.body["record"]);
    let fits = |text: &str| Post::length_of(text) <= 300 && text.len() <= 3000;
    let is_valid = Regex::new("^[2-7a-j][2-7a-z]{12}$").is_ok_and(|tid| tid.is_match(key))
        && call.body["collection"] == POSTS
        && record["$type"] == POSTS
        && record["text"].as_str().is_some_and(fits)
        && record["createdAt"].as_str().is_some_and(|time| time.parse::<Timestamp>().is_ok());
    if !is_valid {
        return error(400, "InvalidRequest", "Invalid app.bsky.feed.post record");
    }
    if world.posts.contains_key(key) {
        return error(500, "InternalServerError", "Internal Server Error");
    }
    world.posts.insert(key.to_owned(), record.clone());
    (200, json!({ "uri": format!("at://{DID}/{POSTS}/{key}"), "cid": "mock" }).to_string())
}

pub(super) fn get(world: &World, call: &Call) -> Answer {
    match call.query.get("rkey").and_then(|key| world.posts.get(key)) {
        Some(record) => (200, json!({ "value": record }).to_string()),
        None => error(400, "RecordNotFound", "Could not locate record"),
    }
}
