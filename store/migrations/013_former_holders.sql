-- The agents that held a task before another took it over.
CREATE TABLE former_holders (
    agent BIGINT NOT NULL,
    task  BIGINT NOT NULL,
    PRIMARY KEY (agent, task)
) {{.Clustered}};

INSERT INTO former_holders (agent, task)
SELECT DISTINCT events.actor, events.task
FROM tasks JOIN events ON events.task = tasks.number
WHERE tasks.generation > 1 AND events.type = 'task.claimed' AND events.actor <> tasks.holder;
