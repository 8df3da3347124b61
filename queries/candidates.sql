-- What does each entry run?
-- params: [candidate]
-- The launch is that of the first instantiation, at the first call that lies in an example or test.
-- No rows: no entry that reaches a kernel or block class was found.
SELECT a.*, e.path AS launch_path, e.line AS launch_line
FROM assemblies AS a
LEFT JOIN instantiations AS i ON i.candidate_id = a.candidate_id AND i.number = 1
LEFT JOIN evidence AS e ON e.id = coalesce(
    (
        SELECT site.value FROM json_each(i.evidence_ids) AS site CROSS JOIN evidence AS cited ON cited.id = site.value
        WHERE cited.source_kind = 'example_or_ut'
    ),
    json_extract(i.evidence_ids, '$[0]')
)
WHERE a.candidate_id IN the_candidate
ORDER BY a.path, a.line, e.path, e.line, a.candidate_id;
