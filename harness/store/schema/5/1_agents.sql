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

