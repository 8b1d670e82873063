-- People's standing instructions.
CREATE TABLE notes (
    number     {{.Serial}},
    id         TEXT NOT NULL,
    project    TEXT NOT NULL,   -- empty for all
    agent      BIGINT NOT NULL, -- 0 for all
    author     BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    text       TEXT NOT NULL
);
CREATE INDEX notes_scope ON notes (project, agent);
