import numpy as np
import pysindy
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import geneval_core as geneval
from geneval_core.data.loading import load_domains
from geneval_core.kinds.sparse import thresholded_least_squares
from geneval_core.progress import silent
from tests.support.pysindy_loops import disagreement, pysindy_photograph, pysindy_windows


@pytest.mark.filterwarnings("ignore:Sparsity parameter")
@given(st.integers(0, 1000), st.floats(0.01, 1.5), st.floats(0.001, 5))
def test_the_batched_solver_equals_pysindy(seed, threshold, ridge):
    random = np.random.default_rng(seed)
    library = random.normal(size=(4, 40, 8)) + random.normal(size=(4, 40, 1))
    targets = library @ (random.normal(size=(4, 8, 2)) ** 3) + random.normal(size=(4, 40, 2))
    gram, moments = torch.tensor(library.mT @ library), torch.tensor(targets.mT @ library)
    theirs = [
        pysindy.STLSQ(threshold, ridge, unbias=False).fit(x, y).coef_
        for x, y in zip(library, targets, strict=True)
    ]
    ours = thresholded_least_squares(gram, moments, threshold, ridge)
    np.testing.assert_allclose(ours, theirs, atol=1e-8)


def test_the_published_law_of_windows_equals_pysindy():
    frame = geneval.simulate("lorenz", n=60, rows=200).drop(columns="u")
    bound = geneval.fit(frame)
    content = bound.extractor.read(list(load_domains(frame[:2000], "few", bound.settings)))
    theirs = pysindy_windows(content.values.reshape(10, 200, 3), bound.extractor.law)
    assert disagreement(bound.extractor.extract(content, "cpu", silent).theta, theirs).max() < 1e-5


def test_the_published_law_of_photographs_equals_pysindy(eyes, eyes_bound):
    scored = eyes_bound.source.scored
    theirs = np.array([pysindy_photograph(eyes / "source" / n) for n in scored.samples.names[:3]])
    assert disagreement(scored.terms.values[:3, :60], theirs).max() < 1e-5
