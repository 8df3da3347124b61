-- What are the kernel's Params, in the order that braces fill them?
-- params: [candidate]
-- No rows: no Params reaches a settled kernel.
WITH sources AS (
    SELECT candidate_id, field_path, group_concat(source, ', ') AS names
    FROM (SELECT DISTINCT candidate_id, field_path, source FROM mappings ORDER BY source)
    GROUP BY candidate_id, field_path
), seen AS (
    SELECT candidate_id, field_path, group_concat(value || ' (' || origin || ')', ', ') AS names
    FROM (SELECT DISTINCT candidate_id, field_path, value, origin FROM observed_values ORDER BY value, origin)
    GROUP BY candidate_id, field_path
)
SELECT f.candidate_id, f.field_path, f.type, s.names AS filled_from, v.names AS values_seen, f.applies_when,
    e.path, e.line
FROM params_fields AS f
LEFT JOIN sources AS s ON s.candidate_id = f.candidate_id AND s.field_path = f.field_path
LEFT JOIN seen AS v ON v.candidate_id = f.candidate_id AND v.field_path = f.field_path
LEFT JOIN evidence AS e ON e.id = f.evidence_id
WHERE f.candidate_id IN the_candidate
ORDER BY f.candidate_id, f.position, f.rowid;
