"""After the verdict: measure a model from a few labels, and find the training that holds up."""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from geneval_core.keywords import Options, explicit
from geneval_core.settings import Settings

if TYPE_CHECKING:
    from geneval_core.data.loading import Data
    from geneval_core.studies.audit.plan import Answers, AuditPlan
    from geneval_core.studies.compare.comparison import Comparison


@explicit(Options, without=("alpha", "score", "rule", "by"))
def audit(
    source: Data,
    target: Data,
    *,
    budget: int = 100,
    predictions: Data = None,
    positive: object = None,
    **options: Unpack[Options],
) -> AuditPlan:
    """Draw the samples of a target that are worth labelling.

    Args:
        source: What the model was trained on, with its labels.
        target: The new data. Several are pooled.
        budget: How many samples to label.
        predictions: The model's answers, unless they are the column that `prediction=` names.
        positive: Which of two classes sensitivity is about. By default it is 1, yes or true, or
            else the rarer one in the source.

    Returns:
        The plan: label the samples in `to_label`, and give the labels to `evaluate`.
    """
    from geneval_core.studies.audit.planning import plan_audit

    return plan_audit(source, target, predictions, Settings.of(**options), budget, positive)


@explicit(Options, without=("score", "rule", "by"))
def compare(
    source: Data, target: Data = None, *, answers: Answers | None = None, **options: Unpack[Options]
) -> Comparison:
    """Compare ways of training a small head, by holding each source out.

    Args:
        source: Two or more labelled domains: a list, a dict, or one table that `domain=` splits.
        target: Where the model is to work. It has no part in the recommendation.
        answers: Labels of the target, by sample, or an audit's sheet: ERM is also trained on them.

    Returns:
        The `learners`, and the `recommended` one, whose head `export` writes as ONNX.
    """
    from geneval_core.studies.audit.plan import answers_by_sample
    from geneval_core.studies.compare.study import compare_learners

    settings = Settings.of(**options)
    return compare_learners(
        source, target, settings, answers=answers_by_sample(answers, settings.label)
    )
