-- Who reads this field?
-- params: field [candidate]
-- No rows: no read was found in the code that was walked, which does not prove the field unused.
SELECT DISTINCT r.candidate_id, r.field_path, r.symbol AS reader, r.direct, r.applies_when, e.path, e.line
FROM consumers AS r
LEFT JOIN evidence AS e ON e.id = r.evidence_id
WHERE r.candidate_id IN the_candidate AND (r.candidate_id, r.field_path) IN the_field
ORDER BY r.candidate_id, r.field_path, r.direct DESC, e.path, e.line, reader, r.applies_when;
