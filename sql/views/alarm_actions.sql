SELECT entry_id AS action_id, subject AS unit_id, cause, day, severity,
    CASE event WHEN 'closed by hand' THEN 'closed' ELSE event END AS action,
    shelved_until, message AS comment, author, recorded_at AS made_at
FROM journal
WHERE event IN ('acknowledged', 'shelved', 'closed by hand')
