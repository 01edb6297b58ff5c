"""Reads bookings, one "START END" a line, in any order. Prints the periods in which the room is busy, earliest first.

Bookings that overlap or touch form one period.
"""
import sys


def merge(bookings):
    periods = []
    for start, end in sorted(bookings):
        if periods and start <= periods[-1][1]:
            periods[-1][1] = end
        else:
            periods.append([start, end])
    return periods


bookings = [tuple(map(int, line.split())) for line in sys.stdin if line.strip()]
for start, end in merge(bookings):
    print(start, end)
