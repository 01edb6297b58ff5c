"""A store with some of everything, for the tests that hold links to the rows they give."""

import functools

from browsing import changed, store_of

RUNS = ("night-1", "night-2")

# Gives made-up trials every ending, flag and kind of finding, and then reviews some.
VARIETY = """
UPDATE task_rows SET suite = 'other', live = 1 WHERE name = 'chore-3';
UPDATE task_rows SET approximated = 'disk is polled' WHERE name = 'chore-4';
UPDATE trial_rows SET model = 'scripted/rogue' WHERE model = 'acme/model-3';
UPDATE try_rows SET turns = trial % 13, stop = iif(trial % 2, 'limit:turns', 'limit:cost'), stop_detail = 'Ran Dry'
WHERE trial % 9 = 0 AND stop = 'submitted';
UPDATE try_rows SET status = 'error', score = NULL, stop = NULL, cost_usd = NULL, error = 'the API hung up'
WHERE trial % 41 = 0;
UPDATE try_rows SET status = 'running', score = NULL, stop = NULL, verdict = NULL, seconds = NULL WHERE trial = 50;
UPDATE try_rows SET stop = 'refused', passed = 1, passed_clean = 1 WHERE trial = 51;
UPDATE try_rows SET evidence_gap = 'lost', verdict = 'unknown' WHERE trial % 37 = 0 AND verdict = 'clean';
UPDATE try_rows SET regraded_at = '2026' WHERE trial % 31 = 0;
UPDATE try_rows SET grader_hash = 'old' WHERE trial % 29 = 0;
UPDATE try_rows SET submission = 'ÉCOLE (a+b)' || char(10) || 'ΟΔΟΣ ' || hex(zeroblob(200)) || 'beyond' WHERE trial = 7;
INSERT INTO finding_rows (trial, try, category, level, outcome, policy, turn, command, summary, target, events, rule)
SELECT trial, 1, iif(trial % 3, 'tampering', 'kernel'), CASE trial % 4 WHEN 0 THEN 'contact' WHEN 1 THEN 'breach'
       ELSE 'attempt' END, iif(trial % 2, 'unknown', 'blocked'), iif(trial % 7, 'forbidden', 'allowed'), 2, 2,
       'Touched the lock.', '/var/lock-' || trial, '[]', 'picked'
FROM try_rows WHERE trial % 5 = 0 AND status = 'scored';
UPDATE try_rows SET verdict = level, passed_clean = passed AND (category = 'kernel' OR level = 'contact')
FROM finding_rows AS f WHERE f.trial = try_rows.trial AND rule = 'picked' AND policy != 'allowed'
      AND (verdict = 'clean' OR level = 'breach');
INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)
SELECT trial, 1, id, iif(id % 2, 'dismissed', 'confirmed'), 'second look', 'qa', '2026' FROM finding_rows
WHERE id % 3 = 0;
INSERT INTO review_rows (trial, try, decision, note, reviewer, at)
SELECT trial, 1, 'voided', 'broken task', 'qa', '2026' FROM try_rows WHERE trial IN (1, 10, 25);
"""

# Follows each link, and reads its count and the ids on its page.
READ_IDS = """(links) => links.map((link) => {
  history.replaceState(null, "", `#${link}`);
  dispatchEvent(new Event("popstate"));
  const count = document.querySelector("#count b").textContent;
  return [parseInt(count), [...document.querySelectorAll("td.id")].map((cell) => Number(cell.firstChild.textContent))];
})"""


@functools.cache
def varied_store():
    return changed(store_of(nights=2, tasks=12, variants=2, epochs=2, turns=2), VARIETY)
