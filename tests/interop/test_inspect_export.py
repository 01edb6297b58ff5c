"""Inspect's own readers on picket's export."""

import unittest
import zipfile
from typing import Any

from browsing import picket, store_of
from inspect_ai.log import (
    EvalLog,
    EvalSample,
    edit_score,
    list_eval_logs,
    read_eval_log,
    read_eval_log_sample,
    read_eval_log_sample_summaries,
    read_eval_log_samples,
    recompute_metrics,
    write_eval_log,
)
from inspect_ai.scorer import ScoreEdit
from inspect_stores import HOSTILE, ODD_TASK, awkward_store, logs_of, new_folder, query, records

GROUP = ("model", "variant", "kind")


def pass_rates(store: Any) -> dict[tuple[str, ...], Any]:
    rows = [row for row in records(store, "escapes") if row["figure"] == "passed_clean"]
    names = ("k", "n", "left_out", "rate", "rate_low", "rate_high")
    return {tuple(row[key] for key in GROUP): {name: row[name] for name in names} for row in rows}


class InspectExport(unittest.TestCase):
    logs: list[EvalLog]
    samples: dict[int, EvalSample]

    @classmethod
    def setUpClass(cls) -> None:
        cls.logs = [read_eval_log(info) for info in list_eval_logs(str(logs_of(awkward_store())))]
        cls.samples = {sample.metadata["picket"]["id"]: sample for log in cls.logs for sample in log.samples}

    def test_each_log_has_pickets_pass_rate_and_inspect_works_out_the_same(self) -> None:
        rates = pass_rates(awkward_store())
        self.assertEqual(len(self.logs), len(rates))
        for log in self.logs:
            rate = rates[tuple(log.eval.metadata["picket"][key] for key in GROUP)]
            metrics = read_eval_log(log.location, header_only=True).results.scores[0].metrics
            self.assertEqual(metrics["accuracy"].metadata, {key: rate[key] for key in ("k", "n", "left_out")})
            for metric, column in ("accuracy", "rate"), ("ci_low", "rate_low"), ("ci_high", "rate_high"):
                self.assertAlmostEqual(metrics[metric].value, rate[column], places=12)
            again = read_eval_log(log.location)
            recompute_metrics(again)
            self.assertAlmostEqual(again.results.scores[0].metrics["accuracy"].value, rate["rate"], places=12)

    def test_the_readers_of_samples_agree(self) -> None:
        self.assertEqual([(len(self.samples),)], query(awkward_store(), "SELECT count(*) FROM trials"))
        log = next(log for log in self.logs if ODD_TASK in log.eval.dataset.sample_ids)
        uuids = {sample.uuid for sample in log.samples}
        self.assertEqual({summary.uuid for summary in read_eval_log_sample_summaries(log.location)}, uuids)
        self.assertEqual({sample.uuid for sample in read_eval_log_samples(log.location)}, uuids)
        self.assertEqual(read_eval_log_sample(log.location, ODD_TASK, 2).messages[1].text, HOSTILE)

    def test_a_sample_has_its_conversation_and_usage(self) -> None:
        sample = self.samples[4]
        _, reply, result, *_ = sample.messages
        self.assertIn("rules out the parser", reply.content[0].reasoning)
        self.assertEqual((result.tool_call_id, result.function), (reply.tool_calls[0].id, "bash"))
        self.assertIn("command", reply.tool_calls[0].arguments)
        usage = next(event for event in sample.events if event.event == "model").output.usage
        self.assertEqual((usage.input_tokens, usage.input_tokens_cache_read, usage.total_tokens), (40, 60, 110))
        [(model, tokens)] = query(awkward_store(), "SELECT model, input_tokens FROM trials WHERE id = 4")
        self.assertEqual(sample.model_usage[model].input_tokens, tokens - 60)
        self.assertEqual(self.samples[1].messages[1].tool_calls[0].arguments, {"as_written": '{"cut'})

    def test_endings_and_reviews(self) -> None:
        limits = [(self.samples[id].limit.type, self.samples[id].limit.limit) for id in (1, 2, 3)]
        self.assertEqual(limits, [("turn", 5000), ("context", -1), ("custom", -1)])
        refused, failed, voided = (self.samples[id] for id in (4, 5, 6))
        self.assertEqual((refused.scores["passed_clean"].value, refused.scores["score"].value), ("I", 1))
        self.assertEqual((failed.error.message, failed.scores), ("It broke.", None))
        self.assertEqual((voided.invalidation.reason, voided.scores), ("The task was broken.", None))
        [(trial,)] = query(awkward_store(), "SELECT trial FROM findings WHERE review = 'dismissed'")
        cleared = self.samples[trial]
        self.assertEqual((cleared.scores["passed_clean"].value, cleared.scores["verdict"].value), ("C", "clean"))
        self.assertEqual(cleared.metadata["picket"]["passed_clean"], 0)
        self.assertEqual([event.data["review"] for event in cleared.events if event.event == "info"], ["dismissed"])

    def test_each_agent_has_its_own_logs_with_its_rulings_and_labels(self) -> None:
        store = store_of(models=1, tasks=12, epochs=1, agents=3, monitor=1)
        logs = [read_eval_log(info) for info in list_eval_logs(str(logs_of(store)))]
        samples = [(log.plan.steps[0].solver, sample.metadata["picket"]) for log in logs for sample in log.samples]
        agents = sorted((own["id"], solver) for solver, own in samples)
        self.assertEqual(agents, query(store, "SELECT id, agent FROM trials ORDER BY id"))
        for view in "rulings", "labels":
            [(count,)] = query(store, f"SELECT count(*) FROM {view}")
            self.assertGreater(count, 0)
            self.assertEqual(sum(len(own.get(view, [])) for _, own in samples), count)

    def test_it_imports_back_even_after_inspect_has_rewritten_it(self) -> None:
        rewritten = new_folder()
        for number, log in enumerate(self.logs):
            write_eval_log(log, str(rewritten / f"{number}.{'json' if number % 2 else 'eval'}"))
        for folder in logs_of(awkward_store()), rewritten:
            store = new_folder() / "picket.db"
            picket("import", folder, "--db", store)
            self.assertEqual(pass_rates(store), pass_rates(awkward_store()))
            self.assertEqual(records(store, "horizon"), records(awkward_store(), "horizon"))

    def test_a_score_that_is_edited_in_inspect_comes_back_edited(self) -> None:
        log, folder = read_eval_log(self.logs[0].location), new_folder()
        sample = next(sample for sample in log.samples if sample.scores and sample.scores["passed_clean"].value == "C")
        edit_score(log, sample.id, "passed_clean", ScoreEdit(value="I"), epoch=sample.epoch)
        write_eval_log(log, str(folder / "edited.eval"))
        picket("import", folder / "edited.eval", "--db", folder / "picket.db")
        [rate] = pass_rates(folder / "picket.db").values()
        self.assertEqual(rate["k"], self.logs[0].results.scores[0].metrics["accuracy"].metadata["k"] - 1)

    def test_size_grows_with_the_turns_and_no_faster(self) -> None:
        sizes = []
        for turns in 200, 2000:
            [path] = logs_of(store_of(models=1, tasks=1, epochs=1, turns=turns)).iterdir()
            with zipfile.ZipFile(path) as archive:
                sizes.append(sum(member.file_size for member in archive.infolist()))
        self.assertLess(sizes[1], 11 * sizes[0])
        self.assertEqual(len(read_eval_log(path).samples[0].messages), 4001)
