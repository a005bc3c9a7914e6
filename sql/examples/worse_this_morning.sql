-- Which units need attention, why, and how long is there?
SELECT rank, unit_id, status, change, fault, reason, action, limit_gas, days_to_limit_earliest, days_to_limit
FROM fleet_status
WHERE status > 1 OR status IS NULL
ORDER BY rank;
