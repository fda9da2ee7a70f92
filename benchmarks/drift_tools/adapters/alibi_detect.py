import torch
from alibi_detect.cd import ClassifierDrift, CVMDrift, KSDrift, MMDDrift
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression


def alarm_of(detector):
    return lambda target: detector.predict(target)["data"]["is_drift"]


def kernel_test(source):
    torch.manual_seed(0)  # its permutations come from the global generator
    return alarm_of(MMDDrift(source, backend="pytorch", device="cpu"))


def forest(source):
    model = RandomForestClassifier(random_state=0)
    return alarm_of(ClassifierDrift(source, model, backend="sklearn", use_oob=True))


def logistic(source):
    model = LogisticRegression(max_iter=1000)
    return alarm_of(ClassifierDrift(source, model, backend="sklearn", n_folds=5))


DETECTORS = {
    "KS": lambda source: alarm_of(KSDrift(source)),
    "CVM": lambda source: alarm_of(CVMDrift(source)),
    "MMD": kernel_test,
    "forest": forest,
    "logistic": logistic,
}
