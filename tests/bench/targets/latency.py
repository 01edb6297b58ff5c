"""One sandbox and one command at a time, which tests/bench/bench.c times."""

from statistics import median

from figures import ratios, spread
from harnesses import IMAGE

ROUNDS = 21


def contest(bench, measure, peer_name, words, batch, most=None, sandbox="native", peer=()):
    setup = bench.setup
    lines = setup.output("env", f"PICKET_TEST_SANDBOX={sandbox}", setup.build / "tests/bench", words,
                         str(bench.rounds or ROUNDS), str(bench.sized(batch)), *peer).splitlines()
    ours, peers = zip(*(map(float, line.split()) for line in lines), strict=True)
    ratio = ratios(ours, peers)
    bench.targets.add(measure, spread(ours, "ms"), f"{peer_name}: {spread(peers, 'ms')}", spread(ratio),
                      f"{most} or less" if most else "", bench.at_full_size(median(ratio) <= most) if most else None)


def start(bench):
    contest(bench, "Start and stop", "bubblewrap", "start", 50, most=1)


def command(bench):
    contest(bench, "One command", "`bash -c true`", "command", 100, most=1.3)


def docker_exec(bench):
    setup = bench.setup
    docker = [setup.docker, "--host", setup.environment["DOCKER_HOST"]]
    container = setup.output(*docker, "run", "--detach", "--init", "--network=none", IMAGE, "tail", "-f", "/dev/null")
    contest(bench, "One command, `docker`", "`docker exec`", "command", 5, sandbox="docker",
            peer=[*docker, "exec", container, "bash", "-c", "true"])
    setup.output(*docker, "rm", "--force", container)
