SELECT day, unit_id, state, reason, last_reading_on
FROM monitor_states
UNION ALL
SELECT day, unit_id, 'unreachable', MIN(device || ': ' || problem), NULL
FROM device_states AS polls
WHERE problem IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM monitor_states AS run WHERE run.day = polls.day AND run.unit_id = polls.unit_id)
GROUP BY day, unit_id
