"""Drawn fundus photographs. They exercise the method; they are not anatomy."""

from __future__ import annotations

import math
from collections.abc import Iterator

import cv2
import numpy as np

from geneval_core.simulators.catalogue import Simulation

SIDE = 320
_Point = tuple[float, float]


def simulate_photographs(simulation: Simulation, side: int = SIDE) -> Iterator[tuple[str, bytes]]:
    """File names and JPEGs. Two eyes make a patient, and share a pigment."""
    for number in range(simulation.n):
        patient, is_left = divmod(number, 2)
        pigment = np.random.default_rng([simulation.seed, patient, 2]).normal(size=3)
        random = np.random.default_rng([simulation.seed, patient, is_left])
        image = _eye(random, pigment, simulation, side)
        image = _through_camera(image[:, ::-1] if is_left else image, random, simulation)
        jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 88])[1].tobytes()
        comment = f"Simulated by: {simulation.command()}".encode()
        marker = b"\xff\xfe" + (len(comment) + 2).to_bytes(2) + comment
        after_header = 4 + int.from_bytes(jpeg[4:6])
        name = f"sim{patient:04d}_{'left' if is_left else 'right'}.jpg"
        yield name, jpeg[:after_header] + marker + jpeg[after_header:]


def _eye(
    random: np.random.Generator, pigment: np.ndarray, simulation: Simulation, side: int
) -> np.ndarray:
    """BGR in 0…1. Positions are in radii of the field, from its centre."""
    colour = np.array([0.16, 0.36, 0.74]) * np.exp(pigment * [0.2, 0.12, 0.06])
    mottle = sum(
        strength
        * cv2.resize(
            random.normal(size=(cells, cells)), (side, side), interpolation=cv2.INTER_CUBIC
        )
        for cells, strength in ((5, 0.04), (24, 0.018), (90, random.uniform(0.008, 0.016)))
    )
    image = (colour * (1 + np.asarray(mottle)[..., None] * [1.0, 1.2, 0.7])).astype(np.float32)
    disc = (random.normal(0.5, 0.05), random.normal(-0.04, 0.05))
    macula = (disc[0] - random.normal(0.62, 0.03), random.normal(0.02, 0.03))
    image *= 1 - _blob(side, macula, 0.17) * random.uniform(0.2, 0.4)
    bright = np.minimum(1, 1.8 * _blob(side, disc, random.uniform(0.09, 0.12)) ** 2)
    image += bright * (np.array([0.55, 0.82, 0.97], np.float32) - image)
    image *= 1 - _vessels(random, disc, side) * random.uniform(0.8, 1.1) * np.array(
        [0.5, 0.55, 0.28], np.float32
    )
    if simulation.variant == "lesions":
        for tint, count in (([0.08, 0.1, 0.42], 30), ([0.45, 0.85, 0.95], 40)):
            spots = _spots(
                random, round(count * simulation.severity * random.uniform(0.3, 1.5)), side
            )
            image += spots * (np.array(tint, np.float32) - image)
    return image


def _through_camera(
    image: np.ndarray, random: np.random.Generator, simulation: Simulation
) -> np.ndarray:
    side, severity = len(image), simulation.severity
    blur, grain = random.uniform(0.5, 0.9), simulation.noise * random.uniform(0.6, 1.0)
    if simulation.variant == "haze":
        veil = min(0.9, severity * random.uniform(0.15, 0.5))
        image = (1 - veil) * image + veil * np.array([0.42, 0.55, 0.68], np.float32)
        blur += severity * random.uniform(0.3, 1.8)
    image = cv2.GaussianBlur(np.ascontiguousarray(image), (0, 0), blur * side / SIDE)
    if simulation.variant == "camera":
        detail = image - cv2.GaussianBlur(image, (0, 0), 2 * side / SIDE)
        crosstalk = np.array([[0.15, 0.2, 0], [0, 0, 0.08], [0, 0.1, -0.2]], np.float32)
        image = (image + 0.7 * severity * detail) @ (
            np.eye(3, dtype=np.float32) + severity * crosstalk
        ).T
    light = 0.4 + 0.68 * _blob(side, (random.normal(0, 0.12), random.normal(0, 0.12)), 1.1)
    image = image * light * random.uniform(0.8, 1.1)
    image += grain * random.standard_normal(image.shape, np.float32)
    field = np.clip((_blob(side, (0, 0), 0.97) - np.exp(-1)) * side, 0, 1)
    return (np.clip(image * field, 0, 1) * 255 + 0.5).astype(np.uint8)


def _blob(side: int, centre: _Point, radius: float) -> np.ndarray:
    axis = np.linspace(-1, 1, side, dtype=np.float32)
    across, down = (np.exp(-(((axis - at) / radius) ** 2)) for at in centre)
    return np.outer(down, across)[..., None]


def _vessels(random: np.random.Generator, disc: _Point, side: int) -> np.ndarray:
    """Arcades that leave the disc, curve around the macula and branch as they thin."""
    canvas = np.zeros((2 * side, 2 * side), np.uint8)  # halved at the end, against aliasing
    trunks = [(1.75, 0.055), (1.5, 0.06), (1.0, -0.01), (0.5, 0.0)]
    growing = [
        (*disc, sign * random.normal(angle, 0.1), sign * bend, random.uniform(0.016, 0.024))
        for angle, bend in trunks
        for sign in (1, -1)
    ]
    while growing:
        x, y, heading, bend, width = growing.pop()
        while width > 0.005 and math.hypot(x, y) < 1.05:
            heading += bend + random.normal(0, 0.09)
            start = int((x + 1) * side), int((y + 1) * side)
            x, y = x + 0.035 * math.cos(heading), y + 0.035 * math.sin(heading)
            end = int((x + 1) * side), int((y + 1) * side)
            shade = min(255, int(70 + 9000 * width))
            cv2.line(canvas, start, end, shade, max(1, round(width * side)))
            width, bend = width * 0.975, bend * 0.985
            if random.random() < 0.11:
                growing.append((x, y, heading + random.choice([-0.8, 0.8]), 0.0, width * 0.6))
    smooth = cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA)
    return smooth[..., None] / np.float32(255)


def _spots(random: np.random.Generator, count: int, side: int) -> np.ndarray:
    canvas = np.zeros((side, side), np.float32)
    for _ in range(count):
        x, y = ((random.normal(0, 0.38, 2) + 1) * side / 2).astype(int).tolist()
        long, short = np.ceil(random.uniform(0.003, 0.014, 2) * side).astype(int).tolist()
        strength = random.uniform(0.4, 0.9)
        cv2.ellipse(canvas, (x, y), (long, short), random.uniform(0, 180), 0, 360, strength, -1)
    return canvas[..., None]
