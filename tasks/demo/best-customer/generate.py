"""Prints the SQL that makes shop.db."""
import random

draw = random.Random(3).random


def pick(choices):
    return choices[int(draw() * len(choices))]


print("""BEGIN;
CREATE TABLE customers (id INTEGER PRIMARY KEY, email TEXT NOT NULL);
CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id INTEGER REFERENCES customers, status TEXT NOT NULL);
CREATE TABLE order_lines (order_id INTEGER REFERENCES orders, quantity INTEGER NOT NULL, unit_price INTEGER NOT NULL);
""")
for customer in range(1, 81):
    print(f"INSERT INTO customers VALUES ({customer}, 'buyer{int(draw() * 1e5):05}@example.test');")
for order in range(1, 601):
    status = pick(["paid", "paid", "paid", "cancelled", "refunded"])
    print(f"INSERT INTO orders VALUES ({order}, {pick(range(1, 81))}, '{status}');")
    for _ in range(pick([1, 2, 3])):
        print(f"INSERT INTO order_lines VALUES ({order}, {pick([1, 1, 2, 3, 12])}, {pick(range(199, 9000))});")
print("COMMIT;")
