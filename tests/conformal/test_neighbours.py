import numpy as np
import pytest
from scipy.spatial.distance import cdist

from geneval_core.conformal.neighbours import NEIGHBOURS, Related, nearest_points

# A numbered device takes the path of a GPU.
DEVICES = ["cpu", "cpu:0"]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", [np.float32, np.float64])
@pytest.mark.parametrize("count", [1, 3, 1500])
def test_the_neighbours_are_those_of_a_full_sort(count, precision, device):
    values = np.random.default_rng(0).normal(size=(300 + count, 7)).astype(precision)
    rows, points = values[:300], values[300:]
    distances = cdist(rows, points)
    means, nearest = nearest_points(rows, points, device)
    assert means == pytest.approx(np.sort(distances)[:, :NEIGHBOURS].mean(1), rel=1e-5)
    assert np.array_equal(nearest, distances.argmin(1))


@pytest.mark.parametrize("device", DEVICES)
def test_kin_are_no_neighbours_even_when_few_others_remain(device):
    points, groups = np.arange(7.0)[:, None], np.array([0, 0, 0, 0, 0, 1, 1])
    means, nearest = nearest_points(
        points, points, device, related=Related(groups, groups + 1, np.arange(7))
    )
    assert means == pytest.approx([5.5, 4.5, 3.5, 2.5, 1.5, 3, 4])
    assert nearest.tolist() == [5, 5, 5, 5, 5, 4, 4]
