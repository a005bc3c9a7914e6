-- Monitors that need repair.
SELECT unit_id, state, reason, last_reading_on
FROM monitor_health
WHERE day = (SELECT MAX(day) FROM fleet_status) AND state NOT IN ('ok', 'no monitor')
ORDER BY state, unit_id;
