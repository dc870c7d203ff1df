//! The clients against strict mocks, and against Bluesky's real server.

mod bluesky;
mod search;
