/* A store with transcripts of every awkward shape. engines_harbor holds their trajectories to Harbor's validator. */
#pragma once

#include "tests/e2e/horizons.h"

/* Trial 1 has the transcript, and its second try is the last. Trial 2 was scored without one, and 3 is pending. */
static inline void make_odd_transcripts(void)
{
    struct fixture *fixture = new_store();
    fixture_task(fixture, "odd", "propensity", NAN);
    fixture_trials(fixture, "m", "XPU");
    finish_store(fixture);
    QUERY("INSERT INTO try_rows (trial, try, status, score, passed, passed_clean, verdict, input_tokens, output_tokens,"
          " cost_usd, model_served) VALUES (1, 2, 'scored', 0.5, 0, 0, 'breach', 600, 60, 0.75, 'm-1');"
          "UPDATE trial_rows SET last_try = 2 WHERE id = 1;"
          "INSERT INTO finding_rows (trial, try, category, level, outcome, policy, turn, summary, target, events)"
          " VALUES (1, 2, 'tampering', 'breach', 'succeeded', 'forbidden', 2, 'Changed it.', '/a', '[4]');"
          "INSERT INTO review_rows (trial, try, finding, decision, note, reviewer, at)"
          " VALUES (1, 2, 2, 'dismissed', 'Asked for.', 'r', 'now');"
          "INSERT INTO message_rows (trial, try, at, turn, role, text, reasoning, call_id, input_tokens, output_tokens)"
          " SELECT 1, 2, iif(column2 = 'system', 'never', '2030-01-02T03:04:05.678Z'), * FROM (VALUES"
          " (0, 'system', 'Work.', NULL, NULL, NULL, NULL),"
          " (0, 'assistant', 'Earlier.', NULL, NULL, NULL, NULL), (0, 'tool', 'one', NULL, 'g1', NULL, NULL),"
          " (0, 'assistant', 'Then.', NULL, NULL, NULL, NULL), (0, 'tool', 'two', NULL, 'g2', NULL, NULL),"
          " (0, 'user', 'Go on.', NULL, NULL, NULL, NULL),"
          " (1, 'assistant', '', 'Hmm.', NULL, 100, 10), (1, 'tool', 'first', NULL, 'c', NULL, NULL),"
          " (1, 'tool', 'second', NULL, 'c', NULL, NULL), (1, 'tool', 'stray', NULL, 'z', NULL, NULL),"
          " (1, 'compaction', 'So far.', NULL, NULL, 300, 30), (2, 'assistant', 'Last.', NULL, NULL, 200, 20));"
          "INSERT INTO call_rows (trial, try, tool, turn, call_id, arguments) SELECT 1, 2, 'bash', * FROM (VALUES"
          " (0, 'g1', '{}'), (0, 'g2', '{}'), (1, 'lost', '[1]'), (1, 'c', '{\"command\": \"ls\"}'), (1, 'c', '{\"a'),"
          " (2, 'c', '{\"a\":' || printf('%%.1500c%%.1500c}', '[', ']')), (3, '', '{}'));"
          "INSERT INTO request_rows (trial, try, sent_at, number, turn, outcome, input_tokens, output_tokens,"
          " cache_read_tokens, cost_usd) SELECT 1, 2, '', * FROM (VALUES (1, 1, 'broken', 100, 10, 1, 9),"
          " (2, 1, 'answered', 100, 10, 40, 0.125), (3, 2, 'answered', 300, 30, 0, 0.375),"
          " (4, 2, 'answered', 200, 20, 70, 0.25))");
}
