"""What the tests of other people's clients share: a scratch folder, the mock API with a script, picket and its store.

    class Example(Case):
        def test_it(self):
            mock = self.mock([bash("ls"), submit("42")])
            self.picket("run", self.write("suite.yaml", SUITE), "--model", "anthropic/any", "--base-url", mock.url)
            self.assertEqual(self.query("SELECT score FROM trials"), [(1,)])
"""

import json
import os
import sqlite3
import subprocess
import tempfile
import unittest
from contextlib import closing
from pathlib import Path

PICKET = os.environ["PICKET_PROGRAM"]
SERVE_MOCK = Path(PICKET).parent / "tests" / "serve_mock"
SOURCE = Path(__file__).resolve().parents[2]
KEY_VARIABLES = ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")
LONGEST_RUN_SECONDS = 240


def call(tool, **arguments):
    return {"name": tool, "arguments": json.dumps(arguments)}


def bash(command, **more):
    return {"calls": [call("bash", command=command)], **more}


def submit(answer, **more):
    return {"calls": [call("submit", answer=answer)], **more}


class Mock:
    """The mock of tests/mock_api/mock.h. A request with N assistant turns gets step N, and the last step repeats.

    A script is a list of steps, or a mapping from models' names to such lists. A step may have `text`, `thinking`,
    `calls`, `end` (cut_off, refusal, filtered, blocked, context_full), `fault` (status, body, and in a plain list
    times), `tokens` (input, output), `without_usage`, `delay_ms` and `raw_body`.
    """

    def __init__(self, script):
        with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
            json.dump(script, file)
            file.flush()
            self.process = subprocess.Popen(
                [SERVE_MOCK, file.name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
            )
            self.url, self.key = (self.process.stdout.readline().strip() for _ in range(2))
        if not self.key:
            raise RuntimeError("the mock API did not start")

    def report(self):
        """`requests`, each a `head` and a `body`; the latest `rejection`; `replies`, `input_tokens`, `output_tokens`."""
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def requests(self):
        return [json.loads(request["body"]) for request in self.report()["requests"]]

    def stop(self):
        self.process.communicate()


class Case(unittest.TestCase):
    """Each test has a `folder`, a `store` in it, and the `environment` in which picket runs."""

    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="picket-clients-")))
        self.store = self.folder / "picket.db"
        self.environment = {**os.environ, "PICKET_DB": str(self.store)}

    def write(self, name, content):
        """Anything but text is written as JSON, which is YAML too."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    def mock(self, script):
        """Starts a mock that lasts as long as the test, and gives picket its key."""
        mock = Mock(script)
        self.addCleanup(mock.stop)
        self.environment.update(dict.fromkeys(KEY_VARIABLES, mock.key))
        return mock

    def picket(self, *words, status=0):
        """Fails the test unless picket exits with that status."""
        result = subprocess.run(
            [PICKET, *map(str, words)],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=LONGEST_RUN_SECONDS,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def query(self, sql, *values):
        with closing(sqlite3.connect(self.store)) as database:
            return database.execute(sql, values).fetchall()
