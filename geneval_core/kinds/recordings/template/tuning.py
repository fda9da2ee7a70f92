"""The tuned constants on which a sample's fit, and so its score, depends."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """Stored with a bound, so that a better default never changes a saved bound's scores."""

    # A parameter is unit·sinh(q), with its guess at this q. Down to a tenth of the guess q acts as
    # a logarithm, so steps are relative; below that it passes through zero to the other sign.
    guess_at: float = 3.0
    prior_deviation: float = 0.5  # of q

    segment: int = 10  # rows that shooting integrates from one node
    rows_a_unit: int = 4  # of the physics-informed network
    gap_weights: tuple[float, ...] = (3.0, 10.0, 30.0)  # in the order in which they are used
    most_trust: float = 5.0  # the largest weight of one sensor over the average one
    farthest_start: float = 1e4  # times a state's size: a simulated start beyond it diverged

    most_rounds: int = 50  # of Levenberg–Marquardt
    rounds_a_weight: int = 15
    slow_fall: float = 0.05  # when the cost falls by a smaller share, the next weight is used
    converged: float = 0.3  # when a step's predicted fall of χ² is below this
    longest_step: float = 1.0  # of q
    correlated_rows: float = 20.0  # errors beyond the noise are autocorrelated: so many are as one
    fewest_errors: float = 20.0  # the least effective number of errors in a sample

    quiet_variance: float = 1e-7  # of a state's own: a smaller misfit is numerical
    poor_fit: float = 4.0  # standard errors of excess variance, beyond which other starts are tried
    residual_chance: float = 2.0  # standard errors of excess variance that count for nothing
    many_parameters: int = 20  # with more, the one that moved most gets a view of its own
    worst_rows: int = 8  # over which errors are averaged, to see a brief fault
    usual_worst: float = 3.0  # deviations that noise alone gives such an average
