-- What is left of a write that had too much to do for one transaction.
CREATE TABLE follow_ups (
    kind    TEXT NOT NULL,
    subject TEXT NOT NULL,
    actor   BIGINT NOT NULL,
    reached BIGINT NOT NULL,
    PRIMARY KEY (kind, subject)
) {{.Clustered}};

-- The numbers of the tasks that an import is still writing, which no reader shows. It has at most one row.
CREATE TABLE staged_tasks (
    first_task {{.Number}},
    last_task  BIGINT NOT NULL,
    owner      TEXT NOT NULL,
    touched_at BIGINT NOT NULL
);

CREATE INDEX imports_task ON imports (task);

{{if .SQLite}}
-- FTS5 merges a fixed number of its pages at a time, inside some write, so smaller pages mean a shorter wait for the others.
INSERT INTO task_search (task_search, rank) VALUES ('pgsz', 950);
INSERT INTO fact_words (fact_words, rank) VALUES ('pgsz', 950);
INSERT INTO commit_words (commit_words, rank) VALUES ('pgsz', 950);
{{end}}
