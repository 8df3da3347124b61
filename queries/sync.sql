-- Where do the cores and pipes signal and wait?
-- params: [candidate]
-- No rows: the walk reached no flag or barrier.
SELECT s.candidate_id, s.core, s.operation, s.pipe, s.flag, s.symbol, s.applies_when, e.path, e.line
FROM sync_events AS s
LEFT JOIN evidence AS e ON e.id = s.evidence_id
WHERE s.candidate_id IN the_candidate
ORDER BY s.candidate_id, s.core, s.rowid;
