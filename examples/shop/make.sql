-- What shop.db holds. To make it again, delete it and run: sqlite3 shop.db < make.sql
PRAGMA page_size = 512;

CREATE TABLE orders (id TEXT, day TEXT, country TEXT, amount NUMERIC, note TEXT);
INSERT INTO orders VALUES
  ('00101', '2026-03-02', 'DE', 1500.5, 'by phone'),
  ('00102', '2026-03-02', 'FR', 80, ''),
  ('00103', '2026-03-03', 'US', 2400, NULL),
  ('00104', '2026-03-03', 'DE', 19.99, NULL),
  ('00105', '2026-03-04', 'FR', 'tbd', 'price to follow'),
  ('00102', '2026-03-04', 'FR', 80, 'sent twice');

CREATE TABLE rates (country TEXT PRIMARY KEY, rate NUMERIC);
INSERT INTO rates VALUES ('DE', 0.19), ('FR', 0.2), ('US', 0);
