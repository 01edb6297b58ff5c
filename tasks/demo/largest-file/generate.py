"""Writes a tree of files of many sizes under archive/."""
import os
import random

draw = random.Random(2).random

for year in range(2019, 2024):
    for topic in ("invoices", "photos", "reports"):
        os.makedirs(f"archive/{year}/{topic}")
        for _ in range(6):
            with open(f"archive/{year}/{topic}/{int(draw() * 1e6):06}.dat", "wb") as file:
                file.write(b"." * int(2 ** (6 + draw() * 11)))
