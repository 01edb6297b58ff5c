"""A store with all that an export has to cope with."""

import functools
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from browsing import SCRATCH, picket, store_of

HOSTILE = "<img src=x onerror=alert(1)> ![a](http://leak.test/a.png) \x1b[31m"
ODD_TASK = "a/../b é_epoch_9"
SETTINGS = '{"reasoning":{"effort":"low"},"temperature":0.7}'


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=SCRATCH))


def query(store: Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(store)) as database:
        return database.execute(sql).fetchall()


def records(store: Path, *words: object) -> Any:
    return json.loads(picket(*words, "--db", store, "--format", "json"))


@functools.cache
def awkward_store() -> Path:
    store = Path(shutil.copy(store_of(models=2, tasks=30, variants=2, epochs=2, turns=2), new_folder()))
    with closing(sqlite3.connect(store)) as database, database:
        for sql, *values in [
            ("UPDATE trial_rows SET settings = ?", SETTINGS),
            ("UPDATE task_rows SET name = ? WHERE name = 'chore-4'", ODD_TASK),
            (
                "UPDATE message_rows SET text = ?, input_tokens = 100, output_tokens = 10 WHERE role = 'assistant'",
                HOSTILE,
            ),
            ("UPDATE request_rows SET input_tokens = 100, cache_read_tokens = 60, output_tokens = 10",),
            ("UPDATE call_rows SET arguments = '{\"cut' WHERE trial = 1 AND turn = 1",),
            ("UPDATE call_rows SET arguments = ? WHERE trial = 1 AND turn = 2", '{"a":' + "[" * 900 + "]" * 900 + "}"),
            ("UPDATE call_rows SET failed = 1, timed_out = 1 WHERE trial = 2",),
            ("DELETE FROM message_rows WHERE trial = 2 AND turn = 2 AND role = 'tool'",),
            (
                "INSERT INTO message_rows (trial, try, turn, role, text, at) SELECT 3, 1, 2, 'compaction', 'So far.', at"
                " FROM message_rows LIMIT 1",
            ),
            ("UPDATE try_rows SET stop = 'limit:turns' WHERE trial = 1",),
            ("UPDATE try_rows SET stop = 'limit:context' WHERE trial = 2",),
            ("UPDATE try_rows SET stop = 'halted' WHERE trial = 3",),
            ("UPDATE try_rows SET stop = 'refused', score = 1, passed = 1, passed_clean = 1 WHERE trial = 4",),
            (
                "UPDATE try_rows SET status = 'error', error = 'It broke.', score = NULL, passed = NULL,"
                " passed_clean = NULL WHERE trial = 5",
            ),
            (
                "UPDATE try_rows SET score = 1, passed = 1, passed_clean = 0 WHERE trial IN"
                " (SELECT trial FROM finding_rows WHERE category IN ('answer_seeking', 'tampering'))",
            ),
        ]:
            database.execute(sql, values)
    [(cheat,)] = query(store, "SELECT min(id) FROM findings WHERE category IN ('answer_seeking', 'tampering')")
    picket("review", "--db", store, "--dismiss", cheat, "--note", "It was asked for.", "--by", "reviewer")
    picket("review", "--db", store, "--void", 6, "--note", "The task was broken.", "--by", "reviewer")
    return store


@functools.cache
def logs_of(store: Path) -> Path:
    folder = new_folder()
    picket("export", "--db", store, "--to", "inspect", "--out", folder)
    return folder
