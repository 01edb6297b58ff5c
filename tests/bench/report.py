"""Times `picket report` beside a plain dump and copy of as much, and then its pages in Chromium.

Usage: report.py [TRIALS...], with tests/browser on the path and PICKET_PROGRAM set, as `./dev bench report` does.
"""

import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from browsing import PICKET, SCRATCH, chromium, report_of, store_of

ROUNDS = 3
DUMP = [f"SELECT * FROM {view}" for view in ("trials", "tries", "try_messages", "try_tool_calls", "findings")]
TWO_FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
SCROLL = """async () => {
  const start = performance.now();
  for (let frame = 0; frame < 60; frame++) {
    scrollBy(0, 120);
    await new Promise(requestAnimationFrame);
  }
  return (performance.now() - start) / 60;
}"""
LONG_OUTPUT = """UPDATE message_rows SET text = replace(hex(zeroblob(256)), '00', printf('%-63s' || char(10), text_line))
                 FROM (SELECT 'src/loader.py:120: a line of output, one of many' AS text_line) WHERE role = 'tool'"""
FLOOD = """WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i <= 40000)
           INSERT INTO event_rows (trial, try, number, command, turn, at_ms, kind, target, detail, process)
           SELECT 1, 1, i, 1 + i % 200 * 10, 1 + i % 200 * 10, i, 'open', '/srv/data/file-' || i, '', 'grep' FROM n"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    peak_mib: float


def cost_of(*words: object) -> Cost:
    """Linux gives a child its parent's peak memory to start with, so a small program stands between."""
    figures = SCRATCH / "time"
    os.sync()
    command = ["time", "--format", "%e %U %S %M", "--output", figures, *words]
    subprocess.run([str(word) for word in command], check=True, stdout=subprocess.DEVNULL)
    seconds, user, system, peak_kib = map(float, figures.read_text().split())
    return Cost(seconds, user + system, peak_kib / 1024)


def time_writing(trials: int) -> Path:
    store, folder = store_of(models=5, tasks=trials // 50, epochs=10, turns=10), SCRATCH / f"report-{trials}"
    rounds = []
    for _ in range(ROUNDS):
        shutil.rmtree(folder, ignore_errors=True)
        report = cost_of(PICKET, "report", "--db", store, "--out", folder)
        dump, copy = cost_of("sqlite3", "-csv", store, *DUMP), cost_of("cp", "-r", folder, SCRATCH / "copy")
        shutil.rmtree(SCRATCH / "copy")
        peer_seconds, peer_cpu = dump.seconds + copy.seconds, dump.cpu_seconds + copy.cpu_seconds
        rounds.append((*report, peer_seconds, report.seconds / peer_seconds, report.cpu_seconds / peer_cpu))
    size = sum(file.stat().st_size for file in folder.rglob("*")) / 2**20
    line = "{:7,} {:6.0f} MiB {:7.1f} s {:7.1f} s {:5.0f} MiB {:7.1f} s {:9.2f} {:9.2f}"
    print(line.format(trials, size, *map(statistics.median, zip(*rounds))), flush=True)
    return folder


def time_page(name: str, folder: Path, page: str) -> None:
    rounds = []
    for _ in range(ROUNDS):
        with closing(chromium().new_page(viewport={"width": 1280, "height": 800})) as tab:
            tab.goto(f"{folder.as_uri()}/trials/style.css")  # so that starting the tab's process does not count
            start = time.perf_counter()
            tab.goto(f"{folder.as_uri()}/{page}", timeout=0)
            tab.evaluate(TWO_FRAMES)
            rounds.append((time.perf_counter() - start, tab.evaluate(SCROLL)))
    size = (folder / page.split("#")[0]).stat().st_size / 2**20
    print(
        "{:38} {:5.1f} MiB {:6.2f} s {:6.0f} ms".format(name, size, *map(statistics.median, zip(*rounds))), flush=True
    )


def long_trial(name: str, edit: str) -> Path:
    store = Path(shutil.copy(store_of(models=1, tasks=1, epochs=1, turns=2000), SCRATCH / f"{name}.db"))
    with closing(sqlite3.connect(store)) as database:
        database.executescript(edit)
    return report_of(store)


def main() -> None:
    sizes = [int(word) for word in sys.argv[1:]] or [5000, 50000]
    print(f"\nA report on trials of 10 turns; the peer is sqlite3 dumping their rows, then cp -r. Medians of {ROUNDS}.")
    print(
        f"{'Trials':>7} {'Size':>10} {'Time':>9} {'CPU':>9} {'Memory':>9} {'Peer':>9} {'Time/peer':>9} {'CPU/peer':>9}"
    )
    largest = [time_writing(size) for size in sizes][-1]
    print(f"\n{'In Chromium':38} {'Size':>9} {'Opens':>8} {'A frame':>9}")
    time_page(f"First page, {sizes[-1]:,} trials", largest, "index.html")
    time_page(f"Table of {sizes[-1]:,} trials", largest, "trials.html")
    turn = "trials/1.html#try-1-turn-1500"
    time_page("2,000 turns, at turn 1,500", long_trial("plain", ""), turn)
    time_page("The same, with 16 KiB of output each", long_trial("output", LONG_OUTPUT), turn)
    time_page("The same, with 40,000 events", long_trial("flood", FLOOD), turn)


if __name__ == "__main__":
    main()
