-- A memory or a commit keeps the project that it was written in, and says if that work failed or was sent back.
ALTER TABLE memories ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN setback TEXT NOT NULL DEFAULT '';
ALTER TABLE commits ADD COLUMN project TEXT NOT NULL DEFAULT '';
ALTER TABLE commits ADD COLUMN setback TEXT NOT NULL DEFAULT '';
UPDATE memories SET project = tasks.project FROM tasks WHERE tasks.number = memories.task AND tasks.project <> '';
UPDATE commits SET project = tasks.project FROM tasks WHERE tasks.number = commits.task AND tasks.project <> '';

-- A send-back is kept as a memory in its reviewer's words, beside what it was about.
ALTER TABLE memories ADD COLUMN reviewer BIGINT NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN about TEXT NOT NULL DEFAULT '';

-- An index in any daemon learns from revision that a memory was said again, replaced or forgotten. It counts those
-- changes within the agent.
ALTER TABLE memories ADD COLUMN replaced_by TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
DROP INDEX memories_forgotten;
CREATE INDEX memories_revised ON memories (agent, revision) WHERE revision > 0;

ALTER TABLE changes ADD COLUMN paths TEXT NOT NULL DEFAULT '[]';

-- What a task was shown at one moment: memories (log 1) or commits (log 2), as their numbers between commas, such as
-- ",4,17,". A row and an index entry for each would take several times the room.
CREATE TABLE reads (
    agent BIGINT NOT NULL,
    log   INTEGER NOT NULL,
    task  BIGINT NOT NULL,
    at    BIGINT NOT NULL,
    times INTEGER NOT NULL,
    items TEXT NOT NULL,
    PRIMARY KEY (agent, log, task, at, times)
) {{.Clustered}};

INSERT INTO reads (agent, log, task, at, times, items)
SELECT m.agent, 1, r.task, r.at, r.times, ',' || string_agg(CAST(r.item AS TEXT), ',' ORDER BY r.item) || ','
FROM memory_reads r JOIN memories m ON m.number = r.item
GROUP BY m.agent, r.task, r.at, r.times;

INSERT INTO reads (agent, log, task, at, times, items)
SELECT c.agent, 2, r.task, r.at, r.times, ',' || string_agg(CAST(r.item AS TEXT), ',' ORDER BY r.item) || ','
FROM commit_reads r JOIN commits c ON c.number = r.item
GROUP BY c.agent, r.task, r.at, r.times;

DROP TABLE memory_reads;
DROP TABLE commit_reads;
