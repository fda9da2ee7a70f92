"""WAV, with full scale as ±1, so that files of different bit depths compare."""

from __future__ import annotations

import warnings

import numpy as np

from geneval_core.data.domain import Table
from geneval_core.data.readers.base import Content, Reader
from geneval_core.data.readers.signals import Block, Channel, signal_table, spans


def _accepts(content: Content) -> bool:
    return content.magic[:4] in (b"RIFF", b"RIFX", b"RF64") and content.magic[8:12] == b"WAVE"


def _read(content: Content) -> Table:
    from scipy.io import wavfile

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rate, samples = wavfile.read(content.stream)
    has_length = content.magic[:8] != b"RIFF\xff\xff\xff\xff"  # one written to a pipe has none
    if has_length and any("prematurely" in str(warning.message) for warning in caught):
        content.refuse("it is cut short")
    samples = samples[:, None] if samples.ndim == 1 else samples
    full = 1.0 if samples.dtype.kind == "f" else 2.0 ** (8 * samples.itemsize - 1)
    zero = full if samples.dtype.kind == "u" else 0.0
    channels = [Channel(f"channel {number + 1}", rate) for number in range(samples.shape[1])]
    parts = (samples[first:end].astype(np.float64) for first, end in spans(*samples.shape))
    blocks = (Block(list((part.T - zero) / full)) for part in parts)
    return signal_table(content, channels, len(samples), blocks)


READER = Reader("WAV", (".wav",), _accepts, _read, "signals")
