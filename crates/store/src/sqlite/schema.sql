CREATE TABLE threads (
    number      INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    workflow    TEXT NOT NULL,
    title       TEXT NOT NULL,
    key         TEXT,
    status      TEXT NOT NULL,
    events      INTEGER NOT NULL,
    digest      BLOB NOT NULL,
    updated     INTEGER NOT NULL,
    lease       INTEGER,
    lease_until INTEGER NOT NULL
) STRICT;
CREATE INDEX threads_by_key ON threads (key) WHERE key IS NOT NULL;
-- Few threads stand so at any time, and a desk looks for them every few seconds.
CREATE INDEX unsettled_threads ON threads (status)
WHERE status IN ('running', 'queued', 'failed', 'interrupted');

-- The position is (thread's number << 32) + event's number, so events need no index.
CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    at       INTEGER NOT NULL,
    digest   BLOB NOT NULL,
    body     TEXT NOT NULL
) STRICT;

CREATE TABLE asks (
    number INTEGER PRIMARY KEY,
    id     TEXT NOT NULL UNIQUE,
    thread INTEGER NOT NULL,
    kind   TEXT NOT NULL,
    asked  INTEGER NOT NULL,
    open   INTEGER NOT NULL,
    doubts INTEGER NOT NULL,
    -- The order of the inbox as one number: more doubts first, and then the oldest.
    place  INTEGER GENERATED ALWAYS AS (number - (doubts << 40))
) STRICT;
CREATE INDEX open_asks ON asks (place) WHERE open;

CREATE TABLE starters (
    thread INTEGER NOT NULL,
    name   TEXT NOT NULL,
    PRIMARY KEY (thread, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE credentials (
    digest   BLOB PRIMARY KEY,
    reviewer TEXT NOT NULL,
    kind     TEXT NOT NULL,
    issued   INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The rules that are in force. There is one: 'second_person'.
CREATE TABLE rules (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE memories (
    number INTEGER PRIMARY KEY,
    shelf  TEXT NOT NULL,
    key    TEXT NOT NULL,
    words  TEXT NOT NULL,
    thread INTEGER NOT NULL,
    UNIQUE (shelf, key)
) STRICT;

CREATE TABLE files (
    digest BLOB PRIMARY KEY,
    bytes  BLOB NOT NULL
) STRICT;

CREATE VIEW history AS
SELECT id AS thread, position - (number << 32) AS event, datetime(at / 1000000, 'unixepoch') AS at, body
FROM threads JOIN events ON position BETWEEN number << 32 AND (number << 32) + 4294967295;
