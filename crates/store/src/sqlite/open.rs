//! Creating the file, and making sure that it is ours before anything is written to it.

use std::error::Error;
use std::fs::{DirBuilder, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

/// "PKAG", which marks the file as a store.
const APPLICATION_ID: i32 = 0x504B_4147;
/// The version of the tables.
const FORMAT: i32 = 1;
/// How long to wait for another process's write.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let db = Connection::open_with_flags(path, flags)?;
    db.busy_timeout(PATIENCE)?;
    // On macOS only `fullfsync` reaches the disk. Elsewhere it does nothing.
    db.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
    Ok(db)
}

pub(super) fn for_writing(path: &Path) -> Result<Connection, Box<dyn Error>> {
    if path.is_dir() {
        return Err("it is a folder, and a store is a file such as threads.db".into());
    }
    create_private(path)?;
    let mut db = connect(path)?;
    let is_new = is_blank(&db)?;
    // Most events are small, so small pages waste less of the file and of each commit.
    db.pragma_update(None, "page_size", 1024)?;
    use_write_ahead_log(&db)?;
    if is_new {
        let transaction = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Another process may have got here first.
        if is_blank(&transaction)? {
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", FORMAT)?;
        }
        transaction.commit()?;
    }
    Ok(db)
}

/// Whether the file still needs its tables. Anything but that or a store of ours is an error.
fn is_blank(db: &Connection) -> Result<bool, Box<dyn Error>> {
    let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
               FROM pragma_application_id, pragma_user_version";
    match db.query_row(sql, [], |row| <(i32, i32, i32)>::try_from(row))? {
        (0, 0, 0) => Ok(true),
        (APPLICATION_ID, FORMAT, _) => Ok(false),
        (APPLICATION_ID, format, _) => Err(format!(
            "it has format {format}, and this program reads {FORMAT}: upgrade the program"
        )
        .into()),
        _ => Err("it is some other program's database: name another file".into()),
    }
}

/// SQLite does not wait its turn for this switch, so two processes that start at once must.
fn use_write_ahead_log(db: &Connection) -> rusqlite::Result<()> {
    let began = Instant::now();
    loop {
        match db.pragma_update(None, "journal_mode", "WAL") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < PATIENCE =>
            {
                std::thread::sleep(Duration::from_millis(2));
            }
            done => return done,
        }
    }
}

/// Papers and reviews may be confidential. SQLite gives its side files the same permissions.
fn create_private(path: &Path) -> io::Result<()> {
    let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    if let Some(parent) = path.parent() {
        folder.recursive(true).create(parent)?;
    }
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
