SELECT fleet_ranking.*
FROM fleet_ranking
WHERE day = (SELECT MAX(day) FROM fleet_ranking)
ORDER BY rank
