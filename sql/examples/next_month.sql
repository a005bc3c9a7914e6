-- Where each unit's total hydrocarbons may be in 30 days.
SELECT unit_id, target_day, p10_ppm, p50_ppm, p90_ppm, model
FROM forecasts
WHERE issued_on = (SELECT MAX(issued_on) FROM forecasts) AND gas = 'thc' AND horizon_days = 30
ORDER BY p50_ppm DESC;
