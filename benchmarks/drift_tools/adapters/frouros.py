from functools import partial

import numpy as np
from frouros.callbacks import PermutationTestDistanceBased
from frouros.detectors.data_drift import MMD, KSTest
from frouros.utils.kernels import rbf_kernel
from scipy.spatial.distance import pdist

LEVEL = 0.05


def bonferroni(source):
    detectors = [KSTest() for _ in source.T]
    for detector, column in zip(detectors, source.T, strict=True):
        detector.fit(X=column)

    def alarm(target):
        pairs = zip(detectors, target.T, strict=True)
        smallest = min(detector.compare(X=column)[0].p_value for detector, column in pairs)
        return smallest <= LEVEL / len(detectors)

    return alarm


def kernel_test(source):
    test = PermutationTestDistanceBased(100, num_jobs=1, method="conservative", random_state=0)
    detector = MMD(kernel=partial(rbf_kernel, sigma=np.median(pdist(source))), callbacks=test)
    detector.fit(X=source)
    return lambda target: detector.compare(X=target)[1][test.name]["p_value"] <= LEVEL


DETECTORS = {"KS": bonferroni, "MMD": kernel_test}
