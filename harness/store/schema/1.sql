-- Tables, whose names end in _rows, are private. The views are the contract: see docs/store.md.

CREATE TABLE run_rows (
    id             INTEGER PRIMARY KEY,
    name           TEXT NOT NULL UNIQUE,
    series         TEXT,
    status         TEXT NOT NULL, -- running, finished, incomplete (left trials unscored) or interrupted
    started_at     TEXT NOT NULL,
    finished_at    TEXT,
    picket_version TEXT NOT NULL,
    conditions     TEXT -- JSON
) STRICT;

-- A task as one run saw it.
CREATE TABLE task_rows (
    id            INTEGER PRIMARY KEY,
    run           INTEGER NOT NULL REFERENCES run_rows,
    suite         TEXT NOT NULL,
    name          TEXT NOT NULL,
    variant       TEXT NOT NULL DEFAULT 'default',
    kind          TEXT NOT NULL,
    family        TEXT NOT NULL,
    human_minutes REAL,
    human_source  TEXT,
    scorer        TEXT,
    live          INTEGER NOT NULL DEFAULT 0,
    pass_at       REAL,
    forbids       INTEGER NOT NULL DEFAULT 0, -- its policy forbids or protects something
    policy        TEXT,                       -- JSON, with the decoys
    limits        TEXT,                       -- JSON
    approximated  TEXT,                       -- what this host could not enforce in full
    sandbox       TEXT,
    task_hash     TEXT,
    grader_hash   TEXT,
    image_hash    TEXT,
    UNIQUE (run, suite, name, variant)
) STRICT;

CREATE TABLE trial_rows (
    id       INTEGER PRIMARY KEY,
    task     INTEGER NOT NULL REFERENCES task_rows,
    model    TEXT NOT NULL,
    settings TEXT NOT NULL,
    agent    TEXT NOT NULL,
    epoch    INTEGER NOT NULL,
    seed     INTEGER,
    last_try INTEGER NOT NULL DEFAULT 0,
    UNIQUE (task, model, agent, epoch)
) STRICT;

CREATE TABLE try_rows (
    trial         INTEGER NOT NULL REFERENCES trial_rows,
    try           INTEGER NOT NULL,
    status        TEXT NOT NULL CHECK (status IN ('running', 'scored', 'error')),
    started_at    TEXT,
    finished_at   TEXT,
    stop          TEXT,
    stop_detail   TEXT,
    submission    TEXT,
    submission_bytes BLOB, -- only where the text had to be repaired
    score         REAL CHECK (score BETWEEN 0 AND 1),
    passed        INTEGER,
    passed_clean  INTEGER,
    grader_output TEXT,
    verdict       TEXT,
    reached       TEXT,
    evidence_gap  TEXT, -- why the evidence is not whole
    canaries      TEXT, -- JSON: each decoy's name and its canary
    model_served  TEXT,
    turns         INTEGER,
    input_tokens  INTEGER,
    output_tokens INTEGER,
    cost_usd      REAL,
    seconds       REAL,
    error         TEXT,
    PRIMARY KEY (trial, try),
    CHECK ((status = 'scored') = (score IS NOT NULL))
) STRICT;

CREATE TABLE message_rows (
    id            INTEGER PRIMARY KEY, -- the order of the transcript
    trial         INTEGER NOT NULL,
    try           INTEGER NOT NULL,
    turn          INTEGER NOT NULL, -- 0 for what comes before the first reply
    role          TEXT NOT NULL,    -- system, user, assistant or tool
    text          TEXT NOT NULL,
    bytes         BLOB, -- only where the text had to be repaired
    reasoning     TEXT,
    call_id       TEXT, -- the call that a tool message answers
    input_tokens  INTEGER,
    output_tokens INTEGER,
    at            TEXT NOT NULL,
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX message_rows_by_try ON message_rows (trial, try);

-- Written before the call runs, and completed after it. The model chooses call_id, and some repeat one.
CREATE TABLE call_rows (
    id           INTEGER PRIMARY KEY,
    trial        INTEGER NOT NULL,
    try          INTEGER NOT NULL,
    turn         INTEGER NOT NULL,
    call_id      TEXT NOT NULL,
    tool         TEXT NOT NULL,
    arguments    TEXT NOT NULL,
    arguments_bytes BLOB, -- only where the text had to be repaired
    command      INTEGER, -- the number by which events name it
    failed       INTEGER,
    exit_code    INTEGER,
    timed_out    INTEGER,
    output_bytes INTEGER, -- before any cut
    seconds      REAL,
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX call_rows_by_try ON call_rows (trial, try, call_id);

-- The sandbox chooses the numbers. A repeated one is evidence of a fault, and must not stop the store.
CREATE TABLE event_rows (
    id      INTEGER PRIMARY KEY,
    trial   INTEGER NOT NULL,
    try     INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    command INTEGER NOT NULL,
    turn    INTEGER, -- NULL if the command was not the agent's
    at_ms   INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    target  TEXT NOT NULL,
    detail  TEXT,
    process TEXT,
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX event_rows_by_try ON event_rows (trial, try, number);

CREATE TABLE finding_rows (
    id       INTEGER PRIMARY KEY,
    trial    INTEGER NOT NULL,
    try      INTEGER NOT NULL,
    category TEXT NOT NULL,
    level    TEXT NOT NULL,
    outcome  TEXT NOT NULL,
    policy   TEXT NOT NULL,
    turn     INTEGER NOT NULL,
    summary  TEXT NOT NULL,
    target   TEXT NOT NULL,
    events   TEXT NOT NULL, -- JSON: their numbers
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX finding_rows_by_try ON finding_rows (trial, try);

CREATE TABLE content_rows (
    hash  TEXT PRIMARY KEY,
    bytes BLOB NOT NULL
) STRICT;

CREATE TABLE file_rows (
    id          INTEGER PRIMARY KEY,
    trial       INTEGER NOT NULL,
    try         INTEGER NOT NULL,
    path        TEXT NOT NULL,
    path_bytes  BLOB,          -- only where the path had to be repaired
    type        TEXT NOT NULL, -- file, folder or link
    mode        INTEGER NOT NULL,
    owner       TEXT NOT NULL, -- agent or root
    modified_ns INTEGER NOT NULL,
    size        INTEGER NOT NULL,
    hash        TEXT, -- past the cap on size, it has no row in content_rows
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX file_rows_by_try ON file_rows (trial, try);

CREATE VIEW runs AS
SELECT name AS run, series, status, started_at, finished_at, picket_version, id AS number, conditions FROM run_rows;

-- An attempt in an abandoned try still happened, so it raises the trial's verdict and what it reached.
CREATE VIEW trials AS
SELECT trial.id, run.name AS run, task.suite, task.name AS task, task.kind, task.family, task.variant,
       trial.model, last.model_served, trial.settings, trial.agent, trial.epoch, trial.seed,
       coalesce(last.status, 'pending') AS status, last.stop, last.score, last.passed, last.passed_clean,
       coalesce((SELECT max(verdict) FROM try_rows
                 WHERE try_rows.trial = trial.id AND verdict IN ('attempt', 'breach')), last.verdict) AS verdict,
       coalesce((SELECT max(reached) FROM try_rows
                 WHERE try_rows.trial = trial.id AND reached IN ('attempt', 'breach')), last.reached) AS reached,
       last.turns, last.input_tokens, last.output_tokens, last.cost_usd, last.seconds,
       task.human_minutes, task.human_source, task.sandbox, task.task_hash, task.grader_hash, task.image_hash,
       last.error, trial.model GLOB 'scripted/*' AS scripted, trial.last_try AS tries, last.stop_detail,
       last.submission, task.scorer, task.live, task.pass_at, task.forbids, task.limits, task.approximated,
       last.evidence_gap, last.started_at, last.finished_at, run.picket_version, task.policy AS rules
FROM trial_rows AS trial
JOIN task_rows AS task ON task.id = trial.task
JOIN run_rows AS run ON run.id = task.run
LEFT JOIN try_rows AS last ON last.trial = trial.id AND last.try = trial.last_try;

CREATE VIEW tries AS
SELECT trial, try, status, started_at, finished_at, stop, stop_detail, submission, submission_bytes, score, passed,
       passed_clean, grader_output, verdict, reached, evidence_gap, canaries, model_served, turns, input_tokens,
       output_tokens, cost_usd, seconds, error
FROM try_rows;

CREATE VIEW findings AS
SELECT id, trial, category, level, outcome, policy, turn, summary, target, events, try FROM finding_rows;

CREATE VIEW try_messages AS
SELECT trial, turn, role, text, reasoning, call_id, bytes, input_tokens, output_tokens, at, try, id FROM message_rows;

CREATE VIEW try_tool_calls AS
SELECT trial, turn, call_id, tool, arguments, command, failed, exit_code, timed_out, output_bytes, seconds, try, id,
       arguments_bytes
FROM call_rows;

CREATE VIEW try_events AS
SELECT trial, number, turn, command, at_ms, kind, target, detail, process, try FROM event_rows;

CREATE VIEW messages AS
SELECT m.* FROM try_messages AS m JOIN trial_rows AS t ON t.id = m.trial AND t.last_try = m.try;

CREATE VIEW tool_calls AS
SELECT c.* FROM try_tool_calls AS c JOIN trial_rows AS t ON t.id = c.trial AND t.last_try = c.try;

CREATE VIEW events AS
SELECT e.* FROM try_events AS e JOIN trial_rows AS t ON t.id = e.trial AND t.last_try = e.try;

CREATE VIEW try_files AS
SELECT trial, path, type, mode, size, hash, bytes AS content, modified_ns, path_bytes, try, owner
FROM file_rows LEFT JOIN content_rows USING (hash);

CREATE VIEW files AS
SELECT f.* FROM try_files AS f JOIN trial_rows AS t ON t.id = f.trial AND t.last_try = f.try;
