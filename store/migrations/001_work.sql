-- A value that is not set is its type's zero, never NULL. Times are milliseconds since 1970.

CREATE TABLE settings (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) {{.Clustered}};

-- Agents and operators share one table, so that no name can belong to both.
CREATE TABLE actors (
    number       {{.Number}},
    id           TEXT NOT NULL,
    name         TEXT NOT NULL,
    role         TEXT NOT NULL,
    display_name TEXT NOT NULL,
    description  TEXT NOT NULL,
    secret_hash  TEXT NOT NULL,
    active       BOOLEAN NOT NULL,
    locked       BOOLEAN NOT NULL,
    removed      BOOLEAN NOT NULL,
    created_at   BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL DEFAULT 0
);

CREATE TABLE sessions (
    token_hash TEXT PRIMARY KEY,
    actor      BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
) {{.Clustered}};

CREATE TABLE projects (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    emoji      TEXT NOT NULL,
    color      TEXT NOT NULL,
    sort_order BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
) {{.Clustered}};

-- A task's id is its number, enciphered, so it needs neither a column nor an index.
CREATE TABLE tasks (
    number            {{.Number}},
    stage             INTEGER NOT NULL DEFAULT 0,
    done              BOOLEAN NOT NULL DEFAULT FALSE,
    priority          INTEGER NOT NULL DEFAULT 0,
    status            TEXT NOT NULL DEFAULT '',
    revision          BIGINT NOT NULL DEFAULT 0,
    created_at        BIGINT NOT NULL DEFAULT 0,
    updated_at        BIGINT NOT NULL DEFAULT 0,
    created_by        BIGINT NOT NULL DEFAULT 0,
    assigned_to       BIGINT NOT NULL DEFAULT 0,
    accountable       BIGINT NOT NULL DEFAULT 0,
    project           TEXT NOT NULL DEFAULT '',
    due_date          TEXT NOT NULL DEFAULT '',
    parent            BIGINT NOT NULL DEFAULT 0,
    root              BIGINT NOT NULL DEFAULT 0,
    depth             INTEGER NOT NULL DEFAULT 0,
    holder            BIGINT NOT NULL DEFAULT 0,
    generation        BIGINT NOT NULL DEFAULT 0,
    claimed_at        BIGINT NOT NULL DEFAULT 0,
    lease_expires_at  BIGINT NOT NULL DEFAULT 0,
    lease_seconds     INTEGER NOT NULL DEFAULT 0,
    active_at         BIGINT NOT NULL DEFAULT 0,
    state             TEXT NOT NULL DEFAULT '',
    state_detail      TEXT NOT NULL DEFAULT '',
    handoff_note      TEXT NOT NULL DEFAULT '',
    handoff_state     TEXT NOT NULL DEFAULT '',
    handoff_by        BIGINT NOT NULL DEFAULT 0,
    abandoned         BOOLEAN NOT NULL DEFAULT FALSE,
    reopen_count      INTEGER NOT NULL DEFAULT 0,
    failures          INTEGER NOT NULL DEFAULT 0,
    parked            BOOLEAN NOT NULL DEFAULT FALSE,
    blockers          INTEGER NOT NULL DEFAULT 0,
    has_dependents    BOOLEAN NOT NULL DEFAULT FALSE,
    child_reopened    BOOLEAN NOT NULL DEFAULT FALSE,
    decisions         INTEGER NOT NULL DEFAULT 0,
    pending_decisions INTEGER NOT NULL DEFAULT 0,
    completions       INTEGER NOT NULL DEFAULT 0,
    completed_at      BIGINT NOT NULL DEFAULT 0,
    completed_by      BIGINT NOT NULL DEFAULT 0,
    accepted_by       BIGINT NOT NULL DEFAULT 0,
    review            BOOLEAN NOT NULL DEFAULT FALSE,
    needs_evidence    BOOLEAN NOT NULL DEFAULT FALSE,
    source_ingress    TEXT NOT NULL DEFAULT '',
    source_recurrence TEXT NOT NULL DEFAULT '',
    conversation      BOOLEAN NOT NULL DEFAULT FALSE,
    deleted           BOOLEAN NOT NULL DEFAULT FALSE,
    context_version   BIGINT NOT NULL DEFAULT 0,
    labels            TEXT NOT NULL DEFAULT '',
    content           TEXT NOT NULL DEFAULT '',
    evidence          TEXT NOT NULL DEFAULT '',
    description       TEXT NOT NULL DEFAULT '',
    context           TEXT NOT NULL DEFAULT ''
);
CREATE INDEX tasks_queue ON tasks (stage, priority, number);
CREATE INDEX tasks_updated ON tasks (updated_at, number);
-- done comes first, so that all agents' unfinished tasks share a few pages, which a batch then writes once.
CREATE INDEX tasks_creator ON tasks (done, created_by, priority, number);
CREATE INDEX tasks_holder ON tasks (done, holder, priority, number) WHERE holder <> 0;
CREATE INDEX tasks_assignee ON tasks (assigned_to, stage, priority, number) WHERE assigned_to <> 0;
CREATE INDEX tasks_project ON tasks (project, stage, priority, number) WHERE project <> '';
CREATE INDEX tasks_family ON tasks (root, parent, done) WHERE root <> 0;
CREATE INDEX tasks_due ON tasks (done, due_date) WHERE due_date <> '';
CREATE INDEX tasks_troubled ON tasks (priority, number) WHERE reopen_count > 0 AND NOT done;
CREATE INDEX tasks_tainted ON tasks (source_ingress) WHERE source_ingress <> '' AND lease_seconds <> 0;

-- Repeats each labelled task's place in the queue, so that a claim by label reads one row.
CREATE TABLE task_labels (
    label       TEXT NOT NULL,
    at_stage    INTEGER NOT NULL,
    at_priority INTEGER NOT NULL,
    task        BIGINT NOT NULL,
    PRIMARY KEY (label, at_stage, at_priority, task)
) {{.Clustered}};

{{if .SQLite}}
CREATE VIRTUAL TABLE task_search USING fts5 (text, content = '', contentless_delete = 1, tokenize = 'trigram', detail = none);
INSERT INTO task_search (task_search, rank) VALUES ('automerge', 8);
CREATE VIRTUAL TABLE task_search_terms USING fts5vocab (task_search, instance);
{{end}}

-- Running counts of tasks, so that figures do not read the tasks.
CREATE TABLE tallies (
    agent   BIGINT NOT NULL,
    period  BIGINT NOT NULL,
    stage   INTEGER NOT NULL,
    project TEXT NOT NULL,
    total   BIGINT NOT NULL,
    PRIMARY KEY (agent, period, stage, project)
) {{.Clustered}};

-- What the last few transactions have added to the tallies.
CREATE TABLE tally_changes (
    number  {{.Number}},
    changes {{.Bytes}} NOT NULL
);

CREATE TABLE dependencies (
    task      BIGINT NOT NULL,
    requires  BIGINT NOT NULL,
    by_person BOOLEAN NOT NULL,
    PRIMARY KEY (task, requires)
) {{.Clustered}};
CREATE INDEX dependencies_reversed ON dependencies (requires, task);

CREATE TABLE comments (
    number     {{.Serial}},
    id         TEXT NOT NULL,
    task       BIGINT NOT NULL,
    kind       TEXT NOT NULL,
    actor      BIGINT NOT NULL,
    author     TEXT NOT NULL,
    untrusted  BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    content    TEXT NOT NULL
);
CREATE INDEX comments_task ON comments (task, number);

CREATE TABLE links (
    number     {{.Serial}},
    id         TEXT NOT NULL,
    task       BIGINT NOT NULL,
    kind       TEXT NOT NULL,
    ref        TEXT NOT NULL,
    repo       TEXT NOT NULL,
    url        TEXT NOT NULL,
    actor      BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX links_task ON links (task, number);

CREATE TABLE decisions (
    number      {{.Serial}},
    id          TEXT NOT NULL UNIQUE,
    task        BIGINT NOT NULL,
    ordinal     INTEGER NOT NULL,
    round       INTEGER NOT NULL,
    status      TEXT NOT NULL,
    asked_by    BIGINT NOT NULL,
    answered_by BIGINT NOT NULL,
    untrusted   BOOLEAN NOT NULL,
    created_at  BIGINT NOT NULL,
    answered_at BIGINT NOT NULL,
    question    TEXT NOT NULL,
    options     TEXT NOT NULL,
    answer      TEXT NOT NULL
);
CREATE INDEX decisions_task ON decisions (task, number);
CREATE INDEX decisions_status ON decisions (status, number);
CREATE INDEX decisions_asker ON decisions (asked_by, number);

-- data_hash is set only once data has been erased; until then it is computed from data.
CREATE TABLE events (
    seq       {{.Number}},
    type      TEXT NOT NULL,
    at        BIGINT NOT NULL,
    actor     BIGINT NOT NULL,
    task      BIGINT NOT NULL,
    cause     TEXT NOT NULL,
    data      TEXT NOT NULL,
    hash      {{.Bytes}} NOT NULL,
    data_hash {{.Bytes}}
);
CREATE INDEX events_task ON events (task, seq);

CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    seq  BIGINT NOT NULL
) {{.Clustered}};

-- What a write with an idempotency key answered. The key comes first because clients' keys rise with time.
CREATE TABLE replies (
    key         TEXT NOT NULL,
    actor       BIGINT NOT NULL,
    operation   TEXT NOT NULL,
    fingerprint BIGINT NOT NULL,
    at          BIGINT NOT NULL,
    task        BIGINT NOT NULL,
    generation  BIGINT NOT NULL,
    body        TEXT NOT NULL,
    PRIMARY KEY (key, actor, operation)
) {{.Clustered}};
