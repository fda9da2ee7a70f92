import numpy as np
import pytest
import sympy

import geneval_core as geneval
from geneval_core.studies import export


@pytest.mark.parametrize("optimizer", ["stlsq", "sr3", "ensemble"])
def test_each_optimiser_finds_the_terms_and_gives_its_curve(duffing, optimizer):
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    recovery = geneval.recover(duffing(10, 0, spread=0), optimizer=optimizer)
    assert recovery.equations["v"] == pytest.approx(
        {"x": -1, "v": -0.3, "u": 1, "x^3": -1}, rel=0.02
    )
    dense, sparse = recovery.curve[0], recovery.curve[-1]
    assert dense.terms > 5 > sparse.terms and dense.error < 0.1 < sparse.error
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_a_given_sparsity_is_used(duffing):
    recovery = geneval.recover(duffing(10, 0), sparsity=0.6)
    assert recovery.sparsity == 0.6 and "v" not in recovery.equations["v"]
    with pytest.raises(geneval.InputError, match="out of range"):
        geneval.recover(duffing(1, 0), sparsity=2)


def test_exports_keep_odd_names_as_text(duffing):
    odd = "x_1 $\\input{a}'"
    recovery = geneval.recover(duffing(10, 0).rename(columns={"x": odd, "v": "lambda"}))
    sides, module = recovery.to_sympy(), {}
    assert float(sides["lambda"].coeff(sympy.Symbol(odd, real=True), 3)) == pytest.approx(
        -1, abs=0.05
    )
    exec(export.python(sides), module)
    assert module["equations"].keys() == sides.keys()
    assert module["equations"]["lambda"].free_symbols == sides["lambda"].free_symbols
    assert r"\frac{d\lambda}{dt}" in recovery.to_latex() and r"\input" not in recovery.to_latex()
