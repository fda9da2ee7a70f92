"""Simulated tables whose relations and shifts are known."""

import numpy as np
import pandas as pd


def patients(count, seed, gaps=0.1):
    """Numbers, rounded numbers, categories and gaps. Weight follows from height and build."""
    random = np.random.default_rng(seed)
    sex = random.choice(["female", "male"], count)
    height = random.normal(165, 7, count) + 12 * (sex == "male")
    build = random.normal(25, 4, count)
    frame = pd.DataFrame(
        {
            "age": random.integers(20, 90, count),
            "sex": sex,
            "height": height.round(),
            "build": build,
            "weight": build * (height / 100) ** 2 + random.normal(0, 1, count),
            "marker": random.lognormal(0, 1, count),
            "ward": random.choice(list("ABCDE"), count, p=[0.5, 0.3, 0.12, 0.06, 0.02]),
        }
    )
    for name in ("marker", "ward"):
        frame[name] = frame[name].mask(random.random(count) < gaps)
    return frame


def answers(count, seed):
    """Eight answers from 1 to 5, so rows often tie."""
    random = np.random.default_rng(seed)
    leaning = random.normal(3, 1, (count, 1)) + random.normal(0, 0.5, (count, 8))
    return pd.DataFrame(leaning.round().clip(1, 5).astype(int)).add_prefix("q")


def categories(count, seed):
    random = np.random.default_rng(seed)
    sizes = {"colour": 4, "shape": 9, "town": 400}
    drawn = {name: random.zipf(1.6, count) % size for name, size in sizes.items()}
    return pd.DataFrame({name: [f"{name} {n}" for n in codes] for name, codes in drawn.items()})


def riddled(count, seed):
    random = np.random.default_rng(seed)
    values = random.standard_t(3, (count, 4)) @ np.random.default_rng(0).normal(size=(4, 20))
    values += random.normal(0, 0.3, values.shape)
    return pd.DataFrame(values).add_prefix("lab").mask(random.random(values.shape) < 0.3)


def bills(count, seed):
    """Skewed numbers, and a code of which new values keep turning up, beside two plain numbers."""
    random = np.random.default_rng(seed)
    skewed = {f"lab{n}": random.lognormal(0, 1.5, count) for n in range(4)}
    return pd.DataFrame(skewed).assign(
        cost=100 / random.random(count),
        sodium=random.normal(140, 3, count),
        creatinine=random.lognormal(4.4, 0.3, count),
        code=[f"D{number}" for number in random.zipf(1.25, count) % 5000],
        unit=random.choice(["medical", "surgical"], count),
    )


def visits(count, seed):
    """Four visits a patient, which are much alike."""
    random = np.random.default_rng(seed)
    own = np.repeat(random.normal(size=(count // 4, 6)), 4, axis=0)
    frame = pd.DataFrame(own + random.normal(0, 0.4, own.shape)).add_prefix("lab")
    return frame.assign(patient_id=np.arange(len(own)) // 4)


def embeddings(count, seed, width=384):
    fixed, random = np.random.default_rng(0), np.random.default_rng(seed)
    latent = fixed.normal(size=(10, 24))[random.integers(10, size=count)]
    latent += random.normal(size=latent.shape)
    mixed = latent @ fixed.normal(size=(24, width)) / 5 + random.normal(0, 0.2, (count, width))
    return mixed.clip(0).astype(np.float32)


SHAPES = {
    "Numbers, categories and 10% gaps": patients,
    "Eight answers from 1 to 5": answers,
    "Three categories, one of 400 values": categories,
    "20 heavy-tailed numbers, 30% gaps": riddled,
    "Skewed numbers and rare codes": bills,
    "Four visits a patient": visits,
    "Embeddings of 384 numbers": embeddings,
}
TIES = {
    "Correlation 0.8": lambda a, b, noise: 0.8 * a + 0.6 * noise,
    "Correlation 0.95": lambda a, b, noise: 0.95 * a + 0.31 * noise,
    "y = a·b + noise": lambda a, b, noise: a * b + 0.2 * noise,
    "y = sin 2a + noise": lambda a, b, noise: np.sin(2 * a) + 0.1 * noise,
    "y = the third of a that it is in": lambda a, b, noise: np.array(["low", "mid", "high"])[
        np.digitize(a, [-0.43, 0.43])
    ],
}


def tied(tie, count, width, seed):
    """The column y is tied to a and b. All others are independent."""
    values = np.random.default_rng(seed).normal(size=(count, width))
    frame = pd.DataFrame(values, columns=["y", "a", "b", *(f"c{n}" for n in range(width - 3))])
    return frame.assign(y=tie(frame.a, frame.b, frame.y))


def shuffled(frame, column, seed):
    return frame.assign(**{column: np.random.default_rng(seed).permutation(frame[column])})


def labelled(count, seed, move=0.0, spread=1.0, slope=1.5, bias=0.0, flipped=0.0):
    """The label's law is curved, so a linear model's error changes wherever the rows move."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(count, 8))
    x[:, :2] = x[:, :2] * spread + move
    odds = 1.5 * (x[:, 0] ** 2 - 1) + x[:, 0] * x[:, 1] + slope * x[:, 2] + bias
    label = (random.logistic(size=count) < odds) ^ (random.random(count) < flipped)
    return pd.DataFrame(x).add_prefix("x").assign(label=np.where(label, "ill", "well"))


LABEL_SHIFTS = {
    "Nothing changed": {},
    "Two inputs moved by 0.5 deviations": {"move": 0.5},
    "Two inputs moved by 1.5 deviations": {"move": 1.5},
    "Two inputs spread twice as wide": {"spread": 2.0},
    "Two inputs moved by 5 deviations": {"move": 5.0},
    "One input no longer matters": {"slope": 0.0},
    "The log odds rose by 1.5": {"bias": 1.5},
    "30% of the labels flipped": {"flipped": 0.3},
    "Inputs moved by 1, and one's effect reversed": {"move": 1.0, "slope": -1.5},
}


def sites(count, seed, rows=200):
    """Sites whose columns differ in level. In each, `total` is tied to `a` and `b`."""
    random, site = np.random.default_rng(seed), np.repeat(np.arange(count), rows)
    values = random.normal(size=(len(site), 4)) + random.normal(0, 1.5, (count, 4))[site]
    frame = pd.DataFrame(values, columns=list("abcd"))
    return frame.assign(
        total=frame.a + frame.b + random.normal(0, 0.1, len(site)),
        site=[f"site {seed}-{number}" for number in site],
        sex=random.choice(["f", "m"], len(site)),
    )
