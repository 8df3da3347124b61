-- Which dtypes and layouts were seen together?
-- params: [candidate]
-- Invariant: a row never mixes instantiations. An empty cell is undecided or absent; "or" is a choice at run time.
-- No rows: the walk settled no dtype or layout.
WITH met AS (
    SELECT DISTINCT i.candidate_id, i.number, i.refused_evidence_id IS NOT NULL AS refused, t.axis, t.value
    FROM traits AS t
    JOIN instantiations AS i ON i.candidate_id = t.candidate_id
    LEFT JOIN subsets AS s ON s.id = t.subset_id
    WHERE t.candidate_id IN the_candidate AND instr(t.axis, '.')
        AND (s.id IS NULL OR instr(',' || trim(s.numbers, '[]') || ',', ',' || i.number || ','))
    ORDER BY i.candidate_id, i.number, t.value
), whole AS (
    SELECT candidate_id, refused,
        group_concat(value, ' or ') FILTER (WHERE axis = 'dtype.a') AS a,
        group_concat(value, ' or ') FILTER (WHERE axis = 'dtype.b') AS b,
        group_concat(value, ' or ') FILTER (WHERE axis = 'dtype.c') AS c,
        group_concat(value, ' or ') FILTER (WHERE axis = 'dtype.bias') AS bias,
        group_concat(value, ' or ') FILTER (WHERE axis = 'layout.a') AS layout_a,
        group_concat(value, ' or ') FILTER (WHERE axis = 'layout.b') AS layout_b,
        group_concat(value, ' or ') FILTER (WHERE axis = 'layout.c') AS layout_c,
        group_concat(value, ' or ') FILTER (WHERE axis = 'transpose.a') AS transpose_a,
        group_concat(value, ' or ') FILTER (WHERE axis = 'transpose.b') AS transpose_b
    FROM met
    GROUP BY candidate_id, number
)
SELECT candidate_id, a, b, c, bias, layout_a, layout_b, layout_c, transpose_a, transpose_b,
    count(*) AS instantiations, nullif(sum(refused), 0) AS refused_by_host
FROM whole
GROUP BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
ORDER BY 1, 2, 3, 4, 5, 6, 7, 8, 9, 10;
