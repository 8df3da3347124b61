-- Which fields are read and never filled?
-- params: [candidate]
-- Invariant: the default and the read hold in one instantiation, and nothing fills the field there.
-- No rows: no field was seen to reach a read with its default.
WITH defaults AS (
    SELECT v.candidate_id, v.field_path, v.origin, v.value, v.applies_when, i.number
    FROM observed_values AS v
    JOIN instantiations AS i ON i.candidate_id = v.candidate_id
    LEFT JOIN subsets AS s ON s.id = v.subset_id
    WHERE v.candidate_id IN the_candidate AND v.origin IN ('member_default', 'zeroed', 'uninitialized')
        AND (s.id IS NULL OR instr(',' || trim(s.numbers, '[]') || ',', ',' || i.number || ','))
), filled AS (
    SELECT f.candidate_id, f.field_path, s.numbers
    FROM (
        SELECT candidate_id, field_path, subset_id FROM mappings
        UNION
        SELECT candidate_id, field_path, subset_id FROM observed_values WHERE origin IN ('passed', 'computed')
    ) AS f
    LEFT JOIN subsets AS s ON s.id = f.subset_id
), met AS (
    SELECT DISTINCT d.candidate_id, d.field_path, d.origin, d.value, d.applies_when, r.symbol, e.path, e.line
    FROM defaults AS d
    LEFT JOIN filled AS f ON f.candidate_id = d.candidate_id AND f.field_path = d.field_path
        AND (f.numbers IS NULL OR instr(',' || trim(f.numbers, '[]') || ',', ',' || d.number || ','))
    JOIN consumers AS r ON r.candidate_id = d.candidate_id AND r.field_path = d.field_path AND r.direct
    LEFT JOIN subsets AS s ON s.id = r.subset_id
    LEFT JOIN evidence AS e ON e.id = r.evidence_id
    WHERE f.field_path IS NULL
        AND (s.id IS NULL OR instr(',' || trim(s.numbers, '[]') || ',', ',' || d.number || ','))
)
SELECT candidate_id, field_path, origin, value, applies_when, reads, symbol AS first_reader, path, line
FROM (
    SELECT *, count(*) AS reads, min(printf('%s:%9d', path, line))
    FROM met
    GROUP BY candidate_id, field_path, origin, value, applies_when
)
ORDER BY candidate_id, field_path, origin, value, applies_when;
