ALTER TABLE items ADD COLUMN reserved INTEGER NOT NULL DEFAULT 0;
UPDATE items SET reserved = (SELECT coalesce(sum(quantity), 0) FROM holds WHERE holds.sku = items.sku);
DROP TABLE holds;
PRAGMA user_version = 2;
