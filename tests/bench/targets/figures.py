"""Medians with their ranges, and the table of targets."""

from statistics import median


def number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"


def spread(values, unit=""):
    middle = f"{number(median(values))} {unit}".strip()
    return middle if len(values) == 1 else f"{middle} ({number(min(values))} to {number(max(values))})"


def ratios(ours, peers):
    """Round by round, since the two of a round met the same load."""
    return [our / peer for our, peer in zip(ours, peers, strict=True)]


def print_table(head, rows):
    """As Markdown, for docs/speed.md."""
    widths = [max(len(str(row[column])) for row in [head, *rows]) for column in range(len(head))]
    print()
    for row in [head, ["-" * width for width in widths], *rows]:
        print("|", " | ".join(str(cell).ljust(width) for cell, width in zip(row, widths, strict=True)), "|", flush=True)


class Targets:
    def __init__(self):
        self.rows = []

    def add(self, measure, ours, peer, ratio, target, is_met):
        """`is_met` is None where there is no target, or the run was too small to tell."""
        verdict = {True: "met", False: "missed", None: "not judged" if target else ""}[is_met]
        self.rows.append([measure, ours, peer, ratio, target, verdict])

    def print(self):
        if self.rows:
            print_table(["Measure", "picket", "Beside", "Ratio", "Target", ""], self.rows)
