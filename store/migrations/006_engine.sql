-- How far a task's workflow has come. round is the task's count of hand-ins when the workflow started.
CREATE TABLE workflow_runs (
    task        BIGINT PRIMARY KEY,
    round       INTEGER NOT NULL,
    workflow    TEXT NOT NULL,
    input       TEXT NOT NULL,
    checkpoints TEXT NOT NULL
);

-- A row counts only while its task is leased under its generation, so the end of a lease need not touch this table.
CREATE TABLE reservations (
    task       BIGINT NOT NULL,
    pattern    TEXT NOT NULL,
    generation BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (task, pattern)
) {{.Clustered}};
