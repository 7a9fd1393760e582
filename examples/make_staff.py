"""Write staff.csv and staff_today.csv, the tables of docs/decisions.md. The people in them are random numbers."""

from pathlib import Path

import numpy as np
import pandas as pd

PAST, TODAY, TEAMS = 1000, 200, 60

random, rows = np.random.default_rng(0), PAST + TODAY
staff = pd.DataFrame(
    {
        "staff_id": [f"{number:05}" for number in random.permutation(5000)[:rows]],
        "team": [f"T{number:02}" for number in random.integers(TEAMS, size=rows)],
        "role": random.choice(["sales", "support", "engineering", "office"], rows),
        "years": random.gamma(2, 3, rows).round(1),
        "pay": (random.lognormal(10.7, 0.3, rows) // 100 * 100).astype(int),
        "overtime": random.choice(["yes", "no"], rows, p=[0.3, 0.7]),
        "satisfaction": random.integers(1, 6, rows),
        "commute_km": random.integers(1, 50, rows),
    }
)
log_odds = (
    -0.6
    + 1.3 * (staff["overtime"] == "yes")
    + 0.6 * (staff["role"] == "sales")
    - 0.4 * staff["satisfaction"]
    - 0.13 * staff["years"]
    - 1.2 * (np.log(staff["pay"]) - 10.7)
)
left = random.random(rows) < 1 / (1 + np.exp(-log_odds))
# An exit interview is held once someone has resigned, so it is the answer with a little noise.
interviewed = left ^ (random.random(rows) < 0.02)
known = staff.assign(exit_interview=np.where(interviewed, "held", "not held"), left=np.where(left, "yes", "no"))
known[:PAST].to_csv(Path(__file__).with_name("staff.csv"), index=False)
staff[PAST:].to_csv(Path(__file__).with_name("staff_today.csv"), index=False)
