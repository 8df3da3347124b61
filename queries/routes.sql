-- Which routing does each copy and Mmad reach?
-- params: [candidate]
-- No rows: the walk reached no Tensor API call.
SELECT candidate_id, api, effect, status, routing, reason, applies_when, path, line, routing_path, routing_line
FROM routes
WHERE candidate_id IN the_candidate
ORDER BY candidate_id, path, line, api, effect, routing, applies_when;
