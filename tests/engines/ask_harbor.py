"""Asks the `harbor` package. `init FOLDER shared|separate` makes a task from its template, `validate FOLDER...` prints
what is wrong with tasks, `trajectories FILE...` judges those, and `keys` prints every key of task.toml."""

import importlib
import sys
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def load(name: str) -> Any:
    """Before Python 3.12, the package needs two names from the backport."""
    backport = importlib.import_module("typing_extensions")
    for missing in ("override", "TypedDict"):
        setattr(typing, missing, getattr(backport, missing))
    return importlib.import_module(f"harbor.{name}")


def init(folder: Path, mode: str) -> None:
    load("cli.init")._init_task(
        f"picket/{folder.name}",
        folder.parent,
        verifier_mode=load("models.task.config").VerifierEnvironmentMode(mode),
        no_pytest=True,
        include_canary_strings=True,
        include_standard_metadata=True,
    )


def validate(folder: Path) -> None:
    lint = load("lint")
    rules = {lint.LintRule(name) for name in ("invalid-task-config", "unknown-config-field", "invalid-task-files")}
    if not load("models.task.task").Task.is_valid_dir(folder):
        print(f"{folder}: not a task")
    if (folder / "environment/docker-compose.yaml").exists():
        return  # for these the linter needs Docker's Compose plugin
    for finding in lint.lint_task(folder, selected_rules=rules):
        print(f"{folder}: {finding.message}")


def judge_trajectory(path: Path) -> str:
    validator = load("utils.trajectory_validator").TrajectoryValidator()
    return "valid" if validator.validate(path) else f"{path}: {validator.get_errors()}"


def keys(annotation: Any, prefix: str) -> Iterator[str]:
    """Of tables, and of tables in them, but not of those in arrays."""
    if typing.get_origin(annotation) is not list:
        for choice in typing.get_args(annotation):
            yield from keys(choice, prefix)
    for name, field in getattr(annotation, "model_fields", {}).items():
        yield prefix + name
        if name != "tpu":  # it is refused whole
            yield from keys(field.annotation, f"{prefix}{name}.")


def main() -> None:
    command, *words = sys.argv[1:]
    if command == "init":
        init(Path(words[0]), words[1])
    elif command == "trajectories":
        print("\n".join(judge_trajectory(Path(word)) for word in words))
    elif command == "keys":
        print("\n".join(keys(load("models.task.config").TaskConfig, "")))
    else:
        for word in words:
            validate(Path(word))


main()
