-- What was measured (a gas that is over, or a lab's trend) comes before the forecast's outlook.
SELECT own.day, own.unit_id, rank, status, fault, probability, fault_set, reason, gas, value_ppm, limit_ppm, standard,
    gassing, severity, sampled_on, monitor_state, criticality, change, previous_status, action, resample_by,
    CASE WHEN own.limit_gas IS NULL THEN ahead.limit_gas ELSE own.limit_gas END AS limit_gas,
    CASE WHEN own.limit_gas IS NULL THEN ahead.next_limit_ppm ELSE own.next_limit_ppm END AS next_limit_ppm,
    CASE WHEN own.limit_gas IS NULL THEN ahead.days_to_limit ELSE own.days_to_limit END AS days_to_limit,
    CASE WHEN own.limit_gas IS NULL THEN ahead.days_to_limit_earliest ELSE own.days_to_limit_earliest END AS days_to_limit_earliest,
    CASE WHEN own.limit_gas IS NULL THEN ahead.days_to_limit_latest ELSE own.days_to_limit_latest END AS days_to_limit_latest,
    rule, act_since, risk, onset_on, onset_earliest, onset_latest, onset_gas, rate_ppm_per_day, rate_error_ppm_per_day,
    CASE WHEN own.upper_gas IS NULL THEN ahead.upper_gas ELSE own.upper_gas END AS upper_gas,
    CASE WHEN own.upper_gas IS NULL THEN ahead.upper_limit_ppm ELSE own.upper_limit_ppm END AS upper_limit_ppm,
    CASE WHEN own.upper_gas IS NULL THEN ahead.days_to_upper_limit ELSE own.days_to_upper_limit END AS days_to_upper_limit,
    CASE WHEN own.upper_gas IS NULL THEN ahead.days_to_upper_limit_earliest ELSE own.days_to_upper_limit_earliest END AS days_to_upper_limit_earliest,
    CASE WHEN own.upper_gas IS NULL THEN ahead.days_to_upper_limit_latest ELSE own.days_to_upper_limit_latest END AS days_to_upper_limit_latest,
    CASE WHEN own.upper_gas IS NULL THEN ahead.chance_in_7_days ELSE own.chance_in_7_days END AS chance_in_7_days,
    CASE WHEN own.upper_gas IS NULL THEN ahead.chance_in_30_days ELSE own.chance_in_30_days END AS chance_in_30_days,
    CASE WHEN own.upper_gas IS NULL THEN ahead.chance_in_90_days ELSE own.chance_in_90_days END AS chance_in_90_days,
    ahead.day AS outlook_on, family, family_probability
FROM rankings AS own
LEFT JOIN outlooks AS ahead ON ahead.day = own.outlook_on AND ahead.unit_id = own.unit_id
