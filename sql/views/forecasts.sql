SELECT issued_on, unit_id, gas, horizon_days, DAYS_AFTER(issued_on, horizon_days) AS target_day,
    CAST(p10_ppb AS DOUBLE PRECISION) / 1000 AS p10_ppm,
    CAST(p50_ppb AS DOUBLE PRECISION) / 1000 AS p50_ppm,
    CAST(p90_ppb AS DOUBLE PRECISION) / 1000 AS p90_ppm,
    CAST(last_ppb AS DOUBLE PRECISION) / 1000 AS last_ppm,
    COALESCE(model, 'fleet_blend') AS model,
    is_gassing
FROM stored_forecasts
