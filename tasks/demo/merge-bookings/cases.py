CASES = [
    ("no bookings", "", ""),
    ("apart, and out of order", "100 120\n9 10\n20 30\n", "9 10\n20 30\n100 120\n"),
    ("overlapping and touching", "1 4\n3 6\n6 8\n9 10\n", "1 8\n9 10\n"),
    ("one inside another", "1 10\n2 3\n", "1 10\n"),
    ("several inside one", "8 9\n1 10\n2 3\n5 6\n10 12\n20 21\n", "1 12\n20 21\n"),
]
