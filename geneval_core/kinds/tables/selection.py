"""For each column, the few terms of the others that predict it."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

NONE = -1
MOST_TERMS, _ROWS_A_TERM = 12, 15
SMALLEST_EXPLAINED = 0.15
_SMALLEST_GAIN, _EXACT = 0.02, 1e-6
_CURVED_WEIGHT = 0.5  # on the gain of a power or a product, which a few far rows can inflate
_MOST_FOR_PRODUCTS, _SHORTLIST = 150, 6


def select_terms(
    values: np.ndarray, known: np.ndarray, owners: np.ndarray, numeric: int, shifts: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each predictable coordinate with its terms: rows of three coordinates, padded with NONE.

    The first `numeric` coordinates are numbers, which also enter as squares, cubes and products
    after `shifts` is added to them. No column is predicted from a coordinate of its own `owner`.
    """
    rows, width = values.shape
    centred = values - values.mean(0)
    gram = centred.T @ centred
    linear = np.column_stack([np.arange(width), np.full((width, 2), NONE)])
    library = width + 2 * numeric + numeric**2 // 2
    screen = _Screen(values[:, :numeric])
    for target in range(width):
        present = known[:, target]
        count = int(present.sum())
        if count < 20 or np.ptp(values[present, target]) == 0:
            continue
        # A term must explain a larger share of the residual than the best useless one would.
        gain = max(_SMALLEST_GAIN, 1 - np.exp(-(2 * np.log(library) + 6) / count))
        own = centred if count == rows else values[present] - values[present].mean(0)
        own_gram = gram if count == rows else own.T @ own
        preference = (owners != owners[target]) * 1.0
        most = min(MOST_TERMS, count // _ROWS_A_TERM)
        chosen = _forward(own_gram, target, preference, gain, most)
        weights = np.linalg.lstsq(own_gram[np.ix_(chosen, chosen)], own_gram[chosen, target])[0]
        residual = np.zeros(rows)
        residual[present] = own[:, target] - own[:, chosen] @ weights
        terms = linear
        if len(curved := screen.promising(residual, target, gain)):
            extra = term_values(values[present], curved, shifts)
            extra -= extra.mean(0)
            across = own.T @ extra
            own_gram = np.block([[own_gram, across], [across.T, extra.T @ extra]])
            preference = np.append(preference, np.full(len(curved), _CURVED_WEIGHT))
            terms = np.vstack([linear, curved])
            chosen = _forward(own_gram, target, preference, gain, most)
        if chosen:
            yield target, terms[sorted(_backward(own_gram, target, chosen, gain))]


def term_values(values: np.ndarray, terms: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    result = values[:, terms[:, 0]]
    curved = terms[:, 1] != NONE
    if curved.any():
        first, second, third = (
            np.where(index == NONE, 1, values[:, index] + shifts[index].astype(values.dtype))
            for index in terms[curved].T
        )
        result[:, curved] = first * second * third
    return result


class _Screen:
    """Finds the squares, cubes and products that correlate with what a linear relation leaves."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = (numbers - numbers.mean(0)).astype(np.float32)
        squares = self.numbers**2
        cubes = squares * self.numbers
        cubes -= self.numbers * (squares**2).sum(0) / (squares.sum(0) + 1e-9)
        self.powers = [powers - powers.mean(0) for powers in (squares, cubes)]
        self.sizes = [(powers**2).sum(0) + 1e-3 for powers in self.powers]
        self.with_products = numbers.shape[1] <= _MOST_FOR_PRODUCTS
        if self.with_products:
            means = self.numbers.T @ self.numbers
            self.product_sizes = (squares.T @ squares - means**2 / len(numbers)).clip(1e-3)

    def promising(self, residual: np.ndarray, target: int, gain: float) -> np.ndarray:
        residual = residual.astype(np.float32)
        least = 0.5 * gain * max(float(residual @ residual), 1e-12)
        found: list[tuple[int, int, int]] = []
        for power, (powers, sizes) in enumerate(zip(self.powers, self.sizes, strict=True), 2):
            for a in _best((residual @ powers) ** 2 / sizes, least):
                found += [(a, a, NONE), (a, a, a)][: power - 1]
        if self.with_products:
            moments = self.numbers.T @ (self.numbers * residual[:, None])
            gains = np.triu(moments**2 / self.product_sizes, 1)
            gains[target : target + 1] = gains[:, target : target + 1] = 0
            found += [(*divmod(pair, len(gains)), NONE) for pair in _best(gains.ravel(), least)]
        usable = [term for term in dict.fromkeys(found) if target not in term]
        return np.array(usable, int).reshape(-1, 3)


def _best(gains: np.ndarray, least: float) -> list[int]:
    above = np.flatnonzero(gains > least)
    return above[np.argsort(-gains[above], stable=True)[:_SHORTLIST]].tolist()


def _forward(
    gram: np.ndarray, target: int, preference: np.ndarray, gain: float, most: int
) -> list[int]:
    """Orthogonal least squares: add the term that explains most, while it explains enough."""
    sizes, moments = gram.diagonal().copy(), gram[target].copy()
    total = left = gram[target, target]
    chosen: list[int] = []
    basis = np.zeros((MOST_TERMS, len(gram)))
    while len(chosen) < most:
        usable = sizes > 1e-9 * gram.diagonal() + 1e-12
        gains = np.where(usable, moments**2 / np.maximum(sizes, 1e-12), 0)
        best = int((gains * preference).argmax())
        if gains[best] * preference[best] < gain * left or left < _EXACT * total:
            break
        direction = (gram[best] - basis[:, best] @ basis) / np.sqrt(sizes[best])
        moments -= direction * moments[best] / np.sqrt(sizes[best])
        sizes, left = sizes - direction**2, left - gains[best]
        basis[len(chosen)] = direction
        chosen.append(best)
    return chosen if left < (1 - SMALLEST_EXPLAINED) * total else []


def _backward(gram: np.ndarray, target: int, chosen: list[int], gain: float) -> list[int]:
    """Drop the early stand-ins that later terms made needless."""
    total = gram[target, target]
    while len(chosen) > 1:
        inverse = np.linalg.pinv(gram[np.ix_(chosen, chosen)], hermitian=True)
        weights = inverse @ gram[chosen, target]
        rises = weights**2 / np.maximum(inverse.diagonal(), 1e-300)
        left = total - weights @ gram[chosen, target]
        if rises.min() >= gain * max(left, _EXACT * total):
            break
        chosen.pop(int(rises.argmin()))
    return chosen
