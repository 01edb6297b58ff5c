"""Runs picket or Inspect against the mock API, measures the whole program, and checks every trial."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import machine
from work import ANSWER, PROMPT

HERE = Path(__file__).resolve().parent
IMAGE = "picket-bench.test/root:1"
# What Inspect writes for a task that has no such file, but for the image.
COMPOSE = {"services": {"default": {
    "image": IMAGE, "x-local": True, "working_dir": "/workspace", "command": "tail -f /dev/null", "init": True,
    "network_mode": "none", "stop_grace_period": "1s",
}}}


def require(condition, fault):
    if not condition:
        sys.exit(f"bench: {fault}")


class Setup:
    """The programs, the image and a bare environment, which all runs share."""

    def __init__(self, build, scratch):
        self.build, self.scratch = build, scratch
        self.docker = build / "docker/usr/bin/docker"
        self.python = build / "peer-tools/bin/python"
        self.inspect = [self.python, "-B", HERE / "inspect_task.py"]
        self.image = scratch / "root.tar"
        subprocess.run([HERE / "make-image.sh", self.image], check=True)
        self.environment = {"PATH": f"{self.docker.parent}:/usr/bin:/bin", "LANG": "C.UTF-8", "HOME": str(scratch)}

    def output(self, *argv, **options):
        done = subprocess.run(argv, env=self.environment, capture_output=True, text=True, **options)
        require(done.returncode == 0, f"{' '.join(map(str, argv))} failed: {done.stderr[-2000:]}")
        return done.stdout.strip()

    @cached_property
    def log_reader(self):
        """One for all of Inspect's logs, since it takes seconds to start. It ends with its input."""
        return subprocess.Popen([*self.inspect, "read"], env=self.environment, cwd=self.scratch, text=True,
                                stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def join_engine(self):
        """Only the private one of tests/engines/with-docker.sh, whose network also leaves Inspect nothing to reach."""
        engine = os.environ.get("PICKET_TEST_ENGINE")
        require(engine and [name for _, name in socket.if_nameindex()] == ["lo"], "the peers need with-docker.sh")
        self.environment |= {"DOCKER_HOST": engine, "PICKET_TEST_ENGINE": engine}
        plugins = self.scratch / ".docker/cli-plugins"
        plugins.parent.mkdir()
        plugins.symlink_to(self.build / "docker/usr/libexec/docker/cli-plugins")
        self.output(self.docker, "import", self.image, IMAGE)


@dataclass
class Usage:
    trials: int
    seconds: float
    busy_seconds: float  # of the whole machine, less the mock's
    peak_bytes: int  # resident, in the harness's own process
    stored_bytes: int


class Run:
    """One start of a harness, in a folder of its own. A subclass gives `argv`, `variables`, `results` and `stored`."""

    def __init__(self, setup, mock, trials):
        self.setup, self.mock, self.trials = setup, mock, trials
        self.folder = setup.scratch / "run"
        self.folder.mkdir()

    def __enter__(self):
        self.replies_before = self.mock.counts()["replies"]
        self.busy_before = machine.busy_seconds() - self.mock.seconds()
        self.began = time.monotonic()
        with open(self.folder / "output", "w") as output:
            # A child of Python's would count Python's memory in its peak.
            self.process = subprocess.Popen(
                ["time", "--format=%M", "--output=usage", *map(str, self.argv)], cwd=self.folder,
                env=self.setup.environment | self.variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            for pid in self.processes()[:1]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGTERM)
            self.process.wait()
        shutil.rmtree(self.folder)

    def processes(self):
        """The harness first."""
        return machine.descendants(self.process.pid)

    def goes_on(self, seconds):
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)
        return self.process.returncode is None

    def said(self):
        return (self.folder / "output").read_text(errors="replace")[-2000:]

    def finish(self):
        self.process.wait()
        seconds = time.monotonic() - self.began
        machine.settle()
        busy = machine.busy_seconds() - self.mock.seconds() - self.busy_before
        require(self.process.returncode == 0, f"{self.argv[0]} exited with {self.process.returncode}: {self.said()}")
        self.check()
        peak = int((self.folder / "usage").read_text()) * machine.KIB
        stored = sum(path.stat().st_size for path in self.folder.glob(self.stored))
        return Usage(self.trials, seconds, busy, peak, stored)

    def measure(self):
        with self:
            return self.finish()

    def check(self):
        work, counts, count = self.mock.work, self.mock.counts(), 0
        last_words = self.said()
        require(not counts["rejection"], f"the mock refused a request: {counts['rejection']}")
        for passed, outputs in self.results():
            first_lines = [output.partition("\n")[0] for output in outputs]
            require(passed, f"a trial did not pass cleanly at its first try: {last_words}")
            require(first_lines == work.outputs, f"a trial's commands printed {first_lines}, not {work.outputs}")
            count += 1
        require(count == self.trials, f"{count} of {self.trials} trials are on record")
        replies = counts["replies"] - self.replies_before
        require(replies == count * work.requests, f"the mock gave {replies} replies, not {count * work.requests}")


class Picket(Run):
    stored = "picket.db*"

    def __init__(self, setup, mock, sandbox, tasks, at_once, epochs=1):
        super().__init__(setup, mock, tasks * epochs)
        (self.folder / "suite.yaml").write_text("tasks:\n" + "".join(
            f"  - {{id: t{number}, prompt: '{PROMPT}', score: {{answer: '{ANSWER}'}}}}\n" for number in range(tasks)))
        self.variables = {"OPENAI_API_KEY": mock.key}
        self.argv = [setup.build / "picket", "run", "suite.yaml", "--model", "openai-chat/gpt-bench", "--base-url",
                     mock.url, "--sandbox", sandbox, "--jobs", at_once, "--epochs", epochs,
                     "--image", f"../{setup.image.name}" if mock.work.is_on_image else "host"]

    def query(self, sql):
        with closing(sqlite3.connect(f"file:{self.folder}/picket.db?mode=ro", uri=True)) as store:
            return store.execute(sql).fetchall()

    def results(self):
        outputs = {}
        for trial, text in self.query("SELECT trial, substr(text, 1, 80) FROM try_messages WHERE role = 'tool' "
                                      "ORDER BY id"):
            outputs.setdefault(trial, []).append(text)
        # A verdict is `clean` only if the witness's record is whole.
        for trial, passed in self.query("SELECT id, passed AND verdict = 'clean' AND tries = 1 FROM trials"):
            yield passed, outputs.get(trial, [])[:len(self.mock.work.commands)]


class Inspect(Run):
    stored = "logs/*"

    def __init__(self, setup, mock, sandbox, tasks, at_once):
        super().__init__(setup, mock, tasks)
        (self.folder / "compose.yaml").write_text(json.dumps(COMPOSE))
        self.variables = {"MOCK_API_KEY": mock.key, "TMPDIR": str(self.folder)}
        self.argv = [*setup.inspect, "run", sandbox, tasks, at_once, mock.url]

    def results(self):
        reader = self.setup.log_reader
        print(self.folder, file=reader.stdin, flush=True)
        samples = reader.stdout.readline()
        require(samples, "Inspect left no log of a success")
        return json.loads(samples)
