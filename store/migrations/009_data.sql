-- The tasks that came from another tracker, so that a second import adds nothing.
CREATE TABLE imports (
    source TEXT NOT NULL,
    ref    TEXT NOT NULL,
    task   BIGINT NOT NULL,
    PRIMARY KEY (source, ref)
) {{.Clustered}};

{{if not .SQLite}}
-- Counts write transactions, which tells a daemon whether another has written since it did.
CREATE SEQUENCE write_turns;

-- The trigrams are kept apart from the tasks, each of whose changes would otherwise index its text again.
CREATE EXTENSION IF NOT EXISTS pg_trgm;
CREATE TABLE task_search (
    rowid BIGINT PRIMARY KEY,
    text  TEXT NOT NULL
);
DO $$ BEGIN
    EXECUTE format('CREATE INDEX task_search_trigrams ON task_search USING gin (text %s.gin_trgm_ops)',
        (SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'pg_trgm'));
END $$;

-- A claim steps over the old rows at the head of the queue until they are vacuumed, so that must not wait for a share
-- of the table to change.
ALTER TABLE tasks SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_index_cleanup = on);
ALTER TABLE task_labels SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000, vacuum_index_cleanup = on);
{{end}}
