-- What must a launch pass, and what does the device do with it?
-- params: [candidate]
-- No rows: the launch's arguments were not settled.
SELECT a.candidate_id, a.kind, a.position, a.name, a.type, a.direction, a.launch_argument, a.device_use,
    a.null_meaning, a.applies_when, e.path, e.line
FROM abi_elements AS a
LEFT JOIN evidence AS e ON e.id = a.evidence_id
WHERE a.candidate_id IN the_candidate
ORDER BY a.candidate_id, a.position NULLS LAST, a.rowid;
