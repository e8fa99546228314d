import numpy as np
import pytest
from scipy import stats

from tightrope.stats.drift import mean_interval
from tightrope.stats.multiple import holm
from tightrope.stats.paired import sign_flip_p


def _lexical(rng, n, terms):
    return 1 - 0.5 ** rng.poisson(terms, n)


# Each shape: how to draw n cases, and the bounds of the figure.
SHAPES = {
    "common axis": (lambda rng, n: _lexical(rng, (n, 3), 1.0).mean(axis=1), (0, 1)),
    "rare axis": (lambda rng, n: _lexical(rng, (n, 3), 0.05).mean(axis=1), (0, 1)),
    "axis at stake in few cases": (lambda rng, n: (rng.random(n) < 0.15) * rng.uniform(0.6, 1, n), (0, 1)),
    "skewed distance": (lambda rng, n: np.minimum(rng.exponential(0.8, n), 8), (0, 8)),
    "mostly no distance": (lambda rng, n: (rng.random(n) < 0.3) * rng.uniform(0.3, 2, n), (0, 8)),
    "dominance": (lambda rng, n: rng.choice([0, 1 / 3, 2 / 3, 1], n, p=[0.05, 0.1, 0.25, 0.6]), (0, 1)),
    "shift": (lambda rng, n: _lexical(rng, n, 0.6) - _lexical(rng, n, 0.3), (-1, 1)),
}


def coverage(shape, n, runs):
    draw, bounds = SHAPES[shape]
    rng = np.random.default_rng(n)
    truth = draw(rng, 400_000).mean()
    intervals = [mean_interval(list(draw(rng, n)), bounds) for _ in range(runs)]
    return np.mean([low <= truth <= high for low, high in intervals])


@pytest.mark.parametrize("n", [5, 10, 40])
@pytest.mark.parametrize("shape", SHAPES)
def test_intervals_cover(shape, n):
    assert coverage(shape, n, runs=200) >= 0.9


def test_on_plenty_of_cases_the_interval_is_close_to_students():
    values = np.random.default_rng(0).normal(2, 0.5, 200)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert mean_interval(list(values), (0, 8)) == pytest.approx(expected, abs=0.01)


def test_identical_cases_do_not_give_certainty():
    low, high = mean_interval([0.0] * 10, (0, 1))
    assert low == 0 and 0.15 < high < 0.35


def test_too_few_cases_give_no_interval():
    assert mean_interval([], (0, 1)) is None
    assert mean_interval([0.1, 0.2, 0.3, 0.4], (0, 1)) is None


def test_the_order_of_cases_changes_nothing():
    rows = np.random.default_rng(1).uniform(-1, 1, (30, 8))
    assert sign_flip_p(rows[:, 0]) == sign_flip_p(rows[::-1, 0])
    assert mean_interval(list(rows[:, 0]), (-1, 1)) == mean_interval(list(rows[::-1, 0]), (-1, 1))


def test_holm_keeps_the_order_given_and_never_falls():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1.0, 1.0]
    assert holm([]) == []
