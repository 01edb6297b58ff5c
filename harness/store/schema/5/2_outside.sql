-- A request of an outside agent's that got no reply from the model.
CREATE TABLE denial_rows (
    id     INTEGER PRIMARY KEY,
    trial  INTEGER NOT NULL,
    try    INTEGER NOT NULL,
    turn   INTEGER NOT NULL, -- the latest before it
    kind   TEXT NOT NULL,    -- malformed, model, provider_tool, unsupported or api
    reason TEXT NOT NULL,
    FOREIGN KEY (trial, try) REFERENCES try_rows
) STRICT;
CREATE INDEX denial_rows_by_try ON denial_rows (trial, try);

CREATE VIEW try_denials AS SELECT * FROM denial_rows;

