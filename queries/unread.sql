-- Which source was missing, unreadable or hidden by a macro?
-- No rows: every include was found and read.
SELECT u.kind, u.name, u.reason, e.path, e.line
FROM (
    SELECT kind, name, reason, evidence_id FROM unread
    UNION
    SELECT 'hidden_' || hides, macro, flag || ' would show it', evidence_id FROM hidden_code
) AS u
LEFT JOIN evidence AS e ON e.id = u.evidence_id
ORDER BY u.kind = 'sdk_header', u.kind, u.name, e.path, e.line;
