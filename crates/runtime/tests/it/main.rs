//! The runtime's tests on the memory store, and those that need no store.

mod drawing;
mod format;
mod log_properties;

mod memory_store {
    use std::sync::Arc;

    use pk_runtime::{MemoryStore, SharedStore};

    pk_runtime::conformance_tests!(|lease_time| -> (SharedStore, ()) {
        (Arc::new(MemoryStore::with_lease_time(lease_time)), ())
    });
}

/// The expected messages are beside the programs. After a compiler upgrade, refresh them with
/// `TRYBUILD=overwrite`, and read them as a newcomer would.
#[test]
#[ignore = "checks a second build, and pins one compiler's wording; run by make test-real"]
fn g10_a_wrong_field_or_route_does_not_compile() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*.rs");
}
