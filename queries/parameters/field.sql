-- A Params leaf, or the argument or tiling field that fills it. Whole parts of a path match: baseM, schParams.
SELECT DISTINCT candidate_id, field_path
FROM (
    SELECT candidate_id, field_path, field_path AS name FROM params_fields
    UNION ALL
    SELECT candidate_id, field_path, source FROM mappings
)
WHERE instr('.' || replace(name, '[', '.[') || '.', '.' || replace(:field, '[', '.[') || '.')
