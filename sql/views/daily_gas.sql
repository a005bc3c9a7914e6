SELECT unit_id, day, gas, ppm, FALSE AS is_imputed, source,
    CAST(NULL AS DOUBLE PRECISION) AS p10_ppm, CAST(NULL AS DOUBLE PRECISION) AS p90_ppm
FROM (
    SELECT days.unit_id, days.day, days.source, gases.gas,
        CASE gases.gas
            WHEN 'h2' THEN h2_ppm WHEN 'ch4' THEN ch4_ppm WHEN 'c2h6' THEN c2h6_ppm WHEN 'c2h4' THEN c2h4_ppm
            WHEN 'c2h2' THEN c2h2_ppm WHEN 'co' THEN co_ppm WHEN 'co2' THEN co2_ppm
            ELSE ch4_ppm + c2h6_ppm + c2h4_ppm + c2h2_ppm
        END AS ppm
    FROM cleaned_days AS days
    CROSS JOIN (
        SELECT 'h2' AS gas UNION ALL SELECT 'ch4' UNION ALL SELECT 'c2h6' UNION ALL SELECT 'c2h4'
        UNION ALL SELECT 'c2h2' UNION ALL SELECT 'co' UNION ALL SELECT 'co2' UNION ALL SELECT 'thc'
    ) AS gases
    WHERE days.superseded_on IS NULL
) AS measured
WHERE ppm IS NOT NULL AND (source = 'monitor' OR NOT EXISTS (
    SELECT 1 FROM cleaned_days AS monitor
    WHERE monitor.unit_id = measured.unit_id AND monitor.source = 'monitor' AND monitor.day = measured.day
        AND monitor.superseded_on IS NULL
        AND CASE measured.gas
            WHEN 'h2' THEN h2_ppm WHEN 'ch4' THEN ch4_ppm WHEN 'c2h6' THEN c2h6_ppm WHEN 'c2h4' THEN c2h4_ppm
            WHEN 'c2h2' THEN c2h2_ppm WHEN 'co' THEN co_ppm WHEN 'co2' THEN co2_ppm
            ELSE ch4_ppm + c2h6_ppm + c2h4_ppm + c2h2_ppm
        END IS NOT NULL
))
UNION ALL
SELECT unit_id, day, gas, ppm, TRUE, 'imputed', p10_ppm, p90_ppm
FROM imputed_values AS imputed
WHERE NOT EXISTS (
    SELECT 1 FROM cleaned_days AS days
    WHERE days.unit_id = imputed.unit_id AND days.source IN ('monitor', 'lab') AND days.day = imputed.day
        AND days.superseded_on IS NULL
        AND CASE imputed.gas
            WHEN 'h2' THEN h2_ppm WHEN 'ch4' THEN ch4_ppm WHEN 'c2h6' THEN c2h6_ppm WHEN 'c2h4' THEN c2h4_ppm
            WHEN 'c2h2' THEN c2h2_ppm WHEN 'co' THEN co_ppm WHEN 'co2' THEN co2_ppm
            ELSE ch4_ppm + c2h6_ppm + c2h4_ppm + c2h2_ppm
        END IS NOT NULL
)
