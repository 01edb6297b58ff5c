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

