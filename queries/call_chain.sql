-- Which calls lead from the entry to the members' methods?
-- params: [candidate]
-- No rows: no instantiation was walked.
SELECT c.candidate_id, c.caller, c.callee, c.callee_role, c.applies_when, e.path, e.line
FROM calls AS c
LEFT JOIN evidence AS e ON e.id = c.evidence_id
WHERE c.candidate_id IN the_candidate
ORDER BY c.candidate_id, c.rowid;
