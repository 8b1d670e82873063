-- The owners of done tasks move from these indexes to tables that are filled a block at a time.
DROP INDEX tasks_creator;
DROP INDEX tasks_holder;
CREATE INDEX tasks_creator ON tasks (created_by, priority, number) WHERE done = FALSE;
CREATE INDEX tasks_holder ON tasks (holder, priority, number) WHERE done = FALSE AND holder <> 0;

-- Who created each done task and, where held is set, who held it last.
CREATE TABLE done_owners (
    agent       BIGINT NOT NULL,
    held        BOOLEAN NOT NULL,
    at_priority INTEGER NOT NULL,
    task        BIGINT NOT NULL,
    PRIMARY KEY (agent, held, at_priority, task)
) {{.Clustered}};

CREATE TABLE done_owners_waiting (
    task        {{.Number}},
    creator     BIGINT NOT NULL,
    last_holder BIGINT NOT NULL,
    at_priority INTEGER NOT NULL
);

INSERT INTO done_owners (agent, held, at_priority, task)
SELECT created_by, FALSE, priority, number FROM tasks WHERE done
UNION ALL
SELECT holder, TRUE, priority, number FROM tasks WHERE done AND holder <> 0;
