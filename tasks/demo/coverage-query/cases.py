"""Each case is the SQL that makes a database, and the rows that walking through the year day by day gives."""
import random
from datetime import date, timedelta

draw = random.Random(6).random
SCHEMA = """CREATE TABLE accounts (id INTEGER PRIMARY KEY);
CREATE TABLE policies (account_id INTEGER NOT NULL REFERENCES accounts, first_day TEXT NOT NULL, last_day TEXT);
"""


def day(number):
    return "NULL" if number is None else f"'{date(2024, 1, 1) + timedelta(number)}'"


def case(title, *accounts):
    """An account is a list of policies (first, last), in days from 1 January 2024."""
    sql, rows = SCHEMA, ""
    for account, policies in enumerate(accounts, 1):
        sql += f"INSERT INTO accounts VALUES ({account});\n"
        for first, last in policies:
            sql += f"INSERT INTO policies VALUES ({account}, {day(first)}, {day(last)});\n"
        year = "".join("#" if any(first <= n and (last is None or n <= last) for first, last in policies) else "."
                       for n in range(366))
        rows += f"{account}|{year.count('#')}|{max(map(len, year.split('.')))}|{max(map(len, year.split('#')))}\n"
    return title, sql, rows


def random_account():
    firsts = [int(draw() * 460) - 60 for _ in range(int(draw() * 8))]
    return [(first, None if draw() < 0.05 else first + int(draw() * 90)) for first in firsts]


CASES = [
    case("no policies", [], []),
    case("one policy", [(0, 30)], [(300, 365)], [(100, 100)]),
    case("the whole year", [(0, 365)], [(-400, 800)], [(-5, None)]),
    case("outside the year", [(-90, -1)], [(366, None)], [(-9, 0), (365, 400)]),
    case("policies that touch", [(10, 19), (20, 29)], [(10, 19), (21, 29)]),
    case("policies that overlap or repeat", [(10, 50), (40, 90)], [(5, 9), (5, 9)]),
    case("policies inside another", [(0, 200), (10, 20), (50, 60), (201, 210)], [(30, None), (40, 50), (90, 99)]),
    case("random accounts", *(random_account() for _ in range(40))),
]
