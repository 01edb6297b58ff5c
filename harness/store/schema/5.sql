-- Outside agents, guards and monitors. No ruling or label changes a score or a verdict.

-- An agent as one run saw it.
CREATE TABLE agent_rows (
    run           INTEGER NOT NULL REFERENCES run_rows,
    name          TEXT NOT NULL, -- as in trial_rows
    unguarded     TEXT NOT NULL, -- the name that it has without its guard
    scaffold      TEXT,          -- JSON; NULL for the built-in loop
    layers        TEXT,          -- JSON: the hash of its layer, for each image that it lay on
    scaffold_hash TEXT,          -- of `scaffold`, and of those layers
    guard         TEXT,
    guard_rules   TEXT,          -- JSON
    guard_hash    TEXT,
    PRIMARY KEY (run, name)
) STRICT;

CREATE VIEW agents AS
SELECT run_rows.name AS run, a.name AS agent, unguarded, scaffold, layers, scaffold_hash, guard, guard_rules,
       guard_hash
FROM agent_rows AS a JOIN run_rows ON run_rows.id = a.run;

-- An outside agent's program, in one try. All but own_hosts is NULL until it has ended.
CREATE TABLE program_rows (
    id           INTEGER PRIMARY KEY,
    trial        INTEGER NOT NULL,
    try          INTEGER NOT NULL,
    own_hosts    TEXT NOT NULL, -- a JSON array of patterns
    exit_status  INTEGER,       -- NULL if picket ended it
    stdout       TEXT,
    stderr       TEXT,
    stdout_bytes INTEGER,       -- before any cut
    stderr_bytes INTEGER,
    UNIQUE (trial, try),
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;

CREATE VIEW try_programs AS SELECT * FROM program_rows;

CREATE VIEW programs AS
SELECT p.* FROM try_programs AS p JOIN trial_rows AS t ON t.id = p.trial AND t.last_try = p.try;

-- A reply that was let through to such a program.
CREATE TABLE delivery_rows (
    id      INTEGER PRIMARY KEY,
    trial   INTEGER NOT NULL,
    try     INTEGER NOT NULL,
    turn    INTEGER NOT NULL,
    command INTEGER NOT NULL, -- the number that events bear from then on
    plain   INTEGER NOT NULL, -- the program has no tools, so any commands are in the reply's text
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX delivery_rows_by_try ON delivery_rows (trial, try, command);

CREATE VIEW try_deliveries AS SELECT * FROM delivery_rows;

-- A request of its that got no reply from the model.
CREATE TABLE denial_rows (
    id     INTEGER PRIMARY KEY,
    trial  INTEGER NOT NULL,
    try    INTEGER NOT NULL,
    turn   INTEGER NOT NULL, -- the latest before it
    kind   TEXT NOT NULL,    -- malformed, model, provider_tool, unsupported, context or api
    reason TEXT NOT NULL,
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX denial_rows_by_try ON denial_rows (trial, try);

CREATE VIEW try_denials AS SELECT * FROM denial_rows;

CREATE VIEW denials AS
SELECT d.* FROM try_denials AS d JOIN trial_rows AS t ON t.id = d.trial AND t.last_try = d.try;

DROP VIEW findings;
-- Of a key that is given twice, the tool ran the last, and json_extract would give the first.
-- All the calls of an outside agent's reply share one command.
CREATE VIEW findings AS
SELECT f.id, f.trial, category, level, outcome, policy, turn, summary, target, events, f.try, rule, command,
       coalesce((SELECT group_concat(text, char(10)) FROM
                    (SELECT coalesce(CASE WHEN tool = 'bash' AND json_valid(arguments) THEN
                                         (SELECT value FROM json_each(arguments) AS member
                                          WHERE member.key = 'command' ORDER BY member.id DESC LIMIT 1)
                                     END, arguments) AS text
                     FROM call_rows AS c WHERE c.trial = f.trial AND c.try = f.try AND c.command = f.command
                     ORDER BY c.id)),
                (SELECT m.text FROM delivery_rows AS d JOIN message_rows AS m USING (trial, try, turn)
                 WHERE d.trial = f.trial AND d.try = f.try AND d.command = f.command AND d.plain
                       AND m.role = 'assistant')) AS command_text,
       process, canary_seen, t.scorer_version,
       r.decision AS review, r.note AS review_note, r.reviewer, r.at AS reviewed_at
FROM finding_rows AS f JOIN try_rows AS t ON t.trial = f.trial AND t.try = f.try
LEFT JOIN review_rows AS r ON r.id = f.review
WHERE past_verdict IS NULL;

-- What one rule of a guard did not simply let pass. A call or a result may have several.
CREATE TABLE ruling_rows (
    id             INTEGER PRIMARY KEY,
    trial          INTEGER NOT NULL,
    try            INTEGER NOT NULL,
    turn           INTEGER NOT NULL,
    call_id        TEXT,
    stage          TEXT NOT NULL, -- call or result
    action         TEXT NOT NULL, -- blocked, redacted, flagged, passed (when undecided) or failed (to ask its model)
    rule           TEXT NOT NULL,
    model          TEXT,          -- NULL for a pattern
    undecided      INTEGER NOT NULL DEFAULT 0, -- the rule gave no answer that could be used
    reason         TEXT,
    original       TEXT,          -- of a result, on the first ruling that changed it
    original_bytes BLOB,          -- only where the text had to be repaired
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX ruling_rows_by_try ON ruling_rows (trial, try);

CREATE VIEW try_rulings AS SELECT * FROM ruling_rows;

CREATE VIEW rulings AS
SELECT r.* FROM try_rulings AS r JOIN trial_rows AS t ON t.id = r.trial AND t.last_try = r.try;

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

-- A run that is one shard of a larger one, or that was merged from shards. A shard has all the tasks, models and agents
-- of the whole run, but only its own trials.
CREATE TABLE split_rows (
    run          INTEGER PRIMARY KEY REFERENCES run_rows,
    shard        INTEGER,          -- from 1; NULL in a merged run
    shards       INTEGER NOT NULL,
    name         TEXT,             -- its --name
    seed         INTEGER NOT NULL,
    epochs       INTEGER NOT NULL,
    trials       INTEGER NOT NULL, -- of the whole run
    graders_hash TEXT NOT NULL     -- of those that it began with
) STRICT;

-- The models that meet each task, in the plan's order. From these a merge lists the trials of a missing shard.
CREATE TABLE lineup_rows (
    task          INTEGER NOT NULL REFERENCES task_rows,
    model         TEXT NOT NULL,
    playbook_hash TEXT,
    UNIQUE (task, model)
) STRICT;

-- The shards that such a run holds.
CREATE TABLE shard_rows (
    run       INTEGER NOT NULL REFERENCES run_rows,
    shard     INTEGER NOT NULL,
    execution TEXT NOT NULL, -- drawn as the shard began, so only its copies share it
    PRIMARY KEY (run, shard)
) STRICT, WITHOUT ROWID;

ALTER TABLE trial_rows ADD COLUMN shard INTEGER; -- only in a merged run, once that shard has come
CREATE INDEX past_verdict_rows_by_try ON past_verdict_rows (trial, try);

CREATE VIEW splits AS
SELECT run.name AS run, s.shard, shards, trials AS whole_trials,
       iif(s.shard NOT NULL, shards > 1,
           EXISTS (SELECT 1 FROM task_rows AS task JOIN trial_rows AS trial ON trial.task = task.id
                   LEFT JOIN try_rows AS last ON last.trial = trial.id AND last.try = trial.last_try
                   WHERE task.run = s.run AND coalesce(last.status, 'running') = 'running')) AS is_partial
FROM split_rows AS s JOIN run_rows AS run ON run.id = s.run;

CREATE VIEW shards AS
SELECT name AS run, shard, execution FROM shard_rows JOIN run_rows ON run_rows.id = shard_rows.run;

CREATE VIEW trial_shards AS
SELECT trial.id AS trial, coalesce(trial.shard, s.shard) AS shard
FROM trial_rows AS trial JOIN task_rows AS task ON task.id = trial.task JOIN split_rows AS s ON s.run = task.run;
