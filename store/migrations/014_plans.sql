ALTER TABLE tasks ADD COLUMN draft BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE tasks ADD COLUMN is_plan BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE tasks ADD COLUMN approved_by BIGINT NOT NULL DEFAULT 0;

-- The drafts that wait for a person, without their parts.
CREATE INDEX tasks_proposed ON tasks (number) WHERE draft AND parent = 0 AND NOT deleted;
