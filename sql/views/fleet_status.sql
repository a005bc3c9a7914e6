SELECT ranking.day, ranking.unit_id, rank, status, fault, probability, fault_set, reason, gas, value_ppm, limit_ppm,
    standard, gassing, severity, sampled_on, monitor_state, criticality,
    CASE WHEN news.day IS NULL THEN ranking.change ELSE news.change END AS change,
    CASE WHEN news.day IS NULL THEN ranking.previous_status ELSE news.previous_status END AS previous_status,
    action, resample_by, limit_gas, next_limit_ppm, days_to_limit, days_to_limit_earliest, days_to_limit_latest,
    rule, act_since, risk, onset_on, onset_earliest, onset_latest, onset_gas, rate_ppm_per_day,
    rate_error_ppm_per_day, upper_gas, upper_limit_ppm, days_to_upper_limit, days_to_upper_limit_earliest,
    days_to_upper_limit_latest, chance_in_7_days, chance_in_30_days, chance_in_90_days, outlook_on,
    family, family_probability
FROM fleet_ranking AS ranking
LEFT JOIN news ON news.day = ranking.day AND news.unit_id = ranking.unit_id
WHERE ranking.day = (SELECT MAX(day) FROM rankings)
    -- Once every unit is retired, the newest ranking is an old one.
    AND NOT EXISTS (SELECT 1 FROM compartments WHERE unit_id = ranking.unit_id AND retired_on > ranking.day)
ORDER BY rank
