"""The plain loops that a user would write with pysindy and OpenCV, one sample at a time."""

import warnings

import cv2
import numpy as np
import pysindy

from geneval_core.kinds.fundus import radial, rays
from geneval_core.kinds.fundus.field import find_field, resized, sample_rays


def pysindy_coefficients(states, step, degree, threshold, ridge, slopes=None):
    optimizer = pysindy.STLSQ(threshold=threshold, alpha=ridge, unbias=False)
    model = pysindy.SINDy(optimizer=optimizer, feature_library=pysindy.PolynomialLibrary(degree))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return model.fit(states, t=step, x_dot=slopes).coefficients().ravel()


def pysindy_windows(windows, law):
    """The published law of each window, in the units that `law` took from its reference."""
    library, step = law.form.library, law.baseline.speed
    scaled = (windows - library.offset) / library.scale
    return np.array(
        [
            pysindy_coefficients(
                w, step, library.degree, law.form.rho_threshold, law.form.rho_ridge
            )
            for w in scaled
        ]
    )


def pysindy_photograph(path, flag=cv2.IMREAD_COLOR):
    """The published recipe, with each ray as one trajectory."""
    image = cv2.imread(str(path), flag)
    square = resized(find_field(image).box(image), rays.PUBLISHED_SIDE, rays.PUBLISHED_SIDE)
    lab = cv2.cvtColor(square, cv2.COLOR_BGR2LAB)
    lab[:, :, 0] = cv2.createCLAHE(2.0, (8, 8)).apply(lab[:, :, 0])
    colours = sample_rays(
        cv2.cvtColor(lab, cv2.COLOR_LAB2BGR),
        rays.PUBLISHED_RAYS,
        rays.PUBLISHED_POINTS,
        0,
        rays.OUTER,
    ).astype(float)
    states, slopes = list(colours[:, :-1]), list(np.diff(colours, axis=1) / radial.RADIAL_STEP)
    return pysindy_coefficients(
        states, radial.RADIAL_STEP, 3, radial.THRESHOLD, radial.RIDGE, slopes
    )


def disagreement(ours, theirs):
    """Each sample's largest difference, as a share of its largest coefficient."""
    return np.abs(ours - theirs).max(1) / np.abs(theirs).max(1)
