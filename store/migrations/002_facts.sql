-- Every value that a key of a task's context has had. The task's row repeats the values that are in_context.
CREATE TABLE facts (
    number            {{.Number}},
    id                TEXT NOT NULL,
    task              BIGINT NOT NULL,
    version           BIGINT NOT NULL,
    source            TEXT NOT NULL,
    author            BIGINT NOT NULL,
    untrusted         BOOLEAN NOT NULL,
    created_at        BIGINT NOT NULL,
    confirmed_at      BIGINT NOT NULL,
    displaced         BIGINT NOT NULL,
    in_context        BOOLEAN NOT NULL,
    superseded_by     TEXT NOT NULL,
    superseded_at     BIGINT NOT NULL,
    disputed_by       BIGINT NOT NULL,
    disputed_at       BIGINT NOT NULL,
    dispute_untrusted BOOLEAN NOT NULL,
    dispute_reason    TEXT NOT NULL,
    key               TEXT NOT NULL,
    value             TEXT NOT NULL
);
CREATE INDEX facts_history ON facts (task, number);
CREATE INDEX facts_key_history ON facts (key, task, number);
CREATE INDEX facts_current ON facts (task, in_context, key) WHERE in_context = TRUE;
CREATE INDEX facts_disputed ON facts (disputed_at) WHERE disputed_at <> 0;

{{.WordIndex "fact_words"}}
