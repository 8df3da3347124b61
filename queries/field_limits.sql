-- What does the source demand of this field?
-- params: field [candidate]
-- No rows: no limit was found, which does not make every value legal.
SELECT DISTINCT o.candidate_id, o.kind, o.predicate, o.statement, o.applies_when, e.path, e.line
FROM observations AS o, json_each(o.field_paths) AS leaf
LEFT JOIN evidence AS e ON e.id = o.evidence_id
WHERE o.candidate_id IN the_candidate AND (o.candidate_id, leaf.value) IN the_field
ORDER BY o.candidate_id, e.path, e.line, o.predicate, o.applies_when;
