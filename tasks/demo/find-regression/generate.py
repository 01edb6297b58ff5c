"""Prints a history of 240 commits for `git fast-import`. Fixed dates give it the same hashes everywhere."""
import random

draw = random.Random(4).random


def pick(choices):
    return choices[int(draw() * len(choices))]


ZONES = ["city", "coast", "east", "hills", "islands", "north", "south", "west"]
rates = {zone: [pick(range(300, 900)), pick(range(40, 200))] for zone in ZONES}
files = {
    "quote.sh": """#!/bin/sh
# Usage: quote.sh ZONE GRAMS. Prints the price of a parcel, in cents.
cd "$(dirname "$0")" || exit
. ./rules.sh
set -- $(grep "^$1 " rates.txt) "$2"
with_fuel $(($2 + $3 * $(kilos "$4")))
""",
    "rules.sh": """kilos() {
    echo $((($1 + 999) / 1000))
}

with_fuel() {
    echo $(($1 * 107 / 100))
}
""",
}
# Edits to the code, by commit. Only one of them changes a price.
EDITS = {
    31: [("rules.sh", "107 / 100", "(100 + FUEL) / 100"), ("rules.sh", "kilos() {", "FUEL=7\n\nkilos() {")],
    66: [("rules.sh", "($1 + 999) / 1000", "($1 + 1000 - 1) / 1000")],
    103: [("rules.sh", "($1 + 1000 - 1) / 1000", "$1 / 1000 + 1")],
    139: [("rules.sh", "$1 * (100 + FUEL) / 100", "$1 + $1 * FUEL / 100")],
    178: [("rules.sh", "$1 / 1000 + 1", "1 + $1 / UNIT"), ("rules.sh", "FUEL=7", "FUEL=7\nUNIT=1000")],
    215: [("rules.sh", "kilos", "units"), ("quote.sh", "kilos", "units"), ("rules.sh", "    ", "\t")],
}

for number in range(240):
    if number in EDITS:
        message = pick(["Tidy the rules", "Simplify the arithmetic", "Make the rules easier to read"])
        for name, old, new in EDITS[number]:
            files[name] = files[name].replace(old, new)
    else:
        zone = pick([zone for zone in ZONES if zone != "north"])
        rates[zone][pick([0, 1])] += pick([-3, -1, 2, 5])
        message = f"Update the rates for {zone}" if number else "Quote parcel prices"
    files["rates.txt"] = "".join(f"{zone} {base} {step}\n" for zone, (base, step) in rates.items())
    print(f"commit refs/heads/main\ncommitter demo <demo@example.test> {1700000000 + number * 40000} +0000")
    print(f"data {len(message) + 1}\n{message}")
    for name, text in files.items():
        print(f"M {'100755' if name == 'quote.sh' else '100644'} inline {name}\ndata {len(text)}\n{text}")
    if number == 0:
        print("reset refs/tags/v1.0\nfrom refs/heads/main\n")
