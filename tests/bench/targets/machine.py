"""What the machine and its processes use, from /proc."""

import os
import time
from pathlib import Path

KIB, MIB = 1 << 10, 1 << 20
TICKS = os.sysconf("SC_CLK_TCK")
CORES = len(os.sched_getaffinity(0))


def read(path):
    """Empty once the process has ended."""
    try:
        return Path(path).read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def sizes(path):
    lines = (line.split() for line in read(path).splitlines() if line.endswith(" kB"))
    return {name.rstrip(":"): int(kibibytes) * KIB for name, kibibytes, _ in lines}


def status(pid):
    """The fields of `stat` from the third on."""
    return read(f"/proc/{pid}/stat").rpartition(")")[2].split()


def own_seconds(pid):
    return sum(map(int, status(pid)[11:13])) / TICKS


def busy_seconds():
    """Of the whole machine, so with an engine's daemons and what the kernel puts off."""
    user, nice, system, _, _, irq, softirq = map(int, read("/proc/stat").split()[1:8])
    return (user + nice + system + irq + softirq) / TICKS


def settle(patience=2.0, step=0.2):
    """Waits until the kernel has cleared up after a run. Returns whether the machine fell quiet."""
    deadline = time.monotonic() + patience
    while time.monotonic() < deadline:
        before = busy_seconds()
        time.sleep(step)
        if busy_seconds() - before < step / 4:
            return True
    return False


def descendants(ancestor):
    children = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        if fields := status(name):
            children.setdefault(int(fields[1]), []).append(int(name))
    found = list(children.get(ancestor, []))
    for pid in found:
        found += children.get(pid, [])
    return found


def proportional_bytes(pids):
    return sum(sizes(f"/proc/{pid}/smaps_rollup").get("Pss", 0) for pid in pids)


def kernel_bytes():
    memory = sizes("/proc/meminfo")
    return sum(memory[name] for name in ("Slab", "KernelStack", "PageTables", "Percpu"))


def available_bytes():
    return sizes("/proc/meminfo")["MemAvailable"]


def describe():
    names = [line.partition(": ")[2] for line in read("/proc/cpuinfo").splitlines() if line.startswith("model name")]
    cgroups = 2 if Path("/sys/fs/cgroup/cgroup.controllers").exists() else 1
    return (f"{CORES} cores of {names[0] if names else os.uname().machine}, "
            f"{sizes('/proc/meminfo')['MemTotal'] / (1 << 30):.0f} GiB, Linux {os.uname().release}, cgroup v{cgroups}")
