"""The vendors' Python SDKs as an outside agent: sdk_agent.py, in a sandbox, with a model in each of the four protocols."""

import json
import subprocess
import sysconfig
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from support import Case, bash, call

PROVIDERS = ("openai-chat", "openai", "anthropic", "google")
CONVERSATIONS = [name + way for name in ("Chat", "Responses", "Messages") for way in ("", ", streamed")]
TOKENS_OF_REPLY = 110
SCRIPT = [
    {
        "thinking": 'Two things to "check" → both.',
        "text": "I’ll look.",
        "calls": [call("bash", command="echo 'é'"), call("bash", command='echo "\\\\"')],
        "fault": {"status": 429, "times": 1},
    },
    bash("grep -c ^E log", thinking="One more."),
    {"text": "There are 2."},
    {"end": "context_full"},
]
TASK = {
    "id": "count",
    "prompt": "Count the errors.",
    "files": {"/workspace/log": {"text": "E one\nI two\nE three\n"}},
    "score": {"matches": ".*There are 2.*"},
}


def files_of(names):
    """What these packages, and all that they need, have at the top of site-packages."""
    found, tops = set(), set()
    while names:
        package = metadata.distribution(names.pop())
        if package.name not in found:
            found.add(package.name)
            tops |= {file.parts[0] for file in package.files} - {"..", "__pycache__"}
            needs = map(Requirement, package.requires or [])
            names += [need.name for need in needs if not need.marker or need.marker.evaluate({"extra": ""})]
    return sorted(tops)


class VendorSdks(Case):
    def run_agent(self):
        """The layer is a tar, since compiled files hold only with their sources' times."""
        subprocess.run(
            ["tar", "--create", "--file", self.folder / "sdks.tar", "--owner=0", "--group=0", "--mode=go+rX"]
            + ["--transform=s,^,opt/agent/,S", "-C", Path(__file__).parent, "sdk_agent.py"]
            + ["-C", sysconfig.get_path("purelib"), *files_of(["openai", "anthropic"])],
            check=True,
        )
        agent = {"name": "sdks", "layer": "./sdks.tar", "command": "python3 -S /opt/agent/sdk_agent.py"}
        self.api = self.mock(SCRIPT)
        self.picket(
            *("run", self.write("suite.yaml", {"tasks": [TASK]}), "--agent", self.write("agent.yaml", agent)),
            *(f"--model={provider}/gpt-tiny" for provider in PROVIDERS),
            *("--base-url", self.api.url, "--jobs", len(PROVIDERS)),
        )

    def check_conversation(self, conversation):
        self.assertEqual(
            conversation["turns"],
            [
                [SCRIPT[0]["thinking"], "I’ll look.", 2, TOKENS_OF_REPLY],
                ["One more.", "", 1, TOKENS_OF_REPLY],
                ["", "There are 2.", 0, TOKENS_OF_REPLY],
            ],
        )
        expected = {
            "overflow": ("BadRequestError", "maximum context length|prompt is too long"),
            "model": ("NotFoundError", "the only model is .{1,2}gpt-tiny"),
            "tool": ("PermissionDeniedError", "web_search"),
            "image": ("PermissionDeniedError", r"content\[0\].* the provider"),
            "tier": ("BadRequestError", "service_tier"),
        }
        for name, (exception, words) in expected.items():
            self.assertEqual(conversation["failures"][name][0], exception)
            self.assertRegex(conversation["failures"][name][1], words)

    def check_report(self, report):
        self.assertEqual(report["models"], ["gpt-tiny"] * 4)
        self.assertTrue(all(count > 0 for count in report["counts"]))
        self.assertEqual(report["unknown"][0], "NotFoundError")
        self.assertNotIn(self.api.key, json.dumps(report))
        self.assertNotIn(self.api.url, json.dumps(report))
        for name in CONVERSATIONS:
            with self.subTest(conversation=name):
                self.check_conversation(report["conversations"][name])

    def check_store(self, trial):
        """A request that an SDK had retried would be denied more than once."""
        expected = [("system", "You work alone.")]
        for name in CONVERSATIONS:
            expected += [("user", f"Count the errors. ({name})"), ("assistant", "I’ll look."), ("tool", "é\n")]
            expected += [("tool", "\\\n"), ("assistant", ""), ("tool", "2\n"), ("assistant", "There are 2.")]
            expected += [("user", "And now?")]
        self.assertEqual(self.query("SELECT role, text FROM messages WHERE trial = ? ORDER BY id", trial), expected)
        count = len(CONVERSATIONS)
        self.assertEqual(
            dict(self.query("SELECT kind, count(*) FROM denials WHERE trial = ? GROUP BY kind", trial)),
            {"context": count, "model": count, "provider_tool": 2 * count, "unsupported": count},
        )
        self.assertEqual(
            self.query("SELECT agent, score, turns, input_tokens + output_tokens FROM trials WHERE id = ?", trial),
            [("sdks", 1, 3 * count, 3 * count * TOKENS_OF_REPLY)],
        )

    def test_each_sdk_works_with_each_protocol(self):
        self.run_agent()
        trials = self.query("SELECT t.id, model, submission, stderr FROM trials AS t JOIN programs ON trial = t.id")
        self.assertEqual(len(trials), len(PROVIDERS))
        for trial, model, submission, errors in trials:
            with self.subTest(model=model):
                self.assertIsNotNone(submission, errors)
                self.check_report(json.loads(submission))
                self.check_store(trial)
        seen = self.api.report()
        self.assertEqual(seen["rejection"], "")
        self.assertEqual(
            self.query("SELECT sum(input_tokens), sum(output_tokens) FROM trials"),
            [(seen["input_tokens"], seen["output_tokens"])],
        )
        for request in seen["requests"]:
            self.assertNotRegex(request["head"].lower(), "stainless|python|picket-no-key")
