-- Words to find, in that order.
SELECT '"' || replace(:text, '"', '""') || '"' AS phrase
