CREATE INDEX runs_ended ON runs (outcome, ended_at);

-- A channel's daily report.
ALTER TABLE destinations ADD COLUMN report_minute INTEGER NOT NULL DEFAULT 0;
ALTER TABLE destinations ADD COLUMN report_due BIGINT NOT NULL DEFAULT 0;
ALTER TABLE destinations ADD COLUMN report_last BIGINT NOT NULL DEFAULT 0;
ALTER TABLE destinations ADD COLUMN report_covered BIGINT NOT NULL DEFAULT 0;
