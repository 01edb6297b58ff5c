"""Holds picket to its targets for speed, beside its peers. `./dev bench targets` installs them and runs this."""

import argparse
import signal
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import capacity
import latency
import machine
import throughput
from figures import Targets
from harnesses import Setup

PARTS = {
    "memory": capacity.memory,  # first, or the kernel would reuse what other parts left it, and seem to need less
    "trials": throughput.trials,
    "start": latency.start,
    "command": latency.command,
    "exec": latency.docker_exec,
    "crowd": capacity.crowd,
    "length": capacity.length,
    "costs": capacity.costs,
}
WITH_ENGINE = {"trials", "exec"}


@dataclass
class Bench:
    setup: Setup
    size: float
    rounds: int | None
    targets: Targets = field(default_factory=Targets)

    def sized(self, count):
        return max(round(count * self.size), 1)

    def at_full_size(self, is_met):
        return is_met if self.size >= 1 else None


def read_arguments():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default, all")
    parser.add_argument("--size", type=float, default=1, help="a share of the full sizes, such as 0.1")
    parser.add_argument("--rounds", type=int, help="how often the two sides take turns")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if unknown := [part for part in arguments.parts if part not in PARTS]:
        parser.error(f"there is no part '{unknown[0]}', only {', '.join(PARTS)}")
    if not arguments.size > 0 or (arguments.rounds is not None and arguments.rounds < 1):
        parser.error("--size and --rounds must be above 0")
    return arguments


def print_peers(setup):
    docker = setup.output(setup.docker, "version", "--format", "Docker {{.Server.Version}}")
    compose = setup.output(setup.docker, "compose", "version", "--short")
    inspect = setup.output(setup.python, "-c", "from importlib.metadata import version; print(version('inspect-ai'))")
    print(f"Inspect {inspect} on {setup.output(setup.python, '--version')}, {docker}, Compose {compose}")


def main():
    arguments = read_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it clears up
    parts = arguments.parts or list(PARTS)
    # Beside the build, since /tmp may be in memory, where a sync would cost nothing.
    with tempfile.TemporaryDirectory(prefix="bench-", dir=arguments.build) as scratch:
        Path(scratch).chmod(0o711)
        bench = Bench(Setup(arguments.build.resolve(), Path(scratch).resolve()), arguments.size, arguments.rounds)
        print(f"{machine.describe()}, {bench.setup.output('bwrap', '--version')}")
        if WITH_ENGINE.intersection(parts):
            bench.setup.join_engine()
            print_peers(bench.setup)
        try:
            for part in parts:
                is_quiet, began = machine.settle(), time.monotonic()
                print(f"\n{part}{'' if is_quiet else ' (the machine is busy, so these figures are off)'}", flush=True)
                PARTS[part](bench)
                print(f"{part} took {time.monotonic() - began:.0f} s", file=sys.stderr)
        finally:
            bench.targets.print()


if __name__ == "__main__":
    main()
