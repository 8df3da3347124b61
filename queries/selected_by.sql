-- Which entries select this class or specialization?
-- params: class
-- No rows: no assembly in the code read has it as a member. It may still serve as a base or a helper.
SELECT m.candidate_id, c.witness_kind, m.role, coalesce(nullif(m.specialization, ''), m.symbol) AS definition,
    e.path, e.line
FROM assembly_members AS m
JOIN candidates AS c ON c.id = m.candidate_id
JOIN evidence AS e ON e.id = m.evidence_id
WHERE m.status = 'resolved' AND (m.symbol, m.evidence_id) IN the_class
ORDER BY e.path, e.line, m.candidate_id, m.id;
