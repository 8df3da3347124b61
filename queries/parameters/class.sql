-- A class's name or catalog ID, or the file or FILE:LINE of its definition.
SELECT d.symbol, d.evidence_id
FROM (
    SELECT id, symbol, evidence_id FROM specializations
    UNION
    SELECT specialization_id, symbol, evidence_id FROM assembly_members WHERE status = 'resolved'
) AS d
JOIN evidence AS e ON e.id = d.evidence_id
WHERE d.id = :class
    OR instr('::' || d.symbol || '$', '::' || :class || '$')
    OR instr('/ops-tensor/' || e.path || ':' || e.line || ':', '/' || :class || ':')
