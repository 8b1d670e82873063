-- A link is spent once its decision is no longer pending, so nothing here records that.
CREATE TABLE answer_links (
    token_hash TEXT PRIMARY KEY,
    decision   TEXT NOT NULL,
    operator   BIGINT NOT NULL,
    channel    TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
) {{.Clustered}};

-- Outbound webhooks, whose kind is empty, and notification channels.
CREATE TABLE destinations (
    id            TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    name          TEXT NOT NULL,
    url           TEXT NOT NULL,
    secret        TEXT NOT NULL,
    owner         BIGINT NOT NULL,
    locked        BOOLEAN NOT NULL,
    events        TEXT NOT NULL,
    projects      TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    revision      BIGINT NOT NULL,
    active        BOOLEAN NOT NULL,
    sent_through  BIGINT NOT NULL,
    failures      INTEGER NOT NULL,
    failing_since BIGINT NOT NULL,
    retry_at      BIGINT NOT NULL,
    last_error    TEXT NOT NULL
) {{.Clustered}};

CREATE TABLE deliveries (
    number      {{.Serial}},
    id          TEXT NOT NULL,
    destination TEXT NOT NULL,
    event       TEXT NOT NULL,
    status_code INTEGER NOT NULL,
    created_at  BIGINT NOT NULL,
    error       TEXT NOT NULL,
    payload     TEXT NOT NULL
);
CREATE INDEX deliveries_destination ON deliveries (destination, number);

CREATE TABLE refusals (
    number     {{.Serial}},
    actor      BIGINT NOT NULL,
    operation  TEXT NOT NULL,
    unrecorded INTEGER NOT NULL,
    dismissed  BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL
);
CREATE INDEX refusals_open ON refusals (actor, number) WHERE NOT dismissed;
