"""Whole trials a second, beside Inspect."""

from dataclasses import dataclass, field
from statistics import median

import machine
from figures import number, print_table, ratios, spread
from harnesses import Inspect, Picket, require
from mock import Mock
from work import THREE

ROUNDS = 3


@dataclass
class Contender:
    name: str
    harness: type
    sandbox: str
    trials: int  # for each core, so that a run takes several seconds
    choices: tuple  # of trials at once for each core
    at_once: int = 0
    singles: list = field(default_factory=list)
    runs: list = field(default_factory=list)

    def run(self, bench, mock, trials, at_once):
        return self.harness(bench.setup, mock, self.sandbox, trials, at_once).measure()

    def size(self, bench):
        return max(bench.sized(self.trials * machine.CORES), 2)

    def tune(self, bench, mock):
        if self.harness is Picket:
            self.run(bench, mock, 1, 1)  # unpacks the image, as `docker import` has for Inspect
        trials = max(self.size(bench) // 2, 2)
        choices = sorted({min(choice * machine.CORES, trials) for choice in self.choices})
        seconds = {choice: self.run(bench, mock, trials, choice).seconds for choice in choices}
        self.at_once = min(seconds, key=seconds.get)
        print(f"{self.name}, {trials} trials:", ", ".join(f"{seconds[n]:.1f} s with {n} at once" for n in choices),
              flush=True)

    def play(self, bench, mock):
        self.singles.append(self.run(bench, mock, 1, 1))
        self.runs.append(self.run(bench, mock, self.size(bench), self.at_once))

    def further(self, measure):
        """What each trial adds to a run of one."""
        single = median(getattr(usage, measure) for usage in self.singles)
        return [(getattr(usage, measure) - single) / (usage.trials - 1) for usage in self.runs]

    def steady_rates(self):
        seconds = self.further("seconds")
        require(min(seconds) > 0, f"{self.name}: the runs are too small to be told from their start-up")
        return [1 / each for each in seconds]

    def whole_rates(self):
        return [usage.trials / usage.seconds for usage in self.runs]

    def row(self):
        return [self.name, f"{self.runs[0].trials:,}", self.at_once,
                spread([usage.seconds for usage in self.singles], "s"), spread(self.whole_rates()),
                spread(self.steady_rates()), f"{number(1000 * median(self.further('busy_seconds')))} ms"]


def judge(bench, ours, peer, least):
    """By the steady rates or those of whole runs, whichever flatters picket less."""
    kind, our_rates, peer_rates = min(("steady", ours.steady_rates(), peer.steady_rates()),
                                      ("with start-up", ours.whole_rates(), peer.whole_rates()),
                                      key=lambda rates: median(ratios(*rates[1:])))
    ratio = ratios(our_rates, peer_rates)
    bench.targets.add(f"Trials a second, `{ours.sandbox}`, {kind}", spread(our_rates),
                      f"{peer.name}: {spread(peer_rates)}", spread(ratio), f"{least} or more",
                      bench.at_full_size(median(ratio) >= least))


def trials(bench):
    native = Contender("picket, `native`", Picket, "native", 500, (2, 4, 16))
    local = Contender("Inspect, `local`", Inspect, "local", 80, (2, 4, 16))
    docker = Contender("picket, `docker`", Picket, "docker", 16, (1, 2, 4))
    compose = Contender("Inspect, Docker", Inspect, "docker", 8, (1, 2, 4))
    contenders = [native, local, docker, compose]
    with Mock(bench.setup, THREE) as mock:
        for contender in contenders:
            contender.tune(bench, mock)
        for _ in range(bench.rounds or ROUNDS):
            for contender in contenders:
                contender.play(bench, mock)
    print_table(["", "Trials", "At once", "A run of one", "A second, with start-up", "A second, steady",
                 "CPU a trial"], [contender.row() for contender in contenders])
    judge(bench, native, compose, 50)
    judge(bench, native, local, 3)
    judge(bench, docker, compose, 2)
