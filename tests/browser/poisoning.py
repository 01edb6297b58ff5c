"""Plants a text in every column of a store that can hold one, whatever tables and columns the store has."""

import json
import sqlite3
from pathlib import Path

from browsing import copy_of

# Their values decide which rows a page shows, and how.
STEERING = {"status", "kind", "stop", "verdict", "reached", "role", "tool", "type", "released", "started_at"}
STEERING |= {"category", "level", "outcome", "policy", "decision", "reviewed_verdict", "reviewed_reached"}


def with_text(value: str | bytes | None, text: str) -> str:
    """JSON gets it as a member, so that it still parses."""
    value = value.decode() if isinstance(value, bytes) else value or ""
    if value.startswith("{"):
        return json.dumps({**json.loads(value), text: text, "command": text})
    if value.startswith("["):
        return json.dumps([*json.loads(value), text])
    return value + text


def poisoned(store: Path, text: str, kept: set[str]) -> Path:
    """A copy in which an empty table has a row, and trial 1 has no NULL where a text could be."""
    copy = copy_of(store)
    database = sqlite3.connect(copy)
    database.create_function("with_text", 2, with_text)
    database.execute("PRAGMA ignore_check_constraints = ON")
    with database:
        for kind, name in database.execute("SELECT type, name FROM sqlite_schema ORDER BY type DESC").fetchall():
            if kind == "trigger":
                database.execute(f"DROP TRIGGER {name}")
            if kind != "table":
                continue
            columns = dict(database.execute("SELECT name, type FROM pragma_table_info(?)", [name]))
            filler = ", ".join({"TEXT": "'x'", "BLOB": "x'78'"}.get(held, "1") for held in columns.values())
            database.execute(f"INSERT INTO {name} SELECT {filler} WHERE NOT EXISTS (SELECT 1 FROM {name})")
            first = "trial = 1" if "trial" in columns else "id = 1" if "id" in columns else "true"
            for column, held in columns.items():
                if held in ("TEXT", "BLOB") and column not in kept:
                    database.execute(
                        f"UPDATE OR IGNORE {name} SET {column} = CAST(with_text({column}, ?) AS {held})"
                        f" WHERE {column} NOT NULL OR {first}",
                        [text],
                    )
    database.close()
    return copy


def runs_of(store: Path) -> list[str]:
    database = sqlite3.connect(store)
    runs = [run for (run,) in database.execute("SELECT run FROM runs ORDER BY number")]
    database.close()
    return runs
