"""How often does the alarm sound on healthy streams, and how soon after a change? (Simulated.)

Each stream has a calibration set of its own, drawn with it from one pool of scored recordings.
"""

import numpy as np

import geneval_core as geneval
from benchmarks.table import print_table
from geneval_core.conformal.martingale import Betting, Martingale, likeliest_change
from tests.support.plants import PLANTS, record

STREAMS, LENGTH, CALIBRATION, CHANGE_AT, ALPHA = 500, 1000, 160, 500, 0.05


def main():
    plant, random = PLANTS["Duffing"], np.random.default_rng(0)
    bound = geneval.fit(record(plant, 400, 0))

    def scores(count, seed, factor):
        return (
            bound.check(record(plant, count, seed, scale={"k": factor})).samples["score"].to_numpy()
        )

    healthy, rows = scores(12_000, 1, 1), []
    for factor in (1, 1.03, 1.05, 1.1, 1.3):
        changed, raised = scores(2000, 2, factor), []
        for _ in range(STREAMS):
            drawn = random.choice(healthy, CALIBRATION + LENGTH, replace=False)
            if factor != 1:
                drawn[CALIBRATION + CHANGE_AT :] = random.choice(
                    changed, LENGTH - CHANGE_AT, replace=False
                )
            calibration, stream = drawn[:CALIBRATION], drawn[CALIBRATION:]
            wealth = Martingale(calibration, Betting()).log_wealth(stream)
            for alarm in np.flatnonzero(wealth >= -np.log(ALPHA))[:1]:
                change = likeliest_change(calibration, stream[: alarm + 1], Betting())
                raised.append((alarm, change))
        if factor == 1:
            rows.append(("None", f"{len(raised) / STREAMS:.1%}", "–", "–", "–"))
            continue
        timely = [(alarm, change) for alarm, change in raised if alarm >= CHANGE_AT]
        delays = [alarm - CHANGE_AT + 1 for alarm, _ in timely]
        errors = [abs(change - CHANGE_AT) for _, change in timely]
        shares = (f"{count / STREAMS:.1%}" for count in (len(raised) - len(timely), len(timely)))
        medians = (f"{np.median(values):.0f}" for values in (delays, errors))
        rows.append((f"Stiffness + {factor - 1:.0%}", *shares, *medians))
    header = [
        "Change at sample 500",
        "False alarm",
        "Found",
        "Median delay",
        "Median error of its time",
    ]
    print_table(header, rows)


if __name__ == "__main__":
    main()
