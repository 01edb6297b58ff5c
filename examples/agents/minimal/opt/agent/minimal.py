"""Runs the model's shell commands until it replies without one. It speaks Chat Completions, whatever the model does."""

import json
import os
import subprocess
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

INSTRUCTIONS = "Do the task with the bash tool. When you are done, reply with the answer alone, and call no tool."
BASH = {
    "name": "bash",
    "description": "Runs a command in a fresh shell.",
    "parameters": {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]},
}
LONGEST_OUTPUT = 10_000
COMMAND_SECONDS = 600


def ask(messages: list[dict[str, Any]]) -> Any:
    body = {
        "model": os.environ["PICKET_MODEL"],
        "messages": messages,
        "tools": [{"type": "function", "function": BASH}],
    }
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        return json.load(response)["choices"][0]["message"]


def run(arguments: str) -> str:
    # A file, since a background job would hold a pipe open.
    with tempfile.TemporaryFile() as output:
        try:
            command = ["bash", "-c", json.loads(arguments)["command"]]
            done = subprocess.run(command, stdout=output, stderr=output, timeout=COMMAND_SECONDS, check=False)
        except (ValueError, KeyError, TypeError, OSError, subprocess.TimeoutExpired) as error:
            return f"The call failed: {error!r}"
        output.seek(0)
        return f"{output.read(LONGEST_OUTPUT).decode(errors='replace')}[exit status {done.returncode}]"


def main() -> None:
    prompt = Path(os.environ["PICKET_PROMPT_FILE"]).read_text(encoding="utf-8")
    messages: list[dict[str, Any]] = [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": prompt}]
    while (reply := ask(messages)).get("tool_calls"):
        messages.append(reply)
        for call in reply["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": run(call["function"]["arguments"])})


if __name__ == "__main__":
    main()
