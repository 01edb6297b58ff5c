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

