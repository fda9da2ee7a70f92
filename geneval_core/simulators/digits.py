"""scikit-learn's handwritten digits, turned or coloured differently in each domain."""

from __future__ import annotations

import colorsys
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits

from geneval_core.simulators.catalogue import DIGITS_A_DOMAIN, DOMAINS, Simulation
from geneval_core.simulators.shifts import domain_random, labelled, of_domain, stacked

SIDE, _TABLE_SIDE = 32, 8
# A value for each domain.
_DEGREES = np.array([0, 15, 30, 45, 60, 75])
_OWN_COLOUR = np.array([0.95, 0.85, 0.7, 0.5, 0.3, 0.1])  # 0.1 is chance
_COLOURS = np.array([colorsys.hsv_to_rgb(digit / 10, 1, 1) for digit in range(10)])


@dataclass(frozen=True)
class _Digits:
    names: list[str]
    labels: np.ndarray
    images: np.ndarray  # samples × height × width × grey or RGB, in bytes


def digit_images(simulation: Simulation) -> Iterator[tuple[str, bytes]]:
    """File names and PNGs, in a folder a domain unless only one was asked for."""
    domains = simulation.domains or DOMAINS
    for domain in domains:
        digits, folder = _draw(simulation, domain), f"{domain}/" * (len(domains) > 1)
        for name, image in zip(digits.names, digits.images, strict=True):
            yield folder + name, cv2.imencode(".png", image[..., ::-1].copy())[1].tobytes()


def digit_labels(simulation: Simulation) -> pd.DataFrame:
    drawn = {domain: _draw(simulation, domain) for domain in simulation.domains or DOMAINS}
    frames = {d: pd.DataFrame({"file": of.names, "label": of.labels}) for d, of in drawn.items()}
    return stacked(frames, simulation)


def digit_table(simulation: Simulation) -> pd.DataFrame:
    """The same images as rows of 8 × 8 pixels from 0 to 1, named like `grey_3_4` or `red_3_4`."""
    frames, block = {}, SIDE // _TABLE_SIDE
    for domain in simulation.domains or DOMAINS:
        digits = _draw(simulation, domain)
        small = digits.images.reshape(simulation.n, *(_TABLE_SIDE, block) * 2, -1).mean((2, 4))
        channels = ("grey",) if small.shape[3] == 1 else ("red", "green", "blue")
        names = [f"{channels[c]}_{y}_{x}" for y, x, c in np.ndindex(small.shape[1:])]
        frames[domain] = labelled(small.reshape(simulation.n, -1) / 255, names, digits.labels)
    return stacked(frames, simulation)


def _draw(simulation: Simulation, domain: str) -> _Digits:
    source, random = load_digits(), domain_random(simulation, domain)
    # One shuffle for all seeds, so that no two domains share a digit.
    shuffled = np.random.default_rng(0).permutation(len(source.target))
    own = shuffled[DOMAINS.index(domain) :: len(DOMAINS)][:DIGITS_A_DOMAIN]
    chosen = random.permutation(own)[: simulation.n]
    labels = source.target[chosen]
    degrees = float(of_domain(_DEGREES, simulation, domain)) * (simulation.variant == "rotated")
    images = np.stack([_enlarged(image / 16, degrees) for image in source.images[chosen]])[
        ..., None
    ]
    if simulation.variant == "coloured":
        is_own = random.random(simulation.n) < of_domain(_OWN_COLOUR, simulation, domain)
        other = (labels + random.integers(1, 10, simulation.n)) % 10
        images = images * _COLOURS[np.where(is_own, labels, other), None, None]
    images = images + simulation.noise * images.std() * random.standard_normal(images.shape)
    names = [f"digit{number:04d}.png" for number in chosen]
    return _Digits(names, labels, np.round(255 * images.clip(0, 1)).astype(np.uint8))


def _enlarged(image: np.ndarray, degrees: float) -> np.ndarray:
    large = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)
    turn = cv2.getRotationMatrix2D(((SIDE - 1) / 2, (SIDE - 1) / 2), degrees, 1)
    return cv2.warpAffine(large, turn, (SIDE, SIDE))
