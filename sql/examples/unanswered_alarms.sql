-- Alarms that nobody has answered, or that got worse since.
SELECT unit_id, cause, severity, opened_on, worsened_on, message
FROM alarms
WHERE state = 'new'
ORDER BY severity DESC, opened_on;
