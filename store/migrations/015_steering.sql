-- The person who has put a parked task on hold, or 0.
ALTER TABLE tasks ADD COLUMN parked_by BIGINT NOT NULL DEFAULT 0;

ALTER TABLE runs ADD COLUMN runner TEXT NOT NULL DEFAULT '';
-- The outcome that a person or a budget has given a run, which its runner may still be saving.
ALTER TABLE runs ADD COLUMN stopped_as TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN interrupts INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN doing TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN doing_since BIGINT NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN size TEXT NOT NULL DEFAULT '';
CREATE INDEX runs_running ON runs (task, generation) WHERE outcome = 'running';

CREATE TABLE restarts (
    task      BIGINT PRIMARY KEY,
    after_run INTEGER NOT NULL,
    pending   BOOLEAN NOT NULL
) {{.Clustered}};

CREATE TABLE runners (
    id         TEXT PRIMARY KEY,
    number     BIGINT NOT NULL,
    agent      BIGINT NOT NULL,
    machine    TEXT NOT NULL,
    folder     TEXT NOT NULL,
    harness    TEXT NOT NULL,
    jobs       INTEGER NOT NULL,
    paused     BOOLEAN NOT NULL,
    started_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
) {{.Clustered}};

-- What each run used in each quarter of an hour, so that it adds up to a day in any time zone.
CREATE TABLE spending (
    quarter       BIGINT NOT NULL,
    task          BIGINT NOT NULL,
    run           INTEGER NOT NULL,
    project       TEXT NOT NULL,
    root          BIGINT NOT NULL,
    agent         BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    microdollars  BIGINT NOT NULL,
    priced        BIGINT NOT NULL, -- 1 if the run has reported a price, or else 0
    PRIMARY KEY (quarter, task, run, project)
) {{.Clustered}};

-- All that a task and its descendants have used.
CREATE TABLE task_spending (
    task            BIGINT PRIMARY KEY,
    input_tokens    BIGINT NOT NULL,
    output_tokens   BIGINT NOT NULL,
    microdollars    BIGINT NOT NULL,
    unpriced_tokens BIGINT NOT NULL,
    priced          BIGINT NOT NULL
) {{.Clustered}};

-- A budget has either a task or a project.
CREATE TABLE budgets (
    task         BIGINT NOT NULL,
    project      TEXT NOT NULL,
    microdollars BIGINT NOT NULL,
    tokens       BIGINT NOT NULL,
    set_by       BIGINT NOT NULL,
    reached_at   BIGINT NOT NULL,
    PRIMARY KEY (task, project)
) {{.Clustered}};
CREATE INDEX budgets_reached ON budgets (reached_at) WHERE reached_at <> 0;
