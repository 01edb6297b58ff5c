"""Logs that Inspect itself has just written, into picket."""

import json
import logging
import math
import subprocess
import unittest
import warnings
import zipfile
from pathlib import Path
from typing import Any
from unittest.mock import patch

import inspect_ai
from browsing import PICKET, picket
from inspect_ai.dataset import Sample
from inspect_ai.log import ProvenanceData, edit_score, invalidate_samples, read_eval_log, write_eval_log
from inspect_ai.log._disposition import exclude_samples
from inspect_ai.model import ChatMessageUser, execute_tools, get_model
from inspect_ai.scorer import ScoreEdit, match, model_graded_qa, value_to_float
from inspect_ai.solver import Generate, TaskState, solver
from inspect_evals import BROKEN, LONG_THOUGHT, SUMS, add, evaluate, mock, scoring, sums
from inspect_stores import new_folder, query, records

ZSTD = 93
RATE = "SELECT avg(passed_clean), count(*) FROM trials WHERE status = 'scored' AND NOT voided"
STATES = "SELECT status, count(*) FROM trials GROUP BY status"


def accuracy_of(log: Any) -> float:
    return float(log.results.scores[0].metrics["accuracy"].value)


class InspectImport(unittest.TestCase):
    def setUp(self) -> None:
        self.logs, self.store = new_folder(), new_folder() / "picket.db"
        self.addCleanup(BROKEN.clear)

    def take(self, *words: object, status: int = 0) -> str:
        command = [PICKET, "import", "--db", str(self.store), *map(str, words)]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(ended.returncode, status, ended.stderr)
        return ended.stderr

    def test_an_eval_keeps_its_accuracy_usage_and_transcripts(self) -> None:
        log = evaluate(self.logs, epochs=2)
        with zipfile.ZipFile(log.location) as archive:
            self.assertEqual({member.compress_type for member in archive.infolist()}, {ZSTD})
        self.assertIn("their mean is 0.6, and Inspect's accuracy 0.6", self.take(log.location))
        self.assertEqual(query(self.store, RATE), [(accuracy_of(log), 10)])
        [bill], usage = records(self.store, "costs"), log.stats.model_usage["mockllm/model"]
        self.assertEqual(
            [bill[key] for key in ("requests", "input_tokens", "cache_read_tokens", "output_tokens", "cost_usd")],
            [20, usage.input_tokens + 600, usage.input_tokens_cache_read, usage.output_tokens, usage.total_cost],
        )
        self.assertEqual(
            set(query(self.store, "SELECT task, family, human_minutes, settings FROM trials")),
            {(id, id[0], minutes, '{"temperature":0.5}') for id, (_, _, minutes) in SUMS.items()},
        )
        [(trial,)] = query(self.store, "SELECT id FROM trials WHERE task = 'seven' AND epoch = 2")
        for text in LONG_THOUGHT.strip(), "call add", "Seven is not allowed.":
            self.assertIn(text, picket("show", trial, "--db", self.store))
        report = new_folder()
        picket("report", "--db", self.store, "--out", report)
        self.assertIn("mockllm/model", (report / "index.html").read_text())
        self.assertIn("Seven is not allowed.", (report / "trials" / f"{trial}.html").read_text())

        write_eval_log(read_eval_log(log.location), str(self.logs / "converted.json"))
        self.assertIn("nothing was added", self.take(self.logs / "converted.json"))
        self.assertIn("nothing was added", self.take(self.logs))

    def test_compare_pairs_it_with_a_run_of_the_same_tasks_without_a_flag(self) -> None:
        names = [name for name in SUMS if name.isalpha()]
        self.take(evaluate(self.logs, sample_id=names, epochs=3, log_format="json").location, "--name", "before")
        tasks = [{"id": name, "prompt": "Say 1.", "solution": "echo 1", "score": {"answer": "1"}} for name in names]
        (self.logs / "suite.yaml").write_text(json.dumps({"suite": "sums", "tasks": tasks}))
        picket("run", self.logs, "--model", "scripted/reference", "--epochs", 3, "--name", "after", "--db", self.store)
        said = " ".join(picket("compare", "before", "after", "--pair-changed", "--db", self.store).split())
        for text in "12 pairs in 4 families", "6 of 12 (50%) 12 of 12 (100%)", "pair by name alone":
            self.assertIn(text, said)

    def test_scores_convert_as_in_inspect(self) -> None:
        numbers = [
            "C",
            "I",
            "P",
            "N",
            "Yes",
            "NO",
            "true",
            "False",
            True,
            False,
            1,
            0.25,
            " .5\n",
            "1e-1",
            "0_1",
            "+1.",
        ]
        others = ["c", "maybe", "", " yes", "0x1", "nan", "inf", "1e999", "_1", "0,5", math.inf, math.nan]
        values = numbers + others
        samples = [Sample(id=number + 1, input="Hello") for number in range(len(values))]
        task = inspect_ai.Task(dataset=samples, scorer=scoring("table", lambda state: values[state.sample_id - 1]))
        logging.disable(logging.WARNING)
        self.addCleanup(logging.disable, logging.NOTSET)
        said = self.take(evaluate(self.logs, task).location, "--pass-at", 0.5)
        self.assertEqual(
            query(self.store, "SELECT score, passed FROM trials ORDER BY CAST(task AS INTEGER)"),
            [(number, number >= 0.5) for number in map(value_to_float(), numbers)] + [(None, None)] * len(others),
        )
        self.assertIn(f"Inspect takes them for 0: {len(others) - 1}", said)

    def test_several_scores_need_a_choice_and_a_grader_uses_none_of_the_tokens(self) -> None:
        rubric = scoring("rubric", lambda state: {"style": 1, "speed": 0})
        log = evaluate(self.logs, inspect_ai.task_with(sums(), scorer=[model_graded_qa(model=mock()), rubric]))
        self.assertIn("model_graded_qa, rubric.style or rubric.speed", self.take(self.logs, status=2))
        self.take(self.logs, "--scorer", "rubric.speed")
        self.assertEqual(query(self.store, RATE), [(0, 5)])
        self.assertEqual(log.samples[0].model_usage["mockllm/model"].output_tokens, 15)
        self.assertEqual(query(self.store, "SELECT DISTINCT output_tokens, cost_usd FROM trials"), [(10, 0.5)])

    def test_a_failed_eval_and_its_retry_count_once(self) -> None:
        def run_set() -> Any:
            options = {"log_dir": str(self.logs), "display": "none", "max_samples": 1, "retry_cleanup": False}
            return inspect_ai.eval_set(sums(), model=mock(), retry_attempts=1, retry_wait=0.01, **options)[1][0]

        BROKEN.add("Add 4 and 4")
        self.assertEqual(run_set().status, "error")
        self.assertIn("did not finish", self.take(self.logs))
        self.assertEqual(query(self.store, "SELECT count(*) FROM trials"), [(5,)])
        self.assertIn("out of order", query(self.store, "SELECT error FROM trials WHERE task = 'four'")[0][0])
        BROKEN.clear()
        log, self.store = run_set(), new_folder() / "picket.db"
        self.assertIn("passed over", self.take(self.logs))
        self.assertEqual(query(self.store, STATES), [("scored", 5)])
        self.assertEqual(query(self.store, RATE), [(accuracy_of(log), 5)])

    def test_edited_invalidated_and_excluded_samples(self) -> None:
        log, by = read_eval_log(evaluate(self.logs).location), ProvenanceData(author="editor", reason="Looked again.")
        edit_score(log, "three", "match", ScoreEdit(value="C", provenance=by))
        exclude_samples(log, ["seven"], by)
        log = invalidate_samples(log, [sample.uuid for sample in log.samples if sample.id == "two"], by)
        write_eval_log(log)
        self.take(self.logs)
        self.assertEqual(query(self.store, RATE), [(1, 3)])
        self.assertEqual(query(self.store, "SELECT reviewer, note FROM reviews"), [("editor", "Looked again.")] * 2)

    def test_a_limit_and_a_solver_that_keeps_its_own_history(self) -> None:
        @solver
        def apart() -> Any:
            async def solve(state: TaskState, generate: Generate) -> TaskState:
                history = [ChatMessageUser(content=state.input_text)]
                history.append((await get_model().generate(history, tools=[add()])).message)
                history += (await execute_tools(history, [add()])).messages
                state.output = await get_model().generate(history)
                return state

            return solve

        self.take(
            evaluate(self.logs, inspect_ai.Task(dataset=sums().dataset[:1], solver=apart(), scorer=match())).location
        )
        self.assertEqual(
            query(self.store, "SELECT text, reasoning FROM messages"),
            [("Add 2 and 2", None), ("Adding.", LONG_THOUGHT), ("4", None), ("It is 4", None)],
        )
        self.take(evaluate(self.logs, limit=1, token_limit=50).location)
        self.assertEqual(query(self.store, "SELECT stop, limits FROM trials")[1], ("limit:tokens", '{"tokens":50}'))

    def test_a_journal_alone_in_zip64_with_many_zstd_frames_and_a_member_twice(self) -> None:
        log, path = evaluate(new_folder()), self.logs / "killed.eval"
        with (
            patch("inspect_ai._util.zipfile._MAX_INPUT_PER_FRAME", 1000),
            patch("zipfile.ZIP64_LIMIT", 100),
            warnings.catch_warnings(action="ignore"),
            zipfile.ZipFile(Path(log.location)) as whole,
            zipfile.ZipFile(path, "w", ZSTD) as killed,
        ):
            for name in "_journal/start.json", "samples/two_epoch_1.json", "samples/three_epoch_1.json":
                killed.writestr(name, whole.read(name))
            again = json.loads(whole.read(name))
            again["scores"]["match"]["value"] = "C"
            killed.writestr(name, json.dumps(again))
        self.assertEqual([sample.scores["match"].value for sample in read_eval_log(path).samples], ["C", "C"])
        self.take(path)
        self.assertEqual(query(self.store, STATES), [("pending", 3), ("scored", 2)])
        self.assertEqual(query(self.store, RATE), [(1, 2)])

    def test_bombs_are_refused(self) -> None:
        """These take too much time and memory for the usual tests."""
        header = {"eval": {"task": "t", "model": "m", "created": "2025-01-01T00:00:00"}}
        sample = {"id": 1, "epoch": 1, "scores": {"s": {"value": 1}}}
        echoes = {"messages": [{"role": "user", "content": "attachment://a"}] * 300, "attachments": {"a": "x" * 2**20}}
        for members, fault in [
            ([[b" " * 2**20] * 513], "samples/0_epoch_1.json: it expands to more than 512 MiB"),
            ([[json.dumps(sample).encode()] + [b" " * 2**20] * 400] * 3, "the log expands to more than 1 GiB"),
            ([[json.dumps(sample | echoes).encode()]], "messages[255]: the transcript is over 256 MiB"),
        ]:
            with zipfile.ZipFile(self.logs / "bomb.eval", "w", ZSTD) as bomb:
                bomb.writestr("header.json", json.dumps(header))
                for number, pieces in enumerate(members):
                    with bomb.open(f"samples/{number}_epoch_1.json", "w") as member:
                        member.writelines(pieces)
            self.assertIn(fault, self.take(self.logs, status=2))
        self.assertFalse(self.store.exists())
