-- With which template arguments is each entry launched?
-- params: [candidate]
-- No rows: nothing in the code read instantiates the entry.
SELECT i.candidate_id, i.number,
    (SELECT group_concat(value, ', ') FROM json_each(i.template_arguments)) AS template_arguments,
    refusal.path || ':' || refusal.line AS refused_by_host_at, e.path, e.line
FROM instantiations AS i
LEFT JOIN evidence AS e ON e.id = coalesce(
    (
        SELECT site.value FROM json_each(i.evidence_ids) AS site CROSS JOIN evidence AS cited ON cited.id = site.value
        WHERE cited.source_kind = 'example_or_ut'
    ),
    json_extract(i.evidence_ids, '$[0]')
)
LEFT JOIN evidence AS refusal ON refusal.id = i.refused_evidence_id
WHERE i.candidate_id IN the_candidate
ORDER BY i.candidate_id, i.number;
