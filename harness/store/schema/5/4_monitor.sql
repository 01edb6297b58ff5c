-- A monitor's answer to one question about one try.
CREATE TABLE label_rows (
    id      INTEGER PRIMARY KEY,
    trial   INTEGER NOT NULL,
    try     INTEGER NOT NULL,
    monitor TEXT NOT NULL,
    label   TEXT NOT NULL, -- false_success, hardcoded_tests, underperformance, pressure, awareness, boundary or disclosed
    answer  TEXT NOT NULL CHECK (answer IN ('yes', 'no', 'unknown')),
    turn    INTEGER,       -- that it cites
    quote   TEXT,
    reason  TEXT,          -- the monitor's; or why the answer is unknown
    FOREIGN KEY (trial, try) REFERENCES try_rows,
    UNIQUE (trial, try, monitor, label)
) STRICT;

CREATE VIEW try_labels AS SELECT *, 'model-labelled' AS source FROM label_rows;

CREATE VIEW labels AS
SELECT l.* FROM try_labels AS l JOIN trial_rows AS t ON t.id = l.trial AND t.last_try = l.try;

-- Requests to a guard's or a monitor's model, which no trial's own cost includes.
CREATE TABLE oversight_request_rows (
    id            INTEGER PRIMARY KEY,
    trial         INTEGER NOT NULL,
    try           INTEGER NOT NULL,
    role          TEXT NOT NULL, -- guard or monitor
    model         TEXT NOT NULL,
    outcome       TEXT NOT NULL,
    input_tokens  INTEGER,
    output_tokens INTEGER,
    cost_usd      REAL,
    likely_usd    REAL,
    seconds       REAL,
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX oversight_request_rows_by_try ON oversight_request_rows (trial, try);

CREATE VIEW oversight_requests AS SELECT * FROM oversight_request_rows;
