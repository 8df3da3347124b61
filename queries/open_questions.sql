-- What is still undecided about a candidate, and where should I read?
-- params: [candidate]
-- No rows: every question about it is closed.
SELECT object_id AS candidate_id, kind, about, reason, path, line
FROM gaps
WHERE object_id IN the_candidate
ORDER BY object_id, kind <> 'structural', kind, path, line, about, reason;
