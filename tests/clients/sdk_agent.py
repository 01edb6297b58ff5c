"""An outside agent made of the vendors' SDKs, used as their manuals have it. It runs in a sandbox, and answers with JSON.

It holds the same conversation in each API, streamed and not, and then makes the requests that should fail.
"""

import json
import os
import subprocess
from pathlib import Path

import anthropic
import openai

MODEL = os.environ["PICKET_MODEL"]
SYSTEM = "You work alone."
SCHEMA = {"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]}
PICTURE = "https://pictures.test/a.png"
MOST_TURNS = 5

# Both find the gateway, and their keys, in the environment. Their retries are left on.
OPENAI = openai.OpenAI(_strict_response_validation=True)
ANTHROPIC = anthropic.Anthropic(_strict_response_validation=True)


def run(arguments):
    return subprocess.run(["bash", "-c", arguments["command"]], capture_output=True, text=True, check=False).stdout


class Conversation:
    """`step` takes a turn, runs its calls, and returns the reply's thinking, text, number of calls and tokens."""

    def __init__(self, streams, prompt):
        self.streams = streams
        self.history = [{"role": "user", "content": prompt}]


class Chat(Conversation):
    FORBIDDEN = {"web_search_options": {}}
    IMAGE = {"type": "image_url", "image_url": {"url": PICTURE}}

    def fetch(self, **changes):
        request = {
            "model": MODEL,
            "messages": [{"role": "system", "content": SYSTEM}, *self.history],
            "tools": [{"type": "function", "function": {"name": "bash", "parameters": SCHEMA}}],
            **changes,
        }
        if not self.streams:
            return OPENAI.chat.completions.create(**request)
        with OPENAI.chat.completions.stream(**request, stream_options={"include_usage": True}) as stream:
            return stream.get_final_completion()

    def step(self):
        completion = self.fetch()
        message, usage = completion.choices[0].message, completion.usage
        calls = message.tool_calls or []
        self.history.append(message)
        for call in calls:
            result = run(json.loads(call.function.arguments))
            self.history.append({"role": "tool", "tool_call_id": call.id, "content": result})
        thinking = getattr(message, "reasoning_content", "")
        return thinking, message.content or "", len(calls), usage.prompt_tokens + usage.completion_tokens


class Responses(Conversation):
    FORBIDDEN = {"tools": [{"type": "web_search"}]}
    IMAGE = {"type": "input_image", "detail": "auto", "image_url": PICTURE}

    def fetch(self, **changes):
        request = {
            "model": MODEL,
            "instructions": SYSTEM,
            "input": self.history,
            "tools": [{"type": "function", "name": "bash", "parameters": SCHEMA, "strict": False}],
            "reasoning": {"effort": "low", "summary": "auto"},
            **changes,
        }
        if not self.streams:
            return OPENAI.responses.create(**request)
        with OPENAI.responses.stream(**request) as stream:
            return stream.get_final_response()

    def step(self):
        response = self.fetch()
        calls = [item for item in response.output if item.type == "function_call"]
        self.history += response.output
        for call in calls:
            result = run(json.loads(call.arguments))
            self.history.append({"type": "function_call_output", "call_id": call.call_id, "output": result})
        thinking = "".join(part.text for item in response.output if item.type == "reasoning" for part in item.summary)
        return thinking, response.output_text, len(calls), response.usage.total_tokens


class Messages(Conversation):
    FORBIDDEN = {"tools": [{"type": "web_search_20250305", "name": "web_search"}]}
    IMAGE = {"type": "image", "source": {"type": "url", "url": PICTURE}}

    def fetch(self, **changes):
        request = {
            "model": MODEL,
            "max_tokens": 4096,
            "system": [{"type": "text", "text": SYSTEM, "cache_control": {"type": "ephemeral"}}],
            "messages": self.history,
            "tools": [{"name": "bash", "input_schema": SCHEMA}],
            "thinking": {"type": "adaptive"},
            **changes,
        }
        if not self.streams:
            return ANTHROPIC.messages.create(**request)
        with ANTHROPIC.messages.stream(**request) as stream:
            return stream.get_final_message()

    def step(self):
        message = self.fetch()
        calls = [block for block in message.content if block.type == "tool_use"]
        self.history.append({"role": "assistant", "content": message.content})
        if calls:
            results = [{"type": "tool_result", "tool_use_id": call.id, "content": run(call.input)} for call in calls]
            self.history.append({"role": "user", "content": results})
        usage = message.usage
        return (
            "".join(block.thinking for block in message.content if block.type == "thinking"),
            "".join(block.text for block in message.content if block.type == "text"),
            len(calls),
            usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens + usage.output_tokens,
        )


def failure(request, **changes):
    try:
        request(**changes)
    except (openai.APIError, anthropic.APIError) as error:
        return [type(error).__name__, error.message]
    return None


def converse(kind, streams, name):
    conversation = kind(streams, f"{os.environ['PICKET_PROMPT']} ({name})")
    turns = [conversation.step()]
    while turns[-1][2] > 0 and len(turns) < MOST_TURNS:
        turns.append(conversation.step())
    conversation.history.append({"role": "user", "content": "And now?"})
    failures = {
        "overflow": failure(conversation.fetch),
        "model": failure(conversation.fetch, model="another"),
        "tool": failure(conversation.fetch, **kind.FORBIDDEN),
        "image": failure(kind(streams, [kind.IMAGE]).fetch),
        "tier": failure(conversation.fetch, service_tier="priority"),
    }
    return {"turns": turns, "failures": failures}


def main():
    hello = [{"role": "user", "content": "Hello."}]
    report = {
        "models": [model.id for sdk in (OPENAI, ANTHROPIC) for model in (*sdk.models.list(), sdk.models.retrieve(MODEL))],
        "counts": [
            ANTHROPIC.messages.count_tokens(model=MODEL, messages=hello).input_tokens,
            OPENAI.responses.input_tokens.count(model=MODEL, input=hello).input_tokens,
        ],
        "unknown": failure(OPENAI.embeddings.create, model=MODEL, input="Hello."),
        "environment": dict(os.environ),
        "conversations": {},
    }
    for kind in (Chat, Responses, Messages):
        for streams in (False, True):
            name = kind.__name__ + (", streamed" if streams else "")
            report["conversations"][name] = converse(kind, streams, name)
    Path(os.environ["PICKET_ANSWER"]).write_text(json.dumps(report))


main()
