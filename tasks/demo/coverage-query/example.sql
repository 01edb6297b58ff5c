CREATE TABLE accounts (id INTEGER PRIMARY KEY);
CREATE TABLE policies (account_id INTEGER NOT NULL REFERENCES accounts, first_day TEXT NOT NULL, last_day TEXT);
INSERT INTO accounts VALUES (1), (2), (3);
INSERT INTO policies VALUES
  (1, '2023-06-01', '2024-01-31'), (1, '2024-01-20', '2024-02-29'),
  (2, '2024-02-01', '2024-02-10'), (2, '2024-12-01', NULL);
