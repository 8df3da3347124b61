-- What does this header affect?
-- params: header
-- The strongest tie is given: it defines a member, its lines are cited, the walk entered it, or it is only included.
-- No rows: no candidate's entry or launch includes it, at any depth.
WITH includers (header, path) AS (
    SELECT path, path FROM the_header
    UNION
    SELECT r.header, i.path FROM includers AS r JOIN includes AS i ON i.included = r.path
), starts AS (
    SELECT m.candidate_id, e.path
    FROM assembly_members AS m JOIN evidence AS e ON e.id = m.evidence_id
    WHERE m.role = 'kernel_entry'
    UNION
    SELECT i.candidate_id, e.path
    FROM instantiations AS i, json_each(i.evidence_ids) AS launch JOIN evidence AS e ON e.id = launch.value
), cited AS MATERIALIZED (
    SELECT id, path FROM evidence WHERE path IN the_header
), ties (candidate_id, header, strength, tie) AS (
    SELECT m.candidate_id, e.path, 1, 'defines its ' || group_concat(DISTINCT m.role)
    FROM assembly_members AS m JOIN cited AS e ON e.id = m.evidence_id
    WHERE m.status = 'resolved'
    GROUP BY m.candidate_id, e.path
    UNION ALL
    SELECT c.id, e.path, 2, 'lines cited: ' || count(*)
    FROM candidates AS c CROSS JOIN json_each(c.evidence_ids) AS ref CROSS JOIN cited AS e ON e.id = ref.value
    GROUP BY c.id, e.path
    UNION ALL
    SELECT c.id, entered.value, 3, 'entered by the walk'
    FROM candidates AS c, json_each(c.frontier) AS entered
    WHERE entered.value IN the_header
    UNION ALL
    SELECT s.candidate_id, r.header, 4, 'only included' FROM starts AS s JOIN includers AS r ON r.path = s.path
)
SELECT candidate_id, tie, header
FROM (SELECT candidate_id, header, min(strength) AS strength, tie FROM ties GROUP BY candidate_id, header)
ORDER BY header, strength, candidate_id;
