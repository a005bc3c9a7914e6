SELECT site, CAST(COUNT(*) AS INTEGER) AS transformers, MAX(day) AS day, MIN(rank) AS rank,
    CASE WHEN MAX(status) > 1 OR SUM(units_without_data) = 0 THEN MAX(status) END AS status,
    CAST(SUM(units) AS INTEGER) AS units, CAST(SUM(units_at_act) AS INTEGER) AS units_at_act,
    CAST(SUM(units_at_watch) AS INTEGER) AS units_at_watch,
    CAST(SUM(units_without_data) AS INTEGER) AS units_without_data,
    CAST(SUM(units_with_poor_oil) AS INTEGER) AS units_with_poor_oil
FROM transformer_status
GROUP BY site
ORDER BY MIN(rank)
