SELECT unit_id, day, gas, lab_ppm, monitor_ppm, monitor_ppm - lab_ppm AS bias_ppm,
    100 * (monitor_ppm - lab_ppm) / NULLIF(lab_ppm, 0) AS bias_percent
FROM (
    SELECT lab.unit_id, lab.day, gases.gas,
        CASE gases.gas
            WHEN 'h2' THEN lab.h2_ppm WHEN 'ch4' THEN lab.ch4_ppm WHEN 'c2h6' THEN lab.c2h6_ppm
            WHEN 'c2h4' THEN lab.c2h4_ppm WHEN 'c2h2' THEN lab.c2h2_ppm WHEN 'co' THEN lab.co_ppm ELSE lab.co2_ppm
        END AS lab_ppm,
        CASE gases.gas
            WHEN 'h2' THEN monitor.h2_ppm WHEN 'ch4' THEN monitor.ch4_ppm WHEN 'c2h6' THEN monitor.c2h6_ppm
            WHEN 'c2h4' THEN monitor.c2h4_ppm WHEN 'c2h2' THEN monitor.c2h2_ppm WHEN 'co' THEN monitor.co_ppm
            ELSE monitor.co2_ppm
        END AS monitor_ppm
    FROM cleaned_days AS lab
    JOIN cleaned_days AS monitor ON monitor.unit_id = lab.unit_id AND monitor.source = 'monitor' AND monitor.day = lab.day
    CROSS JOIN (
        SELECT 'h2' AS gas UNION ALL SELECT 'ch4' UNION ALL SELECT 'c2h6' UNION ALL SELECT 'c2h4'
        UNION ALL SELECT 'c2h2' UNION ALL SELECT 'co' UNION ALL SELECT 'co2'
    ) AS gases
    WHERE lab.source = 'lab' AND lab.superseded_on IS NULL AND monitor.superseded_on IS NULL
) AS pairs
WHERE lab_ppm IS NOT NULL AND monitor_ppm IS NOT NULL
