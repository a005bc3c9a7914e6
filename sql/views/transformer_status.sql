WITH unit AS (
    SELECT COALESCE(part.transformer, fleet.unit_id) AS transformer, part.site, fleet.day, fleet.unit_id, fleet.rank,
        fleet.status, fleet.fault, fleet.reason,
        CASE WHEN EXISTS (
            SELECT 1 FROM oil_condition AS oil WHERE oil.unit_id = fleet.unit_id AND oil.grade = 'poor'
        ) THEN 1 ELSE 0 END AS has_poor_oil,
        -- No data comes before routine, since it must not read as normal.
        ROW_NUMBER() OVER (
            PARTITION BY COALESCE(part.transformer, fleet.unit_id) ORDER BY COALESCE(fleet.status, 1.5) DESC, fleet.rank
        ) AS place
    FROM fleet_status AS fleet
    LEFT JOIN compartments AS part ON part.unit_id = fleet.unit_id
)
SELECT worst.transformer, total.site, worst.day, total.rank, worst.status, total.units, total.units_at_act,
    total.units_at_watch, total.units_without_data, total.units_with_poor_oil, worst.unit_id AS leading_unit,
    worst.fault, worst.reason
FROM unit AS worst
JOIN (
    SELECT transformer, MIN(site) AS site, MIN(rank) AS rank, CAST(COUNT(*) AS INTEGER) AS units,
        CAST(COUNT(CASE WHEN status = 3 THEN 1 END) AS INTEGER) AS units_at_act,
        CAST(COUNT(CASE WHEN status = 2 THEN 1 END) AS INTEGER) AS units_at_watch,
        CAST(COUNT(*) - COUNT(status) AS INTEGER) AS units_without_data,
        CAST(SUM(has_poor_oil) AS INTEGER) AS units_with_poor_oil
    FROM unit
    GROUP BY transformer
) AS total ON total.transformer = worst.transformer
WHERE worst.place = 1
ORDER BY total.rank
