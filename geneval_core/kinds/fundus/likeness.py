"""Whether some images are fundus photographs at all."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from geneval_core.data.files import File
from geneval_core.errors import InputError
from geneval_core.kinds.fundus.field import resized, sample_rays
from geneval_core.kinds.fundus.rays import read_field

_LOOKED_AT, _ENOUGH = 24, 0.7


def are_fundus_photographs(files: Sequence[File]) -> bool:
    some = files[:: max(len(files) // _LOOKED_AT, 1)][:_LOOKED_AT]
    return bool(np.mean([_is_one(file) for file in some]) >= _ENOUGH)


def _is_one(file: File) -> bool:
    """A round field that is lit throughout, and redder than it is blue. A bold 0 is only round."""
    try:
        box = read_field(file)[0]
    except InputError:
        return False
    colours = sample_rays(resized(box, 64, 64), 24, 12, 0.0, 0.85).reshape(-1, 3)
    red, _, blue = colours.mean(0)
    dim, usual = np.quantile(colours.max(1), [0.05, 0.5])
    return bool(red > 1.1 * blue and dim > 0.3 * usual)
