SELECT asset, graph, newest_day, started_at, outcome, error,
    CASE
        WHEN outcome = 'failed' THEN 'failed'
        WHEN outcome = 'running' AND started_at < HOURS_BEFORE(CURRENT_TIMESTAMP, 6) THEN 'interrupted'
        WHEN asset = 'prompt' THEN NULL
        WHEN started_at < HOURS_BEFORE(CURRENT_TIMESTAMP, 36) THEN 'overdue'
        WHEN graph = 'transformers' AND newest_day < (
            SELECT DATE(MAX(HOURS_BEFORE(sampled_at, 48))) FROM unit_sources WHERE sampled_at <= CURRENT_TIMESTAMP
        ) THEN 'behind'
        WHEN has_stale_days = 1 OR EXISTS (
            SELECT 1 FROM changes
            WHERE changes.change_id > stages.change_id AND changes.first_day <= stages.newest_day
                AND CASE stages.graph
                    WHEN 'meters' THEN changes.kind = 'meters' ELSE changes.kind IN ('readings', 'events', 'units', 'cases')
                END
        ) THEN 'late data'
    END AS problem
FROM (
    SELECT runs.asset, graph, started_at, outcome, error, MAX(days.day) AS newest_day, MAX(days.change_id) AS change_id,
        MAX(CASE WHEN days.is_stale THEN 1 ELSE 0 END) AS has_stale_days
    FROM stage_runs AS runs
    LEFT JOIN stage_days AS days ON days.asset = runs.asset
    GROUP BY runs.asset, graph, started_at, outcome, error
) AS stages
UNION ALL
SELECT subject, 'input and notices', NULL, since, 'failed', message, kind
FROM problems
WHERE NOT is_dismissed AND kind NOT IN ('failed', 'interrupted', 'overdue')
