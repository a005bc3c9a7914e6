-- Whether each stage is current: problem is NULL when it is.
SELECT asset, newest_day, problem, error
FROM pipeline_health
ORDER BY problem IS NULL, asset;
