-- One attempt at a task: one command on one claim.
CREATE TABLE runs (
    task          BIGINT NOT NULL,
    number        INTEGER NOT NULL,
    generation    BIGINT NOT NULL,
    agent         BIGINT NOT NULL,
    harness       TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    detail        TEXT NOT NULL,
    summary       TEXT NOT NULL,
    conversation  TEXT NOT NULL,
    input_tokens  BIGINT NOT NULL, -- these three are -1 where the harness did not report them
    output_tokens BIGINT NOT NULL,
    microdollars  BIGINT NOT NULL,
    started_at    BIGINT NOT NULL,
    ended_at      BIGINT NOT NULL,
    log_pieces    INTEGER NOT NULL,
    log_bytes     BIGINT NOT NULL,
    uploads       INTEGER NOT NULL,
    hand_in       TEXT NOT NULL,
    PRIMARY KEY (task, number)
);

CREATE TABLE log_pieces (
    number     {{.Serial}},
    task       BIGINT NOT NULL,
    run        INTEGER NOT NULL,
    piece      INTEGER NOT NULL,
    start      BIGINT NOT NULL, -- how many bytes of the log come before it
    created_at BIGINT NOT NULL,
    data       {{.Bytes}} NOT NULL
);
CREATE UNIQUE INDEX log_pieces_order ON log_pieces (task, run, piece);

-- What a run left in git.
CREATE TABLE changes (
    task          BIGINT NOT NULL,
    run           INTEGER NOT NULL,
    completion    INTEGER NOT NULL, -- which of the task's hand-ins proposed it, or 0
    git_dir       TEXT NOT NULL,
    remotes       TEXT NOT NULL,
    branch        TEXT NOT NULL,
    base          TEXT NOT NULL,
    head          TEXT NOT NULL,
    commits       TEXT NOT NULL,
    files         INTEGER NOT NULL,
    added         INTEGER NOT NULL,
    removed       INTEGER NOT NULL,
    kept          TEXT NOT NULL,
    ignored       TEXT NOT NULL,
    diff_pieces   INTEGER NOT NULL,
    bundle_pieces INTEGER NOT NULL,
    too_large     BOOLEAN NOT NULL,
    context_pieces INTEGER NOT NULL,
    since_pieces  INTEGER NOT NULL,
    since_run     INTEGER NOT NULL,
    touches_checks TEXT NOT NULL,
    check_result  TEXT NOT NULL,
    forecast      TEXT NOT NULL,
    diff_digest   TEXT NOT NULL,
    credentials   TEXT NOT NULL,
    created_at    BIGINT NOT NULL,
    PRIMARY KEY (task, run)
);

CREATE TABLE diff_pieces (
    task  BIGINT NOT NULL,
    run   INTEGER NOT NULL,
    part  TEXT NOT NULL,
    piece INTEGER NOT NULL,
    data  {{.Bytes}} NOT NULL,
    PRIMARY KEY (task, run, part, piece)
);

CREATE TABLE bundle_pieces (
    task  BIGINT NOT NULL,
    run   INTEGER NOT NULL,
    part  TEXT NOT NULL,
    piece INTEGER NOT NULL,
    data  {{.Bytes}} NOT NULL,
    PRIMARY KEY (task, run, part, piece)
);

-- The agents whose latest runs failed for a reason that was not their tasks'.
CREATE TABLE outages (
    agent BIGINT PRIMARY KEY,
    task  BIGINT NOT NULL,
    cause TEXT NOT NULL,
    since BIGINT NOT NULL
) {{.Clustered}};

-- People's comments and answers that no model has had yet.
CREATE TABLE unheard (
    task BIGINT NOT NULL,
    id   TEXT NOT NULL,
    PRIMARY KEY (task, id)
) {{.Clustered}};

CREATE TABLE project_settings (
    project       TEXT PRIMARY KEY,
    git_dir       TEXT NOT NULL,
    remotes       TEXT NOT NULL,
    base          TEXT NOT NULL,
    setup_command TEXT NOT NULL,
    check_command TEXT NOT NULL,
    land          TEXT NOT NULL,
    squash        BOOLEAN NOT NULL,
    allow_read    TEXT NOT NULL,
    allow_write   TEXT NOT NULL,
    allow_env     TEXT NOT NULL,
    no_sandbox    BOOLEAN NOT NULL,
    runners       TEXT NOT NULL
) {{.Clustered}};

ALTER TABLE tasks ADD COLUMN landing TEXT NOT NULL DEFAULT '';
ALTER TABLE comments ADD COLUMN lines TEXT NOT NULL DEFAULT '';

-- An accepted change on its way to the base branch.
CREATE TABLE landings (
    task         BIGINT NOT NULL,
    run          INTEGER NOT NULL,
    project      TEXT NOT NULL,
    status       TEXT NOT NULL,
    pending      BOOLEAN NOT NULL,
    final        BOOLEAN NOT NULL, -- the base is about to move, so the acceptance cannot be taken back
    reason       TEXT NOT NULL,
    log          TEXT NOT NULL,
    git_commit   TEXT NOT NULL,
    pull_request TEXT NOT NULL,
    accepted_by  BIGINT NOT NULL,
    accepted_at  BIGINT NOT NULL,
    updated_at   BIGINT NOT NULL,
    PRIMARY KEY (task, run)
);
CREATE INDEX landings_pending ON landings (accepted_at, task) WHERE pending;
CREATE INDEX landings_commit ON landings (git_commit);
CREATE INDEX landings_updated ON landings (updated_at);

CREATE TABLE landing_leases (
    project    TEXT PRIMARY KEY,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
) {{.Clustered}};

-- The tasks that undo a landed change.
CREATE TABLE reverts (
    task       BIGINT PRIMARY KEY,
    undoes     BIGINT NOT NULL,
    git_commit TEXT NOT NULL
) {{.Clustered}};
