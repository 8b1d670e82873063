-- A batch of cycles: one statement creates :size tasks, and then each statement completes one task and claims the next.
-- The bench repeats the second statement :size times. Each is durable before its reply.
\set n random(1, 1000000)
WITH t AS (
    INSERT INTO tasks (content)
    SELECT 'Fix the flaky checkout test in module ' || (:n + i) FROM generate_series(1, :size) AS i RETURNING id, content
)
INSERT INTO events (task_id, type, actor, data)
SELECT id, 'task.created', :client_id, jsonb_build_object('content', content) FROM t;

-- repeat
SELECT complete_and_claim(:claimed, :client_id) AS claimed \gset
