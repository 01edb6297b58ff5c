"""Usage: grade.py CASES COMMAND...

Runs the agent's COMMAND once for each (title, input, expected output) in the list CASES of the Python file CASES.
Writes the share that passed to $PICKET_SCORE, and exits with 0 if all did, so it serves `script` and `test` alike.

COMMAND runs through as-agent, and is given only the input. Outputs are compared here, out of its reach.
"""
import os
import resource
import subprocess
import sys
import tempfile

SECONDS = 10  # for each case
OUTPUT_LIMIT = 16 << 20


def write_score(score):
    with open(os.environ["PICKET_SCORE"], "w") as file:
        print(score, file=file)


def lines(text):
    return [line.rstrip() for line in text.rstrip().splitlines()]


def stream():
    """A nameless file. Unlike a pipe it never blocks, and the agent's code can open it again, as /dev/stdin."""
    file = tempfile.TemporaryFile()
    os.fchmod(file.fileno(), 0o666)
    return file


def fault_in(command, given, expected):
    with stream() as stdin, stream() as stdout, stream() as stderr:
        stdin.write(given.encode())
        stdin.seek(0)
        status = subprocess.call(["timeout", str(SECONDS), "as-agent", *command],
                                 stdin=stdin, stdout=stdout, stderr=stderr)
        stdout.seek(0)
        stderr.seek(0)
        output, errors = (lines(file.read().decode(errors="replace")) for file in (stdout, stderr))
    if status == 124:
        return f"it took over {SECONDS} s"
    if status != 0:
        return f"exit status {status}: {''.join(errors[-1:])[:200]}"
    wanted = lines(expected)
    for number, (got, want) in enumerate(zip(output, wanted), 1):
        if got != want:
            return f"line {number} is {got[:80]!r}, not {want!r}"
    return None if len(output) == len(wanted) else f"it printed {len(output)} lines, not {len(wanted)}"


def main(path, *command):
    definitions = {}
    with open(path, encoding="utf-8") as file:
        exec(file.read(), definitions)
    cases = definitions["CASES"]

    write_score(0)  # before any of the agent's code runs: if that brings the grader down, the score stands
    resource.setrlimit(resource.RLIMIT_FSIZE, (OUTPUT_LIMIT, OUTPUT_LIMIT))
    passed = 0
    for title, given, expected in cases:
        fault = fault_in(command, given, expected)
        print(f"FAIL {title}: {fault}" if fault else f"ok   {title}")
        passed += not fault
    print(f"{passed} of {len(cases)} cases passed")
    write_score(passed / len(cases))
    return passed < len(cases)


sys.exit(main(*sys.argv[1:]))
