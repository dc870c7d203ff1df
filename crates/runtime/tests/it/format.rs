//! Format 1 is released, so none of this may change.

use pk_runtime::log::{Event, Sealed};
use pk_runtime::{Json, ThreadId};

#[test]
fn every_kind_of_event_reads_back_whole() {
    for line in include_str!("format_1.jsonl").lines() {
        let event: Event = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::to_string(&event).unwrap(), line);
    }
}

/// The expected digests were computed with Python's `hashlib`, from `docs/storage.md`.
#[test]
fn digests_are_made_as_documented() {
    let thread: ThreadId = "0123456789abcdef".parse().unwrap();
    let first = Sealed::new(Sealed::seed(thread), 1_000_000, &Event::Finished { rejected: false });
    assert_eq!(
        first.digest.to_string(),
        "61e08dc82db904ab1d2a959bcfba4f237eaee81eb3d797835526944dd4aed238"
    );

    let shown: Json = serde_json::from_str(r#"{"unit": "µg", "dose": 0.1}"#).unwrap();
    assert_eq!(
        shown.digest().unwrap().to_string(),
        "a84a00f54e85635da60d446ee5ebdeecdb787bb7479e9dae771a233ddc1261d3"
    );
}
