SELECT episode.unit_id, episode.cause, episode.opened_on, episode.closed_on,
    CASE WHEN episode.closed_on IS NULL THEN newest.severity ELSE episode.worst_severity END AS severity,
    episode.worsened_on,
    newest.message,
    CASE
        WHEN episode.closed_on IS NOT NULL THEN 'closed'
        WHEN answer.day IS NULL OR answer.day < episode.worsened_on OR answer.severity < newest.severity THEN 'new'
        WHEN answer.shelved_until < (SELECT MAX(day) FROM stage_days WHERE asset = 'alarms') THEN 'new'
        ELSE answer.action
    END AS state,
    answer.shelved_until, answer.comment, answer.author, episode.worst_severity
FROM (
    SELECT unit_id, cause, opened_on, MAX(severity) AS worst_severity,
        MAX(CASE WHEN change = 'closed' THEN day END) AS closed_on,
        MAX(CASE WHEN change = 'worsened' THEN day END) AS worsened_on,
        MAX(CASE WHEN change <> 'closed' THEN day END) AS updated_on
    FROM alarm_updates
    GROUP BY unit_id, cause, opened_on
) AS episode
JOIN alarm_updates AS newest
    ON newest.unit_id = episode.unit_id AND newest.cause = episode.cause AND newest.opened_on = episode.opened_on
    AND newest.day = episode.updated_on
LEFT JOIN alarm_actions AS answer ON answer.action_id = (
    SELECT MAX(action_id) FROM alarm_actions AS actions
    WHERE actions.unit_id = episode.unit_id AND actions.cause = episode.cause
        AND actions.day BETWEEN episode.opened_on AND COALESCE(episode.closed_on, actions.day)
)
