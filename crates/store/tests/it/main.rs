//! The SQLite store: the conformance suite, and what only a real file and real processes can show.

mod file;
mod processes;

mod sqlite_store {
    pk_runtime::conformance_tests!(|lease_time| {
        let folder = tempfile::tempdir().unwrap();
        let store = pk_store::SqliteStore::open(folder.path().join("threads.db")).unwrap();
        (store.with_lease_time(lease_time).shared(), folder)
    });
}
