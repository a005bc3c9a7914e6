SELECT day, scope, name, horizon_days, last_day, in_service, expected_failures, p10_failures, p90_failures, model,
    actual_failures, expected_failures - actual_failures AS error,
    actual_failures BETWEEN p10_failures AND p90_failures AS in_range
FROM (
    SELECT said.*,
        CASE
            -- Most rows are of named batches, which an index finds.
            WHEN scope = 'batch' AND name <> 'unknown' THEN (
                SELECT COUNT(*) FROM meter_failed_lives
                WHERE batch = name AND is_failure AND started_on <= day AND ended_on > day AND ended_on <= last_day
            )
            ELSE (
                SELECT COUNT(*) FROM meter_failed_lives
                WHERE is_failure AND started_on <= day AND ended_on > day AND ended_on <= last_day
                    AND name = COALESCE(CASE scope
                        WHEN 'fleet' THEN 'all' WHEN 'batch' THEN batch WHEN 'supply_office' THEN supply_office
                        ELSE fault_type
                    END, 'unknown')
            )
        END AS actual_failures
    FROM meter_failure_forecasts AS said
    WHERE last_day <= (SELECT MAX(ended_on) FROM meter_failed_lives WHERE ended_on <= CURRENT_DATE)
) AS scored
