-- Rules, ingress sources and recurrences begin with the same columns. The JSON columns hold ids, never names.

CREATE TABLE rules (
    number        {{.Number}},
    id            TEXT NOT NULL UNIQUE,
    name          TEXT NOT NULL,
    folded_name   TEXT NOT NULL,
    active        BOOLEAN NOT NULL,
    created_by    BIGINT NOT NULL,
    protected     BOOLEAN NOT NULL,
    created_at    BIGINT NOT NULL,
    updated_at    BIGINT NOT NULL,
    logic         TEXT NOT NULL,
    run_count     BIGINT NOT NULL,
    failure_count INTEGER NOT NULL,
    last_run_at   BIGINT NOT NULL
);

CREATE TABLE rule_runs (
    number     {{.Serial}},
    id         TEXT NOT NULL,
    rule       TEXT NOT NULL,
    event      TEXT NOT NULL,
    event_seq  BIGINT NOT NULL,
    origin_seq BIGINT NOT NULL,
    task       BIGINT NOT NULL,
    depth      INTEGER NOT NULL,
    status     TEXT NOT NULL,
    actions    TEXT NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX rule_runs_rule ON rule_runs (rule, number);

CREATE TABLE ingress_sources (
    number           {{.Number}},
    id               TEXT NOT NULL UNIQUE,
    name             TEXT NOT NULL,
    folded_name      TEXT NOT NULL,
    active           BOOLEAN NOT NULL,
    created_by       BIGINT NOT NULL,
    protected        BOOLEAN NOT NULL,
    created_at       BIGINT NOT NULL,
    updated_at       BIGINT NOT NULL,
    settings         TEXT NOT NULL,
    secret           TEXT NOT NULL,
    delivery_count   BIGINT NOT NULL,
    last_delivery_at BIGINT NOT NULL
);

-- capped marks the rows that anyone can cause, of which only the latest are kept.
CREATE TABLE ingress_deliveries (
    number      {{.Serial}},
    id          TEXT NOT NULL,
    source      TEXT NOT NULL,
    status      TEXT NOT NULL,
    detail      TEXT NOT NULL,
    task        BIGINT NOT NULL,
    body_sha256 TEXT NOT NULL,
    body_bytes  BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    capped      BOOLEAN NOT NULL
);
CREATE INDEX ingress_deliveries_source ON ingress_deliveries (source, number);
CREATE INDEX ingress_deliveries_capped ON ingress_deliveries (source, number) WHERE capped;

-- Hashes of what a source has made tasks from. They last as long as the source, because some senders sign no time.
CREATE TABLE ingress_keys (
    source TEXT NOT NULL,
    key    TEXT NOT NULL,
    task   BIGINT NOT NULL,
    PRIMARY KEY (source, key)
) {{.Clustered}};

CREATE TABLE recurrences (
    number          {{.Number}},
    id              TEXT NOT NULL UNIQUE,
    name            TEXT NOT NULL,
    folded_name     TEXT NOT NULL,
    active          BOOLEAN NOT NULL,
    created_by      BIGINT NOT NULL,
    protected       BOOLEAN NOT NULL,
    created_at      BIGINT NOT NULL,
    updated_at      BIGINT NOT NULL,
    task            TEXT NOT NULL,
    assigned_to     BIGINT NOT NULL,
    schedule        TEXT NOT NULL,
    start_at        BIGINT NOT NULL,
    skip_if_open    BOOLEAN NOT NULL,
    next_due_at     BIGINT NOT NULL,
    last_spawned_at BIGINT NOT NULL,
    source_ingress  TEXT NOT NULL
);
CREATE INDEX recurrences_due ON recurrences (next_due_at) WHERE active;
CREATE INDEX recurrences_creator ON recurrences (created_by);

-- Kept apart from tasks, so that no other task pays for an index.
CREATE TABLE recurrence_tasks (
    recurrence TEXT NOT NULL,
    task       BIGINT NOT NULL,
    PRIMARY KEY (recurrence, task)
) {{.Clustered}};
