"""Domains in which one column predicts the label best, but differently in each. Simulated."""

import numpy as np
import pandas as pd

AGREEMENTS = (0.98, 0.85, 0.7, 0.1)


def spurious_domains(count=600, agreements=AGREEMENTS, seed=0):
    """As in Coloured MNIST: `shape` gives 80% everywhere, and `colour` agrees as often as given."""
    generator, frames = np.random.default_rng(seed), {}
    for number, agreement in enumerate(agreements):
        label = generator.integers(2, size=count)
        colour = label ^ (generator.random(count) > agreement)
        frames[f"site {number}"] = pd.DataFrame(
            {
                "shape": 1.7 * label + generator.normal(size=count),
                "colour": colour + 0.1 * generator.normal(size=count),
                "noise": generator.normal(size=count),
                "label": label,
            }
        )
    return frames
