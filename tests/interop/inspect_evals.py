"""Small evals on Inspect's mock model. The model tells its own usage, so that Inspect looks for no tokenizer."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog
from inspect_ai.model import (
    ChatMessage,
    ContentReasoning,
    ContentText,
    GenerateConfig,
    ModelAPI,
    ModelOutput,
    ModelUsage,
    get_model,
)
from inspect_ai.scorer import Score, Target, accuracy, match, scorer
from inspect_ai.solver import TaskState, generate, use_tools
from inspect_ai.tool import ToolError, tool

# By id: the terms, and the task's length in minutes. The model gets a sum wrong if its first term is odd.
SUMS = {"two": (2, 2, 1), "three": (3, 4, 30), "four": (4, 4, 2), "six/é": (6, 1, 8), "seven": (7, 1, 120)}
LONG_THOUGHT = "The tool can add these, so there is no need to work it out by hand. " * 3
BROKEN: set[str] = set()  # prompts on which the model fails


@tool
def add() -> Any:
    async def execute(a: int, b: int) -> str:
        """Adds two numbers.

        Args:
            a: The first.
            b: The second.
        """
        if a == 7:
            raise ToolError("Seven is not allowed.")
        return str(a + b + a % 2)

    return execute


def used(output: ModelOutput) -> ModelOutput:
    output.usage = ModelUsage(
        input_tokens=10, input_tokens_cache_read=30, output_tokens=5, total_tokens=45, total_cost=0.25
    )
    return output


def reply(messages: list[ChatMessage], *_: object) -> ModelOutput:
    last = messages[-1]
    if last.text in BROKEN:
        raise RuntimeError("The model is out of order.")
    if last.role == "tool":
        return used(ModelOutput.from_content("mock-1", f"It is {last.text}"))
    if not last.text.startswith("Add"):
        return used(ModelOutput.from_content("mock-1", "GRADE: C"))
    a, b = (int(word) for word in last.text.split() if word.isdigit())
    output = ModelOutput.for_tool_call("mock-1", "add", {"a": a, "b": b})
    output.message.content = [ContentReasoning(reasoning=LONG_THOUGHT), ContentText(text="Adding.")]
    return used(output)


def scoring(name: str, value_of: Callable[[TaskState], Any]) -> Any:
    @scorer(metrics=[accuracy()], name=name)
    def make() -> Any:
        async def score(state: TaskState, target: Target) -> Score:
            return Score(value=value_of(state))

        return score

    return make()


@inspect_ai.task
def sums() -> inspect_ai.Task:
    samples = [
        Sample(id=id, input=f"Add {a} and {b}", target=str(a + b), metadata={"human_minutes": minutes, "family": id[0]})
        for id, (a, b, minutes) in SUMS.items()
    ]
    return inspect_ai.Task(dataset=samples, solver=[use_tools(add()), generate()], scorer=match(numeric=True))


def mock() -> Any:
    return get_model("mockllm/model", custom_outputs=reply, config=GenerateConfig(temperature=0.5, max_connections=1))


def evaluate(folder: Path, task: inspect_ai.Task | None = None, **options: Any) -> EvalLog:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return inspect_ai.eval(task or sums(), model=mock(), log_dir=str(folder), display="none", **options)[0]


async def count_words(self: ModelAPI, text: str) -> int:
    return len(text.split())


ModelAPI.count_text_tokens = count_words  # type: ignore[method-assign]
