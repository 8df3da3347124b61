-- What fills this field?
-- params: field [candidate]
-- A value is an observation, never a legal domain.
-- No rows: the walk did not settle what the field holds.
SELECT f.candidate_id, f.field_path, f.origin, f.value, f.applies_when, e.path, e.line
FROM (
    SELECT candidate_id, field_path, source AS origin, expression AS value, applies_when, evidence_id FROM mappings
    UNION
    SELECT candidate_id, field_path, '(' || origin || ')', value, applies_when, evidence_id FROM observed_values
) AS f
LEFT JOIN evidence AS e ON e.id = f.evidence_id
WHERE f.candidate_id IN the_candidate AND (f.candidate_id, f.field_path) IN the_field
ORDER BY f.candidate_id, f.field_path, e.path, e.line, f.origin, f.value, f.applies_when;
