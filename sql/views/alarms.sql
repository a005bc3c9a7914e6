-- The episodes are those of the days as last run. Whether an open one is answered is the journal's to say.
SELECT unit_id, cause, opened_on, COALESCE(closed_on, CASE WHEN answer = 'closed by hand' THEN answered_on END) AS closed_on,
    severity, worsened_on, message,
    CASE WHEN closed_on IS NOT NULL OR answer = 'closed by hand' THEN 'closed' ELSE COALESCE(answer, 'new') END AS state,
    shelved_until, comment, author, worst_severity
FROM (
    SELECT episode.unit_id, episode.cause, episode.opened_on, episode.closed_on, episode.worsened_on,
        CASE WHEN episode.closed_on IS NULL THEN newest.severity ELSE episode.worst_severity END AS severity,
        episode.worst_severity,
        CASE WHEN raised.severity = newest.severity THEN raised.message ELSE newest.message END AS message,
        CASE
            WHEN answer.entry_id < raised.entry_id OR answer.severity < newest.severity THEN NULL
            WHEN answer.back_at <= CURRENT_TIMESTAMP THEN NULL
            ELSE answer.event
        END AS answer,
        answer.day AS answered_on, answer.shelved_until, answer.message AS comment, answer.author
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
    LEFT JOIN journal AS raised ON episode.closed_on IS NULL AND raised.entry_id = (
        SELECT MAX(entry_id) FROM journal
        WHERE subject = episode.unit_id AND cause = episode.cause AND event IN ('opened', 'worsened')
    )
    LEFT JOIN journal AS answer ON answer.entry_id = (
        SELECT MAX(entry_id) FROM journal
        WHERE subject = episode.unit_id AND cause = episode.cause AND event IN ('acknowledged', 'shelved', 'closed by hand')
            AND CASE
                WHEN episode.closed_on IS NOT NULL THEN day BETWEEN episode.opened_on AND episode.closed_on
                ELSE entry_id > (
                    SELECT COALESCE(MAX(entry_id), 0) FROM journal
                    WHERE subject = episode.unit_id AND cause = episode.cause AND event = 'opened'
                )
            END
    )
) AS answered
