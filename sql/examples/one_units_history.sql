-- One unit's hydrogen, with estimates marked. Put your unit's id in place of the subquery.
SELECT day, ppm, is_imputed, p10_ppm, p90_ppm
FROM daily_gas
WHERE unit_id = (SELECT unit_id FROM fleet_status WHERE rank = 1) AND gas = 'h2'
ORDER BY day;
