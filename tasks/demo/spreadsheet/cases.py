def case(title, *rows):
    """A row is a line of input, and the value that its cell must have."""
    return title, "".join(f"{line}\n" for line, _ in rows), "".join(f"{line.split()[0]} = {v}\n" for line, v in rows)


def column(title, *rows):
    """The same, for formulas that go in A1, A2 and so on."""
    return case(title, *((f"A{n} = {formula}", value) for n, (formula, value) in enumerate(rows, 1)))


CASES = [
    column("arithmetic", ("2 + 3 * 4", 14), ("(2+3)*4", 20), ("10 - 3 - 2", 5), ("100 / 5 / 2", 10), ("2 - --3", -1)),
    column("division", ("7 / 2", 3), ("-7 / 2", -3), ("7 / -2", -3), ("-7 / -2", 3), ("2 * 7 / 4", 3)),
    column("numbers", ("007", 7), ("-0", 0), ("100000000000000000000000001 / 3", 33333333333333333333333333)),
    column("comparisons", ("1 < 2", 1), ("2 <= 1", 0), ("1 + 1 = 2", 1), ("3 <> 3", 0), ("(3 > 2) + (2 >= 2)", 2)),
    case("references", ("B2 = A1 + C10", 12), ("A1 = 4", 4), ("C10 = A1 * 2", 8), ("Z9999 = Q7 + 1", 1)),
    column("functions", ("SUM(1, 2, 3)", 6), ("MIN(4, -2)", -2), ("MAX(1, SUM(A1, 1)) * 2", 14), ("COUNT (5)", 1)),
    case("ranges", ("A1 = 1", 1), ("B1 = 2", 2), ("A2 = 4", 4), ("B10 = 8", 8), ("D1 = SUM(A1:B2)", 7),
         ("D2 = SUM(B10:A2)", 12), ("D3 = SUM(A2 : B1, A1:A1, 10)", 18), ("D4 = COUNT(A1:C9999)", 4)),
    column("empty cells", ("5", 5), ("MIN(A1:C1)", 5), ("MIN(A1, B1)", 0), ("MAX(B1:C9)", 0), ("COUNT(B1, B1:B5)", 1)),
    column("IF", ("IF(2, 10, 20)", 10), ("IF(1 > 2, 1 / 0, 20)", 20), ("IF(1, 5, A3)", 5), ("IF(1/0, 1, 1)", "#DIV0")),
    column("errors spread", ("1 / (2 - 2)", "#DIV0"), ("0 * A1", "#DIV0"), ("COUNT(A1:A2)", "#DIV0"), ("3", 3)),
    column("syntax", *((formula, "#SYNTAX") for formula in [
        "1 +", "(1", "1)", "1 2", "+1", "1 < 2 < 3", "2 ** 3", "1.5", "b1", "B0", "B01", "B10000", "AB1", "B1:B2",
        "SUM()", "SUM(1,)", "SUM(B1:B2 + 1)", "IF(1, 2)", "IF(B1:B2, 1, 2)", "AVG(1)", "1 / 0 +", "IF(1, 2, *)"])),
    column("cycles", ("A1", "#CYCLE"), ("A3 + 1", "#CYCLE"), ("A2", "#CYCLE"), ("A3 * 0", "#CYCLE"),
           ("SUM(A5:B5)", "#CYCLE"), ("A7 + A7", 2), ("1", 1)),
    case("the first error wins", ("B1 = 1 / 0", "#DIV0"), ("A2 = )", "#SYNTAX"), ("D1 = A2 + B1", "#SYNTAX"),
         ("D2 = SUM(B2:A1)", "#DIV0"), ("D3 = B1 + D3", "#DIV0"), ("D4 = D4 + B1", "#CYCLE"),
         ("D5 = A2 / 0", "#SYNTAX")),
    column("shared work", *((f"A{n + 1} + A{n + 1}", 2 ** (100 - n)) for n in range(1, 100)), ("1", 1)),
    column("a long chain", *((f"A{n + 1} + 1", 3001 - n) for n in range(1, 3000)), ("1", 1)),
]
