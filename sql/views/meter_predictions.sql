-- Predictions are stored once per network and profile. CROSS JOIN holds SQLite to this order of tables.
SELECT meter_id, day, level, rank, fault, probability, model
FROM (
    SELECT meters.meter_id, days.day, places.level, places.rank, days.model,
        CASE places.place
            WHEN 1 THEN category_1 WHEN 2 THEN category_2 WHEN 3 THEN category_3
            WHEN 4 THEN type_1 WHEN 5 THEN type_2 ELSE type_3
        END AS fault,
        CASE places.place
            WHEN 1 THEN category_1_probability WHEN 2 THEN category_2_probability WHEN 3 THEN category_3_probability
            WHEN 4 THEN type_1_probability WHEN 5 THEN type_2_probability ELSE type_3_probability
        END AS probability
    FROM meter_prediction_days AS days
    CROSS JOIN meters
    CROSS JOIN meter_profiles AS profiles
    CROSS JOIN (
        SELECT 1 AS place, 'category' AS level, 1 AS rank UNION ALL SELECT 2, 'category', 2
        UNION ALL SELECT 3, 'category', 3 UNION ALL SELECT 4, 'type', 1
        UNION ALL SELECT 5, 'type', 2 UNION ALL SELECT 6, 'type', 3
    ) AS places
    WHERE meters.in_service_from <= days.day AND (meters.failed_on IS NULL OR meters.failed_on > days.day)
        AND (meters.removed_on IS NULL OR meters.removed_on > days.day)
        AND profiles.model = days.model
        AND profiles.manufacturer = COALESCE(CASE WHEN uses_manufacturer THEN meters.manufacturer END, '')
        AND profiles.batch = COALESCE(CASE WHEN uses_batch THEN meters.batch END, '')
        AND profiles.supply_office = COALESCE(CASE WHEN uses_supply_office THEN meters.supply_office END, '')
        AND profiles.specification = COALESCE(CASE WHEN uses_specification THEN meters.specification END, '')
        AND profiles.communication = COALESCE(CASE WHEN uses_communication THEN meters.communication END, '')
        AND profiles.storage_time = COALESCE(CASE WHEN uses_storage_time THEN meters.storage_time END, '')
        AND profiles.running_time = COALESCE(CASE WHEN uses_running_time THEN (
            SELECT bands.running_time FROM meter_running_bands AS bands
            WHERE bands.day = days.day AND bands.installed_through >= meters.installed_on
            ORDER BY bands.installed_through LIMIT 1
        ) END, '')
) AS ranked
WHERE fault IS NOT NULL
