-- What lies where in L1, L0 and UB?
-- params: [candidate]
-- No rows: the walk saw no buffer being placed.
SELECT b.candidate_id, b.location, b.holds, b.byte_offset, b.size, b.slots, b.capacity, b.applies_when, e.path, e.line
FROM buffers AS b
LEFT JOIN evidence AS e ON e.id = b.evidence_id
WHERE b.candidate_id IN the_candidate
ORDER BY b.candidate_id, b.location, b.rowid;
