SELECT ranking.rank, ranking.unit_id, ranking.day,
    verdict.status, verdict.fault, verdict.probability, verdict.fault_set, ranking.change, ranking.previous_status,
    verdict.reason, verdict.gas, verdict.value_ppm, verdict.limit_ppm, verdict.standard, verdict.gassing,
    verdict.severity, verdict.sampled_on, ranking.action, ranking.resample_by, ranking.limit_gas, ranking.next_limit_ppm,
    ranking.days_to_limit, ranking.days_to_limit_earliest, ranking.days_to_limit_latest,
    monitor.state AS monitor_state, units.site, units.criticality
FROM fleet_ranking AS ranking
JOIN diagnoses AS verdict ON verdict.day = ranking.day AND verdict.unit_id = ranking.unit_id
JOIN monitor_states AS monitor ON monitor.day = ranking.day AND monitor.unit_id = ranking.unit_id
LEFT JOIN units ON units.unit_id = ranking.unit_id
WHERE ranking.day = (SELECT MAX(day) FROM fleet_ranking)
ORDER BY ranking.rank
