-- LTRIM leaves an id from its first "/" on, so what comes before that is the transformer's id.
-- A sample that no run has judged yet is a newer one if it is 36 hours past the start of the last one's day, in any zone.
SELECT ranking.unit_id, COALESCE(own.site, parent.site, renamed.site) AS site, ranking.resample_by AS due_on,
    CASE WHEN ranking.rule = 'carbon oxides high' THEN 'gases, furans' ELSE 'gases' END || CASE
        WHEN EXISTS (SELECT 1 FROM oil_condition AS oil WHERE oil.unit_id = ranking.unit_id AND grade IN ('fair', 'poor'))
        THEN ', oil tests' ELSE ''
    END AS tests,
    ranking.status, COALESCE(verdict.resample_rule, ranking.rule) AS rule,
    CASE
        WHEN ranking.rule <> 'routine' OR ranking.rule IS NULL THEN ranking.reason
        WHEN ranking.last_sampled_on IS NULL THEN 'There is no lab sample yet.'
        ELSE 'The routine interval.'
    END AS why,
    ranking.last_sampled_on,
    CASE
        WHEN HOURS_BEFORE(newest.sampled_at, 14) <= CURRENT_TIMESTAMP
            AND (ranking.last_sampled_on IS NULL OR HOURS_BEFORE(newest.sampled_at, 36) >= ranking.last_sampled_on)
            AND EXISTS (
                SELECT 1 FROM readings AS bottle
                WHERE bottle.unit_id = newest.unit_id AND bottle.sampled_at = newest.sampled_at AND bottle.source = 'lab'
                    AND COALESCE(h2_ppm, ch4_ppm, c2h6_ppm, c2h4_ppm, c2h2_ppm) IS NOT NULL
            )
            AND (newest.sampled_at >= ranking.day OR ranking.unit_id IN (
                SELECT unit_id FROM changes
                WHERE kind = 'readings'
                    AND change_id > (SELECT MAX(change_id) FROM stage_days WHERE asset IN ('fleet_status', 'prompt'))
            ))
        THEN newest.sampled_at
    END AS taken_at,
    ranking.rank, ranking.day
FROM (
    SELECT day, unit_id, rank, status, rule, reason, resample_by,
        SUBSTR(unit_id, 1, LENGTH(unit_id) - LENGTH(LTRIM(unit_id, REPLACE(unit_id, '/', '')))) AS transformer_id,
        (SELECT MAX(lab.day) FROM lab_samples AS lab WHERE lab.unit_id = rankings.unit_id AND lab.day <= rankings.day)
            AS last_sampled_on
    FROM rankings
    WHERE day = (SELECT MAX(day) FROM rankings)
) AS ranking
LEFT JOIN diagnoses AS verdict ON verdict.day = ranking.day AND verdict.unit_id = ranking.unit_id
LEFT JOIN units AS own ON own.unit_id = ranking.unit_id
LEFT JOIN units AS parent ON parent.unit_id = ranking.transformer_id
LEFT JOIN compartments AS renamed ON renamed.unit_id = ranking.unit_id
LEFT JOIN unit_sources AS newest ON newest.unit_id = ranking.unit_id AND newest.source = 'lab'
