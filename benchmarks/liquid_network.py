"""Does the network of `ltc` tell recordings apart that it never saw? (Simulated, x1 alone.)

Usage: python -m benchmarks.liquid_network [SYSTEM…]
"""

import sys

import numpy as np
import pandas as pd
import torch

from benchmarks.table import print_table
from geneval_core.kinds.recordings.template.advance import unreported
from geneval_core.kinds.recordings.template.estimates import estimate_parameters
from geneval_core.kinds.recordings.template.fit import searched
from geneval_core.kinds.recordings.template.fitting import fit_near
from geneval_core.kinds.recordings.template.identifiability import Identifiability
from geneval_core.kinds.recordings.template.ltc import train_network
from geneval_core.kinds.recordings.template.quality import Quality
from geneval_core.kinds.recordings.template.shooting import Shooting
from geneval_core.progress import silent
from geneval_core.simulators.plants import PLANTS
from geneval_core.simulators.trial import Trial
from geneval_core.systems.template import builtin_template
from tests.support.templates import observed_samples, template_text, wrong_guesses

SYSTEMS = ("lotka", "lorenz", "pathogen", "f8")
TRAINING, HELD_OUT, ROWS, NOISE = 32, 16, 400, 0.01


def recordings(name, random):
    """With each one's true parameters, which lie within 10% of the standard ones."""
    template, count, kept = builtin_template(name), 2 * (TRAINING + HELD_OUT), TRAINING + HELD_OUT
    # The treatment's efficacy is a share, so it is only drawn downward.
    truth = {
        p: value * random.uniform(0.9, 1 if p == "eta" else 1.1, count)
        for p, value in template.parameters.items()
    }
    with np.errstate(all="ignore"):
        log = PLANTS[name](Trial(template, truth, count, ROWS, "", 1.0, random))
    finite = np.flatnonzero(np.isfinite(log.states).all((0, 1)))[:kept]
    x1 = log.states[:, 0, finite].T
    x1 = x1 + NOISE * x1.std(1, keepdims=True) * random.standard_normal(x1.shape)
    columns = {"id": np.repeat(np.arange(kept), ROWS), "t": np.tile(log.time, kept)}
    columns |= {"x1": x1.ravel(), "u": log.inputs[:, 0, finite].T.ravel()}
    return pd.DataFrame(columns), np.stack([*truth.values()], 1)[finite]


def row(name):
    template, random = builtin_template(name), np.random.default_rng(0)
    data, truth = recordings(name, random)
    text = template_text(template, wrong_guesses(template.parameters, random))
    model, observed = observed_samples(data, text)
    training, fresh = observed[torch.arange(TRAINING)], observed[TRAINING + torch.arange(HELD_OUT)]
    model, fit, between = searched(Shooting(model, training[torch.arange(3)]), training, 0, silent)
    head, network = (
        train_network(Shooting(model, training), fit, 0, unreported, on).parameters(model, fresh)
        for on in (False, True)
    )
    refined = fit_near(Shooting(model, fresh), network, fit.q.median(0)[0], 0.0)
    variance, covered = Quality.of(Shooting(model, fresh), refined).effective_variance, []
    for sample, true in zip(torch.arange(HELD_OUT)[:, None], truth[TRAINING:], strict=True):
        deviation, q = model.tuning.prior_deviation, refined.q[sample].numpy()
        known = Identifiability.of(refined[sample], variance[sample], deviation, between, False)
        found = zip(estimate_parameters(model, q, known.of_median(q)).values(), true, strict=True)
        covered += [p.interval[0] <= value <= p.interval[1] for p, value in found if p.interval]
    errors = (model.values(q.numpy()) / truth[TRAINING:] - 1 for q in (head, network, refined.q))
    return (
        f"`{name}`",
        *(f"{np.abs(e).mean():.1%}" for e in errors),
        f"{sum(covered)} of {len(covered)}",
    )


if __name__ == "__main__":
    header = ["System", "The head alone", "With the network", "Refined by shooting", "Covered"]
    print_table(header, map(row, [name for name in SYSTEMS if name in sys.argv] or SYSTEMS))
