-- Where a project's evidence is looked up. The empty project stands for the tasks that have none.
CREATE TABLE repositories (
    project       TEXT PRIMARY KEY,
    path          TEXT NOT NULL,
    github        TEXT NOT NULL,
    remotes       TEXT NOT NULL,
    git_dir       TEXT NOT NULL,
    object_format TEXT NOT NULL
) {{.Clustered}};

CREATE TABLE evidence_hosts (
    host TEXT PRIMARY KEY
) {{.Clustered}};

-- The checks that are still to be made.
CREATE TABLE evidence_checks (
    task       BIGINT PRIMARY KEY,
    completion INTEGER NOT NULL,
    request    INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    due_at     BIGINT NOT NULL
) {{.Clustered}};
CREATE INDEX evidence_checks_due ON evidence_checks (due_at, task);

-- The contradictions that no person has reviewed.
CREATE TABLE contradictions (
    task       BIGINT PRIMARY KEY,
    completion INTEGER NOT NULL,
    agent      BIGINT NOT NULL,
    found_at   BIGINT NOT NULL
) {{.Clustered}};
