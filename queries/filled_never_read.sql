-- Which fields are filled and never read?
-- params: [candidate]
-- A field counts when no instantiation reads it, or each read only copies it to a member that nothing reads.
-- With flow_is_open, the walk left something about the field undecided, and a read may lie there.
-- No rows: a read was found for every field that is filled.
WITH filled AS (
    SELECT candidate_id, field_path, source, evidence_id FROM mappings
    UNION
    SELECT candidate_id, field_path, value, evidence_id FROM observed_values WHERE origin IN ('passed', 'computed')
), reads AS (
    SELECT candidate_id, field_path, max(dead_member = '') AS live,
        group_concat(DISTINCT dead_member) AS dead_members
    FROM consumers
    WHERE candidate_id IN the_candidate
    GROUP BY candidate_id, field_path
), undecided AS (
    SELECT candidate_id, field_path FROM unknowns WHERE question_kind = 'tiling_flow'
    UNION
    SELECT candidate_id, '' FROM structural_gaps
)
SELECT f.candidate_id, f.field_path, f.source AS filled_from, r.dead_members AS only_copied_to,
    (f.candidate_id, f.field_path) IN undecided OR (f.candidate_id, '') IN undecided AS flow_is_open, e.path, e.line
FROM filled AS f
LEFT JOIN reads AS r ON r.candidate_id = f.candidate_id AND r.field_path = f.field_path
LEFT JOIN evidence AS e ON e.id = f.evidence_id
WHERE f.candidate_id IN the_candidate AND r.live IS NOT 1
ORDER BY f.candidate_id, f.field_path, f.source, e.path, e.line;
