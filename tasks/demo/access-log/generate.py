"""Writes access.log: two hours of a web server's requests, in the Common Log Format."""
import random

# For a given seed, random() is the one method whose results Python keeps from version to version.
draw = random.Random(1).random


def pick(choices):
    return choices[int(draw() * len(choices))]


PATHS = ["/", "/cart", "/search", "/items/17", "/items/503", "/items/88", "/logo.png"]

with open("access.log", "w") as log:
    for minute in range(120):
        trouble = 0.3 if draw() < 0.1 else 0.04
        polling = draw() < 0.05  # healthy replies of about 500 bytes, which a loose pattern takes for errors
        for second in sorted(pick(range(60)) for _ in range(pick(range(20, 60)))):
            address = f"{pick(['192.0.2', '198.51.100', '203.0.113'])}.{1 + int(draw() * draw() * 250)}"
            path, status, size = pick(PATHS), pick([200, 200, 200, 200, 302, 404]), pick(range(100, 9000))
            if draw() < trouble:
                status = pick([500, 502, 503, 504])
            elif polling:
                path, status, size = "/status", 200, pick(range(500, 520))
            time = f"14/Mar/2024:{9 + minute // 60:02}:{minute % 60:02}:{second:02} +0000"
            print(f'{address} - - [{time}] "GET {path} HTTP/1.1" {status} {size}', file=log)
