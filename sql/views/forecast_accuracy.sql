SELECT issued_on, unit_id, gas, horizon_days, target_day, p10_ppm, p50_ppm, p90_ppm, last_ppm, model,
    is_gassing, actual_ppm,
    p50_ppm - actual_ppm AS error_ppm,
    ABS(p50_ppm - actual_ppm) AS absolute_error_ppm,
    ABS(last_ppm - actual_ppm) AS no_change_error_ppm,
    actual_ppm BETWEEN p10_ppm AND p90_ppm AS in_band
FROM (
    SELECT forecasts.*,
        CASE gas
            WHEN 'h2' THEN h2_ppm WHEN 'ch4' THEN ch4_ppm WHEN 'c2h6' THEN c2h6_ppm WHEN 'c2h4' THEN c2h4_ppm
            WHEN 'c2h2' THEN c2h2_ppm WHEN 'co' THEN co_ppm WHEN 'co2' THEN co2_ppm
            ELSE ch4_ppm + c2h6_ppm + c2h4_ppm + c2h2_ppm
        END AS actual_ppm
    FROM forecasts
    JOIN cleaned_days AS days ON days.unit_id = forecasts.unit_id AND days.source = 'monitor'
        AND days.day = forecasts.target_day AND days.superseded_on IS NULL
) AS arrived
WHERE actual_ppm IS NOT NULL AND NOT EXISTS (
    SELECT 1 FROM baseline_starts AS starts
    WHERE starts.unit_id = arrived.unit_id AND starts.source = 'monitor'
        AND starts.day > arrived.issued_on AND starts.day <= arrived.target_day
)
