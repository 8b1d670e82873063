-- The task that stands for each of an agent's conversations.
CREATE TABLE conversations (
    agent BIGINT NOT NULL,
    key   TEXT NOT NULL,
    task  BIGINT NOT NULL,
    PRIMARY KEY (agent, key)
) {{.Clustered}};
