"""Write the worked example of five states. Usage: python -m benchmarks.make_counties MIDWEST.csv

The file is plotnine/data/midwest.csv in the package plotnine.
"""

import sys
from pathlib import Path

import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

STATES = {"IL": "illinois", "IN": "indiana", "MI": "michigan", "OH": "ohio", "WI": "wisconsin"}
SOURCES = ("IL", "IN", "MI")
FACTORS = {
    "area": "area",
    "popdensity": "density",
    "perchsd": "high_school",
    "percollege": "college",
    "percprof": "professional",
    "percbelowpoverty": "poverty",
    "percchildbelowpovert": "child_poverty",
    "percadultpoverty": "adult_poverty",
    "percelderlypoverty": "elderly_poverty",
}


def main(path):
    midwest = pd.read_csv(path)
    factors, label = midwest[list(FACTORS)].rename(columns=FACTORS).round(3), midwest.inmetro
    taught = midwest.state.isin(SOURCES)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    chance = model.fit(factors[taught], label[taught]).predict_proba(factors)[:, 1]
    held_out = cross_val_predict(model, factors[taught], label[taught], method="predict_proba")
    chance[taught] = held_out[:, 1]
    table = factors.assign(metropolitan=label, predicted=chance.round(3))
    table.insert(0, "county", midwest.county.str.title())
    for state, rows in table.groupby(midwest.state):
        rows.to_csv(Path(__file__).parents[1] / "sample_data" / f"{STATES[state]}.csv", index=False)


if __name__ == "__main__":
    main(sys.argv[1])
