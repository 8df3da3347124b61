-- Which cited lines mention these words?
-- params: text
-- No rows: no cited line has them. Lines that no fact cites are not in the ledger.
SELECT path, line, quoted_text, statement AS cited_for
FROM search((SELECT phrase FROM the_text))
ORDER BY path, line;
