"""The samples to take, in the order of a round: site by site, the most pressing site first."""

import numpy as np
import pandas as pd

OVERDUE, DUE, TAKEN = "overdue", "due", "taken"
NO_SITE = "No site"
COLUMNS = ["site", "unit_id", "due_on", "state", "tests", "status", "rule", "why", "last_sampled_on", "taken_on"]


def samples_due(plan: pd.DataFrame, today: pd.Timestamp, ahead_days: int) -> pd.DataFrame:
    """`plan` has the rows of `sample_plan`. Within a site the gravest status comes first, then the earliest date."""
    due = plan[plan.due_on <= today + pd.Timedelta(days=ahead_days)]
    due = due.assign(
        state=pd.array(np.select([due.taken_on.notna(), due.due_on < today], [TAKEN, OVERDUE], DUE), "str"),
        is_taken=due.taken_on.notna(),
        # An unknown condition is more pressing than a routine one.
        gravity=due.status.fillna(1.5),
    ).sort_values(["is_taken", "gravity", "due_on", "rank"], ascending=[True, False, True, True])
    site_order = due.groupby("site", dropna=False, sort=False).ngroup()
    return due.iloc[np.argsort(site_order.to_numpy(), kind="stable")][COLUMNS].reset_index(drop=True)
