-- A forgotten memory leaves an empty row. Its number is then never used again, and an index in any daemon learns of it
-- from forgotten, which counts the agent's forgettings.
CREATE TABLE memories (
    number      {{.Number}},
    id          TEXT NOT NULL UNIQUE,
    agent       BIGINT NOT NULL,
    task        BIGINT NOT NULL,
    untrusted   BOOLEAN NOT NULL,
    occurred_at BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    forgotten   BIGINT NOT NULL DEFAULT 0,
    checksum    BIGINT NOT NULL,
    kind        TEXT NOT NULL,
    text        TEXT NOT NULL
);
CREATE INDEX memories_agent ON memories (agent, number);
CREATE INDEX memories_task ON memories (task, number);
CREATE INDEX memories_repeats ON memories (agent, checksum);
CREATE INDEX memories_forgotten ON memories (agent, forgotten) WHERE forgotten > 0;

CREATE TABLE commits (
    number     {{.Number}},
    id         TEXT NOT NULL UNIQUE,
    agent      BIGINT NOT NULL,
    task       BIGINT NOT NULL,
    untrusted  BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    workflow   TEXT NOT NULL,
    checkpoint TEXT NOT NULL,
    notes      TEXT NOT NULL
);
CREATE INDEX commits_agent ON commits (agent, number);
CREATE INDEX commits_task ON commits (task, number);
CREATE INDEX commits_workflow ON commits (agent, workflow, number);

{{.WordIndex "commit_words"}}

CREATE TABLE memory_reads (
    item  BIGINT NOT NULL,
    at    BIGINT NOT NULL,
    task  BIGINT NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (item, at, task)
) {{.Clustered}};
CREATE INDEX memory_reads_task ON memory_reads (task, at);

CREATE TABLE commit_reads (
    item  BIGINT NOT NULL,
    at    BIGINT NOT NULL,
    task  BIGINT NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (item, at, task)
) {{.Clustered}};
