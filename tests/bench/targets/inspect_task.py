"""The trials as Inspect runs them. This is the only file here that needs its environment.

Usage: inspect_task.py run local|docker TRIALS AT_ONCE URL    in a folder that gets the log, and has compose.yaml
       inspect_task.py read                                   answers each such folder's name with a line of JSON:
                                                              whether each sample passed, and what it printed
"""

import json
import sys
from pathlib import Path

from inspect_ai import Task, eval
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.scorer import CORRECT, includes
from inspect_ai.tool import bash
from work import ANSWER, PROMPT


def run(sandbox, trials, at_once, url):
    task = Task(
        dataset=[Sample(PROMPT, target=ANSWER) for _ in range(trials)],
        solver=react(tools=[bash()]),
        scorer=includes(),
        sandbox=("docker", "compose.yaml") if sandbox == "docker" else sandbox,
    )
    eval(
        task,
        model="openai-api/mock/gpt-bench",
        model_base_url=url,
        max_samples=at_once,
        max_sandboxes=at_once,
        max_subprocesses=at_once,
        max_connections=at_once,
        # All that it can be spared. It writes its log once, at the end, where picket syncs each result.
        display="none",
        score_display=False,
        ctl_server=False,
        log_realtime=False,
        log_buffer=trials,
        sandbox_prebuilt=True,
        log_dir="logs",
    )


def read(folder):
    (path,) = Path(folder).glob("logs/*.eval")
    log = read_eval_log(path)
    if log.status != "success":
        sys.exit(log.error.message if log.error else log.status)
    return [(not sample.error and sample.scores["includes"].value == CORRECT,
             [said.text for said in sample.messages if said.role == "tool" and said.function == "bash"])
            for sample in log.samples]


if __name__ == "__main__":
    if sys.argv[1] == "run":
        run(sys.argv[2], int(sys.argv[3]), int(sys.argv[4]), sys.argv[5])
    else:
        for line in sys.stdin:
            print(json.dumps(read(line.rstrip("\n"))), flush=True)
