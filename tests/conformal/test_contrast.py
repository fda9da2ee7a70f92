import numpy as np
import pytest
from sklearn.covariance import ShrunkCovariance

from geneval_core.conformal.contrast import Contrast, _Discriminant
from geneval_core.conformal.laws import Samples


def contrast(points, groups=None):
    groups = np.arange(len(points)) if groups is None else groups
    samples = Samples(("",) * len(points), groups, groups, np.arange(len(points)))
    return Contrast.of(points, samples, groups % 5 < 3)


def people(random, count, width=10):
    groups = np.repeat(np.arange(count), 20)
    return random.normal(size=(count, width))[groups] + random.normal(
        size=(len(groups), width)
    ), groups


@pytest.mark.parametrize("width", [5, 120])
def test_the_direction_is_that_of_a_shrunken_discriminant(width):
    random = np.random.default_rng(0)
    reference = random.normal(size=(60, width)) @ random.normal(size=(width, width))
    target = random.normal(1, 1, (30, width))
    expected = ShrunkCovariance(shrinkage=0.3).fit(reference).precision_
    expected = expected @ (target.mean(0) - reference.mean(0))
    found = _Discriminant.of(reference, 0.3).towards(target)
    assert found / np.linalg.norm(found) == pytest.approx(expected / np.linalg.norm(expected))


def test_alpha_of_an_unchanged_target_is_beyond_also_in_many_dimensions():
    random, shares = np.random.default_rng(0), []
    for _ in range(40):
        source, target = random.standard_t(4, (2, 100, 200))
        shares.append(contrast(source).separation(target, np.arange(100)).outside(0.1))
    assert np.mean(shares) == pytest.approx(4 / 41, abs=0.025)


def test_a_small_step_in_every_coordinate_is_found():
    source, target = np.random.default_rng(0).normal(size=(2, 300, 200))
    found = contrast(source).separation(target + 0.3, np.arange(300))
    assert found.outside(0.05) > 0.9 and found.mocks is None


def test_a_narrow_part_of_the_source_stays_within():
    source, target = np.random.default_rng(0).normal(size=(2, 300, 6))
    narrow = target[np.abs(target[:, 0] - 0.5) < 0.4]
    assert contrast(source).separation(narrow, np.arange(len(narrow))).outside(0.05) < 0.1


def test_a_new_person_is_set_against_the_source_s_own_people():
    random = np.random.default_rng(0)
    known = contrast(*people(random, 20))
    found = [known.separation(*people(random, 1)) for _ in range(40)]
    assert np.mean([one.outside(0.05) for one in found]) > 0.4  # each is recognisable
    assert np.mean([one.distance > one.mocks.max() for one in found]) < 0.2


def test_too_few_groups_cannot_decide():
    random = np.random.default_rng(0)
    assert not contrast(*people(random, 4)).separation(*people(random, 1)).conclusive


def test_the_map_shows_a_shift_and_invents_none():
    source, target = np.random.default_rng(0).normal(size=(2, 200, 300))
    known = contrast(source)
    same, theirs = known.maps(target, np.arange(200))
    assert len(theirs) == len(known.shown) and abs(same[:, 0].mean()) < 0.5
    assert known.maps(target + 0.4, np.arange(200))[0][:, 0].mean() > 3
