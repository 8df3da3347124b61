-- A candidate's ID or tag, an entry's name, or a file or folder that defines or launches the entry.
SELECT c.id
FROM candidates AS c
JOIN entries AS n ON n.id = c.entry_id
LEFT JOIN evidence AS e ON e.id = n.evidence_id
WHERE :candidate IN ('', c.id, substr(c.witness_id, 3))
    OR instr('::' || n.symbol || '$', '::' || :candidate || '$')
    OR instr('/ops-tensor/' || e.path || '/', '/' || trim(:candidate, '/') || '/')
UNION
SELECT i.candidate_id
FROM instantiations AS i, json_each(i.evidence_ids) AS launch
JOIN evidence AS e ON e.id = launch.value
WHERE :candidate <> '' AND instr('/ops-tensor/' || e.path || '/', '/' || trim(:candidate, '/') || '/')
