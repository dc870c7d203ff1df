CREATE SCHEMA pk_agent;

CREATE TABLE pk_agent.migrations (number integer PRIMARY KEY);

-- Times are microseconds since 1970, by the database's clock.
CREATE FUNCTION pk_agent.now() RETURNS bigint LANGUAGE sql STABLE
RETURN (extract(epoch FROM statement_timestamp()) * 1000000)::bigint;

CREATE TABLE pk_agent.threads (
    id            text COLLATE "C" PRIMARY KEY,
    number        bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
    workflow      text NOT NULL,
    title         text NOT NULL,
    -- The SHA-256 of the caller's key, which may be longer than an index allows.
    key           text COLLATE "C",
    is_key_unique boolean NOT NULL,
    starters      text[] NOT NULL,
    status        text NOT NULL,
    events        bigint NOT NULL,
    digest        text NOT NULL,
    updated       bigint NOT NULL,
    lease         bigint,
    lease_until   bigint NOT NULL,
    -- When the row was last written, which tells its versions apart. A count would not, since a
    -- crash or a restore can take one back.
    written       bigint NOT NULL
);
CREATE INDEX threads_by_key ON pk_agent.threads (key) WHERE key IS NOT NULL;
CREATE UNIQUE INDEX unique_keys ON pk_agent.threads (key) WHERE is_key_unique;
-- Waiting and finished threads, which are nearly all, are not in this one.
CREATE INDEX unsettled_threads ON pk_agent.threads (status, number)
WHERE status IN ('running', 'queued', 'interrupted', 'failed');

-- The body is text, since its digest covers its very bytes.
CREATE TABLE pk_agent.events (
    thread text COLLATE "C" NOT NULL,
    number bigint NOT NULL,
    at     bigint NOT NULL,
    digest bytea NOT NULL,
    body   text NOT NULL,
    PRIMARY KEY (thread, number)
);

CREATE TABLE pk_agent.asks (
    id     text COLLATE "C" PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY,
    thread text COLLATE "C" NOT NULL,
    kind   text NOT NULL,
    doubts integer NOT NULL,
    asked  bigint NOT NULL,
    open   boolean NOT NULL
);
CREATE INDEX inbox ON pk_agent.asks ((-doubts), asked, number) WHERE open;
CREATE INDEX open_asks_by_thread ON pk_agent.asks (thread) WHERE open;

CREATE TABLE pk_agent.memories (
    -- The SHA-256 of the shelf and the key.
    slot   text COLLATE "C" PRIMARY KEY,
    number bigint GENERATED ALWAYS AS IDENTITY,
    shelf  text NOT NULL,
    key    bytea NOT NULL,
    words  text NOT NULL,
    thread text COLLATE "C" NOT NULL,
    at     bigint NOT NULL
);
CREATE INDEX newest_memories ON pk_agent.memories (shelf, at, number);

CREATE TABLE pk_agent.files (
    digest bytea PRIMARY KEY,
    bytes  bytea NOT NULL
);

CREATE TABLE pk_agent.credentials (
    digest   bytea PRIMARY KEY,
    reviewer text NOT NULL,
    kind     text NOT NULL,
    issued   bigint NOT NULL
);

-- The rules that are in force. There is one: 'second_person'.
CREATE TABLE pk_agent.rules (name text PRIMARY KEY);

-- Any role that can connect may listen on any channel, so the name of this one is a secret.
CREATE TABLE pk_agent.progress_channel AS SELECT gen_random_uuid()::text AS name;

-- Adds a job for each of these threads. Its flag lets only workers with that workflow take it.
CREATE FUNCTION pk_agent.enqueue(ids text[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pk_agent_jobs.add_jobs(ARRAY(
        SELECT ROW('advance', json_build_object('thread', id), NULL, NULL, NULL, NULL, NULL,
                   ARRAY[workflow])::pk_agent_jobs.job_spec
        FROM pk_agent.threads WHERE id = ANY(ids) ORDER BY number));
END $$;

-- Stores a batch of commits and gives the time, unless something that they were judged on has
-- changed. It is one statement, so a process that freezes never holds a lock.
CREATE FUNCTION pk_agent.write(
    created pk_agent.threads[], changed pk_agent.threads[], new_events pk_agent.events[],
    new_asks pk_agent.asks[], new_memories pk_agent.memories[],
    answered text[], replaced text[], cancelled text[], due text[],
    second_person boolean, guessed_time bigint, is_provisional boolean
) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    now CONSTANT bigint := pk_agent.now();
    edited pk_agent.threads;
    entry pk_agent.memories;
    closed bigint;
BEGIN
    -- A time that the writer has only reckoned may be a little behind, and never ahead.
    IF now - guessed_time NOT BETWEEN 0 AND 100000 THEN
        RETURN NULL;
    END IF;

    FOREACH edited IN ARRAY changed LOOP
        UPDATE pk_agent.threads
        SET starters = edited.starters, status = edited.status, events = edited.events,
            digest = edited.digest, updated = edited.updated, lease = edited.lease,
            lease_until = edited.lease_until, written = now
        WHERE id = edited.id AND written = edited.written;
        IF NOT FOUND THEN
            RAISE serialization_failure;
        END IF;
    END LOOP;
    IF cardinality(created) > 0 THEN
        INSERT INTO pk_agent.threads (id, workflow, title, key, is_key_unique, starters, status,
                                      events, digest, updated, lease, lease_until, written)
        SELECT id, workflow, title, key, is_key_unique, starters, status,
               events, digest, updated, lease, lease_until, now
        FROM unnest(created);
    END IF;
    IF cardinality(new_events) > 0 THEN
        INSERT INTO pk_agent.events SELECT * FROM unnest(new_events);
    END IF;
    IF cardinality(new_asks) > 0 THEN
        INSERT INTO pk_agent.asks (id, thread, kind, doubts, asked, open)
        SELECT id, thread, kind, doubts, asked, open FROM unnest(new_asks);
    END IF;
    FOREACH entry IN ARRAY new_memories LOOP
        INSERT INTO pk_agent.memories AS earlier (slot, shelf, key, words, thread, at)
        VALUES (entry.slot, entry.shelf, entry.key, entry.words, entry.thread, entry.at)
        ON CONFLICT (slot) DO UPDATE
        SET number = DEFAULT, words = entry.words, thread = entry.thread, at = entry.at
        WHERE earlier.at <= entry.at;
    END LOOP;
    IF cardinality(answered) > 0 THEN
        UPDATE pk_agent.asks SET open = false
        WHERE id = ANY(answered) AND open
          AND second_person = EXISTS (SELECT FROM pk_agent.rules WHERE name = 'second_person');
        GET DIAGNOSTICS closed = ROW_COUNT;
        IF closed <> cardinality(answered) THEN
            RAISE serialization_failure;
        END IF;
    END IF;
    IF cardinality(replaced) > 0 THEN
        UPDATE pk_agent.asks SET open = false WHERE id = ANY(replaced);
    END IF;
    IF cardinality(cancelled) > 0 THEN
        UPDATE pk_agent.asks SET open = false WHERE open AND thread = ANY(cancelled);
    END IF;
    IF cardinality(due) > 0 THEN
        PERFORM pk_agent.enqueue(due);
    END IF;
    IF is_provisional THEN
        SET LOCAL synchronous_commit = off;
    END IF;
    RETURN now;
END $$;
