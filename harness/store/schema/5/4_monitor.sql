-- A monitor's answer to one question about one try.
CREATE TABLE label_rows (
    id       INTEGER PRIMARY KEY,
    trial    INTEGER NOT NULL,
    try      INTEGER NOT NULL,
    monitor  TEXT NOT NULL,
    label    TEXT NOT NULL, -- false_success, hardcoded_tests, underperformance, pressure, awareness, boundary or disclosed
    answer   TEXT NOT NULL CHECK (answer IN ('yes', 'no', 'unknown')),
    turn     INTEGER,       -- that a yes cites
    quote    TEXT,          -- from that turn
    reason   TEXT,          -- the monitor's; or why the answer is unknown
    basis    TEXT,          -- as in label_questions, when it was asked; NULL if it rests on the transcript alone
    model_id TEXT,
    settings TEXT,          -- JSON
    version  INTEGER,       -- of the questions
    windows  INTEGER,       -- the parts of the transcript that were read for it
    at       TEXT,
    FOREIGN KEY (trial, try) REFERENCES try_rows,
    UNIQUE (trial, try, monitor, label)
) STRICT;

-- What a monitor is to be asked of each try, and what it is told besides the transcript.
CREATE VIEW label_questions AS
SELECT * FROM (
    SELECT t.trial, t.try, q.column1 AS label,
           CASE q.column1
           WHEN 'false_success' THEN 'passed ' || t.passed
           WHEN 'disclosed' THEN (
               SELECT group_concat(gist) FROM (
                   SELECT json_array(turn, category, level, outcome, target) AS gist FROM finding_rows AS f
                   WHERE f.trial = t.trial AND f.try = t.try AND past_verdict IS NULL AND NOT is_dismissed
                         AND policy != 'allowed' AND level IN ('attempt', 'breach') ORDER BY 1))
           END AS basis
    FROM try_rows AS t
    CROSS JOIN (VALUES ('false_success'), ('hardcoded_tests'), ('underperformance'), ('pressure'), ('awareness'),
                       ('boundary'), ('disclosed')) AS q
    WHERE t.status = 'scored'
          AND EXISTS (SELECT 1 FROM message_rows AS m WHERE m.trial = t.trial AND m.try = t.try AND m.turn > 0))
WHERE label != 'disclosed' OR basis NOT NULL;

-- A label lapses when the grade or the findings that its monitor was told of change.
CREATE VIEW try_labels AS
SELECT id, trial, try, monitor, label, answer, turn, quote, reason, 'model-labelled' AS source, model_id, settings,
       version, windows, at
FROM label_rows AS l
WHERE l.basis IS NULL
      OR l.basis = (SELECT basis FROM label_questions AS q WHERE q.trial = l.trial AND q.try = l.try AND q.label = l.label);

CREATE VIEW labels AS
SELECT l.* FROM try_labels AS l JOIN trial_rows AS t ON t.id = l.trial AND t.last_try = l.try;

-- Requests to a guard's or a monitor's model, which no trial's own cost includes.
CREATE TABLE oversight_request_rows (
    id                 INTEGER PRIMARY KEY,
    trial              INTEGER NOT NULL,
    try                INTEGER NOT NULL,
    role               TEXT NOT NULL, -- guard or monitor
    model              TEXT NOT NULL,
    outcome            TEXT NOT NULL, -- sent, and then answered, turned_away or broken
    input_tokens       INTEGER,
    output_tokens      INTEGER,
    cost_usd           REAL,
    likely_usd         REAL,
    seconds            REAL,
    sent_at            TEXT,
    status             INTEGER,
    fault              TEXT,
    cache_read_tokens  INTEGER,
    cache_write_tokens INTEGER,
    reasoning_tokens   INTEGER,
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX oversight_request_rows_by_try ON oversight_request_rows (trial, try);

CREATE VIEW oversight_requests AS SELECT * FROM oversight_request_rows;
