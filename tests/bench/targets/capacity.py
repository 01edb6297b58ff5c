"""picket alone: many trials at once, many in one run, and what one costs."""

import time
from dataclasses import dataclass
from statistics import mean

import machine
from figures import number, print_table, ratios, spread
from harnesses import Picket, require
from machine import KIB, MIB
from mock import Mock
from work import FIFTEEN, LIGHTEST, LONG, THREE

CROWD, REPLY_MS, HOLD_MS = 2000, 2000, 300_000
TASKS, SHORT_RUN, LONG_RUN, LEEWAY = 100, 10_000, 100_000, 0.2
A_DAY = 3_000_000
JOBS = 4 * machine.CORES

# From a trial's first request to its last, its sandbox is certainly up.
SPANS = "SELECT min(sent_at), max(sent_at) FROM requests GROUP BY trial"
TURN_SECONDS = """SELECT avg(seconds) FROM (
    SELECT (julianday(max(sent_at)) - julianday(min(sent_at))) * 86400 / (count(*) - 1) AS seconds
    FROM requests GROUP BY trial)"""
FAULTS = "SELECT count(*) FROM requests WHERE outcome != 'answered'"


def most_together(spans):
    """A span that ends as another begins does not overlap it."""
    most = now = 0
    for _, change in sorted([(began, 1) for began, _ in spans] + [(ended, -1) for _, ended in spans]):
        now += change
        most = max(most, now)
    return most


def crowd(bench):
    trials = bench.sized(CROWD)
    with Mock(bench.setup, FIFTEEN, REPLY_MS) as mock, Picket(bench.setup, mock, "native", trials, trials) as run:
        usage = run.finish()
        together, ((turn,),), ((faults,),) = most_together(run.query(SPANS)), run.query(TURN_SECONDS), run.query(FAULTS)
        print(f"{trials:,} trials of {FIFTEEN.requests} turns passed in {usage.seconds:.0f} s. A turn took {turn:.2f} s on "
              f"average. The mock held up to {mock.counts()['peak_concurrency']:,} requests at once.", flush=True)
    bench.targets.add("Trials at once, at 2 s a reply", f"{together:,}, with {faults} errors", "", "",
                      f"{CROWD:,}, with none", bench.at_full_size(together >= CROWD and faults == 0))


@dataclass
class Waiting:
    """For each trial."""

    user_bytes: float
    kernel_bytes: float  # with the mock's thread and socket
    all_bytes: float  # what the machine has the less, so with files and pipes too
    processes: float


def measure_waiting(bench, work, trials):
    """Has the mock hold each trial's last reply, until all wait for it. The run is then interrupted."""
    machine.settle()
    kernel_before, available = machine.kernel_bytes(), machine.available_bytes()
    with (Mock(bench.setup, work, last_delay_ms=HOLD_MS) as mock,
          Picket(bench.setup, mock, "native", trials, trials) as run):
        def all_wait():
            counts = mock.counts()
            return (counts["concurrency"], counts["replies"]) == (trials, trials * (work.requests - 1))

        while not all_wait():
            require(run.goes_on(0.5) and time.monotonic() - run.began < HOLD_MS / 1000,
                    f"{trials} trials never waited together: {run.said()}")
        machine.settle()
        kernel, processes = machine.kernel_bytes() - kernel_before, run.processes()
        used = available - machine.available_bytes() - machine.proportional_bytes([mock.process.pid])
        user = machine.proportional_bytes(processes)
        require(all_wait() and len(processes) > trials, "not every trial's processes were measured as it waited")
    return Waiting(user / trials, kernel / trials, used / trials, len(processes) / trials)


def memory(bench):
    trials = bench.sized(CROWD)
    each = measure_waiting(bench, THREE, trials)
    print(f"Each of {trials:,} waiting trials has {each.processes:.1f} processes, {each.user_bytes / KIB:,.0f} KiB of "
          f"PSS and {each.kernel_bytes / KIB:,.0f} KiB of the kernel's memory. In all it takes "
          f"{each.all_bytes / KIB:,.0f} KiB.", flush=True)
    bench.targets.add("PSS for each waiting trial", f"{each.user_bytes / KIB:,.0f} KiB", "", "", "1 MiB or less",
                      bench.at_full_size(each.user_bytes <= MIB))


def run_watched(bench, epochs):
    """Returns the usage, and the most PSS that was seen of all its processes together."""
    most = 0
    with Mock(bench.setup, LIGHTEST) as mock, Picket(bench.setup, mock, "native", TASKS, JOBS, epochs) as run:
        while run.goes_on(1):
            most = max(most, machine.proportional_bytes(run.processes()))
        return run.finish(), most


def length(bench):
    short, long = (bench.sized(trials // TASKS) for trials in (SHORT_RUN, LONG_RUN))
    rows, times, peaks = [], [], []
    for epochs in short, long, short:
        usage, most = run_watched(bench, epochs)
        times.append(1000 * usage.seconds / usage.trials)
        peaks.append(max(usage.peak_bytes, most) / MIB)
        rows.append([f"{usage.trials:,}", f"{number(times[-1])} ms",
                     f"{number(1000 * usage.busy_seconds / usage.trials)} ms",
                     *(f"{size / MIB:.1f} MiB" for size in (usage.peak_bytes, most, usage.stored_bytes))])
    print_table(["Trials", "Time a trial", "CPU a trial", "Runner's peak", "Most PSS of all", "Store"], rows)
    for measure, unit, (before, ours, after) in ("Time a trial", "ms", times), ("Peak memory", "MiB", peaks):
        ratio = ratios([ours, ours], [before, after])
        bench.targets.add(f"{measure}, in a run of {long * TASKS:,}", spread([ours], unit),
                          f"{short * TASKS:,}: {spread([before, after], unit)}", spread(ratio),
                          f"within {LEEWAY:.0%}", bench.at_full_size(abs(mean(ratio) - 1) <= LEEWAY))


def costs(bench):
    columns = []
    for work, trials in (THREE, 500), (LONG, 50):
        trials = max(bench.sized(trials), 2)
        with Mock(bench.setup, work) as mock:
            one, all_of_them = (Picket(bench.setup, mock, "native", count, JOBS).measure() for count in (1, trials))
        waiting = measure_waiting(bench, work, trials)
        seconds = (all_of_them.busy_seconds - one.busy_seconds) / (trials - 1)
        stored = (all_of_them.stored_bytes - one.stored_bytes) / (trials - 1)
        columns.append([f"{number(1000 * seconds)} ms", f"{stored / KIB:,.1f} KiB",
                        f"{waiting.user_bytes / KIB:,.0f} KiB", number(seconds * A_DAY / 86400),
                        f"{number(stored * A_DAY / 1e9)} GB"])
    names = ["CPU for each trial", "Store for each trial", "PSS at its last turn", "Cores for 3 million a day",
             "Store for 3 million"]
    print_table(["", f"{THREE.requests} turns", f"{LONG.requests} turns"],
                list(zip(names, *columns, strict=True)))
