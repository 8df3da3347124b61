-- Which tiling fields land in a Params field of another name?
-- params: [candidate]
-- No rows: every tiling field that lands in a named field keeps its name.
SELECT DISTINCT m.candidate_id, m.source, m.field_path, m.expression, m.applies_when, e.path, e.line
FROM mappings AS m
LEFT JOIN evidence AS e ON e.id = m.evidence_id
WHERE m.candidate_id IN the_candidate AND instr(m.source, '.') AND m.field_path NOT LIKE '%]'
    -- rtrim drops the last name of a dotted path, so substr keeps just that name.
    AND substr(m.source, length(rtrim(m.source, replace(m.source, '.', ''))) + 1)
        <> substr(m.field_path, length(rtrim(m.field_path, replace(m.field_path, '.', ''))) + 1)
ORDER BY m.candidate_id, m.source, m.field_path, e.path, e.line, m.expression, m.applies_when;
