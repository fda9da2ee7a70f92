from frouros.detectors.data_drift import KSTest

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


DETECTORS = {"KS": bonferroni}
