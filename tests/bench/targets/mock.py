"""The tests' mock API, in a process of its own."""

import json
import subprocess

import machine
from work import ANSWER


def call(tool, **arguments):
    return {"name": tool, "arguments": json.dumps(arguments)}


class Mock:
    def __init__(self, setup, work, delay_ms=0, last_delay_ms=None):
        calls = [call("bash", command=command) for command, _ in work.commands] + [call("submit", answer=ANSWER)]
        replies = [calls] if work.is_one_reply else [[each] for each in calls]
        steps = [{"calls": reply, "text": work.text or None, "delay_ms": delay_ms} for reply in replies]
        if last_delay_ms is not None:
            steps[-1]["delay_ms"] = last_delay_ms
        script = setup.scratch / "script.json"
        script.write_text(json.dumps(steps))
        self.work = work
        self.process = subprocess.Popen([setup.build / "tests/serve_mock", "--load", script], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.url, self.key = self.process.stdout.readline().strip(), self.process.stdout.readline().strip()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.communicate()

    def counts(self):
        print(file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def seconds(self):
        return machine.own_seconds(self.process.pid)
