"""NannyML's CBPE, in an environment of its own. Usage: python cbpe.py QUESTIONS.npz ANSWERS.npy

Question N has the arrays `labels N` and `reference N` (probabilities), and `target N M` for each M.
"""

import os
import sys
import warnings

import numpy as np
import pandas as pd

os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"


def frame_of(shares, classes):
    """CBPE takes only the classes that the reference has."""
    kept = shares[:, classes] + 1e-12
    kept /= kept.sum(1, keepdims=True)
    frame = pd.DataFrame(kept, columns=[f"p{code}" for code in range(len(classes))])
    return frame.assign(predicted=kept.argmax(1))


def answers(labels, reference, targets):
    import nannyml

    classes, codes = np.unique(labels, return_inverse=True)
    binary = len(classes) == 2
    estimator = nannyml.CBPE(
        y_pred_proba="p1" if binary else {code: f"p{code}" for code in range(len(classes))},
        y_pred="predicted",
        y_true="label",
        metrics=["accuracy"],
        chunk_number=1,
        problem_type="classification_binary" if binary else "classification_multiclass",
    ).fit(frame_of(reference, classes).assign(label=codes))
    for shares in targets:
        result = estimator.estimate(frame_of(shares, classes)).filter(period="analysis")
        yield result.to_df()["accuracy", "value"].iloc[0]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    asked, found = np.load(sys.argv[1]), []
    for name in [name.split()[1] for name in asked if name.startswith("labels")]:
        targets = [asked[key] for key in asked if key.startswith(f"target {name} ")]
        try:
            found += list(answers(asked[f"labels {name}"], asked[f"reference {name}"], targets))
        except Exception as error:  # it refuses some references, such as one with a lone sample
            print(f"CBPE gave no answer: {str(error)[:100]}", file=sys.stderr)
            found += [np.nan] * len(targets)
    np.save(sys.argv[2], found)
