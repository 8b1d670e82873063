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
WITH done AS (
    UPDATE tasks SET status = 'completed', completed_at = now(), lease_expires_at = NULL
    WHERE id = :claimed AND claimed_by = :client_id RETURNING id
), next AS (
    UPDATE tasks SET status = 'claimed', claimed_by = :client_id, lease_expires_at = now() + interval '300 seconds'
    WHERE id = (SELECT id FROM tasks WHERE status = 'open' ORDER BY priority DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING id, lease_expires_at
), recorded AS (
    INSERT INTO events (task_id, type, actor, data)
    SELECT id, 'task.completed', :client_id::int, '{}'::jsonb FROM done
    UNION ALL
    SELECT id, 'task.claimed', :client_id::int, jsonb_build_object('lease_expires_at', lease_expires_at) FROM next
)
SELECT id AS claimed FROM next \gset
