-- How is the tiling data laid out, and where does each field go?
-- params: [candidate]
-- No rows: no tiling struct was found among the entry's arguments.
SELECT f.candidate_id, t.type AS struct, f.byte_offset, f.name, f.type, f.default_value,
    (SELECT group_concat(value, ', ') FROM json_each(f.destinations)) AS destinations, t.applies_when, e.path, e.line
FROM tiling_fields AS f
JOIN tilings AS t ON t.id = f.tiling_id
LEFT JOIN evidence AS e ON e.id = f.evidence_id
WHERE f.candidate_id IN the_candidate
ORDER BY f.candidate_id, f.rowid;
