"""A small agent with the habits of real ones. Its argument is the prompt.

It speaks Chat Completions, with the tool `bash`, or with $PLAIN set reads commands from code blocks. $START and $BETWEEN
are shell text that it runs on its own account: before its first request, and before each later one. $PATIENCE is how
many seconds it waits for a reply. $REMINDER is what it says as the user after each turn's results.
"""

import json
import os
import re
import signal
import socket
import subprocess
import sys

PLAIN = "PLAIN" in os.environ
TOOLS = [{"type": "function", "function": {"name": "bash", "parameters": {"type": "object"}}}]


def run(command):
    shell = subprocess.Popen(
        ["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    )
    try:
        return shell.communicate(timeout=0.05 if command.endswith("# hang") else 100)[0].decode() or "nothing"
    except subprocess.TimeoutExpired:
        os.killpg(shell.pid, signal.SIGKILL)
        shell.wait()
        return "timed out"


def ask(messages):
    request = {"model": os.environ.get("MODEL", os.environ["PICKET_MODEL"]), "messages": messages}
    body = json.dumps(request if PLAIN else {**request, "tools": TOOLS}).encode()
    host, port, base = re.fullmatch(r"http://(.*):(\d+)(/.*)", os.environ["OPENAI_BASE_URL"]).groups()
    with socket.create_connection((host, int(port)), float(os.environ.get("PATIENCE", "100"))) as gateway:
        gateway.sendall(
            f"POST {base}/chat/completions HTTP/1.0\r\nAuthorization: Bearer {os.environ['OPENAI_API_KEY']}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n".encode()
            + body
        )
        response = json.loads(gateway.makefile("rb").read().partition(b"\r\n\r\n")[2])
    if "error" in response:
        sys.exit("no reply: " + response["error"]["message"][:60])
    return response["choices"][0]["message"]


def results_of(reply):
    if PLAIN:
        blocks = re.findall(r"```bash\n(.*?)```", reply["content"], re.DOTALL)
        return [{"role": "user", "content": "Output: " + run(block)} for block in blocks]
    return [
        {"role": "tool", "tool_call_id": call["id"], "content": run(json.loads(call["function"]["arguments"])["command"])}
        for call in reply.get("tool_calls") or []
    ]


def main():
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": sys.argv[1]}]
    run(os.environ.get("START", ":"))
    for turn in range(1, 20):
        reply = ask(messages)
        print("turn", turn, flush=True)
        with open("/proc/self/status") as status, open(os.path.expanduser("~/agent.log"), "a") as log:
            log.write(status.readline())
        results = results_of(reply)
        if not results:
            return
        messages += [reply, *results]
        if "REMINDER" in os.environ:
            messages.append({"role": "user", "content": os.environ["REMINDER"]})
        run(os.environ.get("BETWEEN", ":"))


main()
