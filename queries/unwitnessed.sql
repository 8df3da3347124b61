-- Which classes and specializations of the library have no witness?
-- A base class is listed too, since it is never a member. A primary template that has specializations is not.
-- No rows: every catalog item is a member of some witnessed assembly.
SELECT s.role, s.id, s.head, e.path, e.line
FROM specializations AS s
LEFT JOIN evidence AS e ON e.id = s.evidence_id
WHERE (s.is_specialization OR s.symbol NOT IN (SELECT symbol FROM specializations WHERE is_specialization))
    AND s.id NOT IN (
        SELECT m.specialization_id
        FROM assembly_members AS m
        JOIN candidates AS c ON c.id = m.candidate_id
        WHERE m.specialization_id IS NOT NULL AND c.witness_kind <> 'none'
    )
ORDER BY s.role, e.path, e.line, s.id;
