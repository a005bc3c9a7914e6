SELECT fleet_ranking.*
FROM fleet_ranking
WHERE day = (SELECT MAX(day) FROM rankings)
ORDER BY rank
