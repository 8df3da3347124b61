-- What does each entry run?
-- params: [candidate]
-- No rows: no entry that reaches a kernel or block class was found.
SELECT * FROM assemblies
WHERE candidate_id IN the_candidate
ORDER BY path, line, candidate_id;
