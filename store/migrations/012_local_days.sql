-- Completions are tallied by the quarter of an hour, not by UTC's day, so that they add up to a day in any time zone.
-- Stage 7 is that of a finished task.
DELETE FROM tallies WHERE period BETWEEN 10000000 AND 99999999;

INSERT INTO tallies (agent, period, stage, project, total)
SELECT agent, period, 0, '', count(*)
FROM (
    SELECT number, 0 AS agent, 1000000000 + completed_at / 900000 AS period FROM tasks WHERE stage = 7
    UNION SELECT number, created_by, 1000000000 + completed_at / 900000 FROM tasks WHERE stage = 7
    UNION SELECT number, assigned_to, 1000000000 + completed_at / 900000 FROM tasks WHERE stage = 7
    UNION SELECT number, holder, 1000000000 + completed_at / 900000 FROM tasks WHERE stage = 7
) AS completions
GROUP BY agent, period;

-- A project is a person's to delete if a task of theirs is in it, also one that was moved there.
INSERT INTO settings (name, value)
SELECT DISTINCT 'pinned_project_' || tasks.project, 'true'
FROM tasks JOIN actors ON actors.number = tasks.created_by
WHERE actors.role = 'operator' AND tasks.project <> '' AND NOT tasks.deleted
ON CONFLICT (name) DO NOTHING;
