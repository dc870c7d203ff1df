//! Nearly every test needs a real Postgres. `scripts/with-postgres.sh` starts one.

mod database;
mod dosing;
#[cfg(unix)]
mod faults;
mod format;
mod moving;
mod store;
mod workers;

mod real_postgres_conformance {
    use crate::database::Database;

    pk_runtime::conformance_tests!(
        #[ignore = "needs Postgres; run by make test-real"]
        await async |lease_time| {
            let database = Database::create().await.unwrap();
            (database.open().await.unwrap().with_lease_time(lease_time).shared(), database)
        }
    );
}
