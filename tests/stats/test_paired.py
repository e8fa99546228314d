"""Run with -s to see the coverage figures."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, multinomial, permutation_test

from tightrope.stats.paired import paired_change, sign_flip_p, smallest_p_value
from tightrope.stats.rates import Z95, wilson


def flipped(n, up, down):
    return [1.0] * up + [-1.0] * down + [0.0] * (n - up - down)


@cache
def change_of(n, up, down):
    return paired_change(flipped(n, up, down))


def noise(random, n, chance, rise=0.0, repeats=5):
    return (random.binomial(repeats, chance + rise, n) - random.binomial(repeats, chance, n)) / repeats


@pytest.mark.parametrize(("up", "down"), [(6, 0), (5, 0), (12, 3), (7, 7), (40, 70)])
def test_without_repeats_the_test_is_mcnemars(up, down):
    assert change_of(250, up, down).p_value == pytest.approx(binomtest(up, up + down).pvalue)


def test_the_intervals_ends_solve_tangos_score_equation():
    n, up, down = 100, 18, 4
    for end in change_of(n, up, down).interval:
        rates = np.linspace(1e-6, (1 - end) / 2 - 1e-6, 200_001)
        tied = (n - up - down) * np.log(1 - 2 * rates - end)
        likeliest = rates[np.argmax(up * np.log(rates + end) + down * np.log(rates) + tied)]
        score = (up - down - n * end) / np.sqrt(n * (2 * likeliest + end * (1 - end)))
        assert abs(score) == pytest.approx(Z95, abs=1e-3)


def test_identical_pairs_leave_the_room_that_no_events_do():
    assert change_of(20, 0, 0).interval == pytest.approx((-wilson(0, 20)[1], wilson(0, 20)[1]))
    low, high = paired_change([0.2] * 5).interval
    assert low <= 0 and high > 0.5


@pytest.mark.parametrize("n", [8, 16])
def test_sign_flips_are_scipys(n):
    differences = np.random.default_rng(n).normal(0.05, 0.1, n)
    exact = permutation_test((differences,), np.mean, permutation_type="samples", n_resamples=np.inf)
    assert sign_flip_p(differences.tolist()) == pytest.approx(exact.pvalue, abs=1e-9 if n == 8 else 0.006)


@pytest.mark.parametrize("n", [1, 10, 14, 60])
def test_the_ends_of_the_scale(n):
    assert sign_flip_p(np.linspace(0.1, 0.2, n)) == smallest_p_value(n) and sign_flip_p([0.0] * n) == 1


@given(st.lists(st.sampled_from([0, 0, 1, -1, 0.2, 0.1, -0.1, 0.01, 0.6]), min_size=1, max_size=30))
def test_the_interval_agrees_with_the_test_and_has_width(differences):
    change = paired_change(differences)
    low, high = change.interval
    assert -1 <= low <= change.difference <= high <= 1 and high > low
    assert (change.p_value < 0.05) == (not low <= 0 <= high)
    assert paired_change([-d for d in differences]).interval == pytest.approx((-high, -low), abs=0.01)


def test_yes_or_no_pairs_cover_and_hold_the_level():
    coverage, false_alarms = [], []
    for n in (10, 25, 100):
        counts = [(up, down, n - up - down) for up in range(n + 1) for down in range(n - up + 1)]
        for up, down in ((0.02, 0), (0.05, 0.01), (0.1, 0.02), (0.3, 0.1), (0.02, 0.02), (0.15, 0.15)):
            chances = multinomial.pmf(counts, n, [up, down, 1 - up - down])
            likely = [(p, change_of(n, *c[:2])) for p, c in zip(chances, counts, strict=True) if p > 1e-6]
            coverage.append(sum(p for p, c in likely if c.interval[0] <= up - down <= c.interval[1]))
            if up == down:
                false_alarms.append(sum(p for p, c in likely if c.p_value < 0.05))
    print(f"\nYes or no: covers {np.mean(coverage):.1%}, at least {min(coverage):.1%}")
    print(f"Yes or no: false alarms at most {max(false_alarms):.1%}")
    assert min(coverage) >= 0.9 and 0.94 < np.mean(coverage) < 0.985 and max(false_alarms) <= 0.05


def test_repeats_and_scores_cover_and_hold_the_level():
    random, coverage, false_alarms = np.random.default_rng(2), [], []
    populations = [
        (25, 0, lambda n: noise(random, n, random.beta(0.2, 1, n))),
        (25, 0.1, lambda n: noise(random, n, 0.05, rise=0.1)),
        (14, 0.08, lambda n: np.where(random.random(n) < 0.08, 1, noise(random, n, 0.3))),
        (14, 0, lambda n: random.normal(0, 0.1, n)),
        (14, 0.3, lambda n: random.normal(0.3, 0.05, n)),
        (14, 0.05, lambda n: random.exponential(0.1, n) - 0.05),
    ]
    for n, truth, draw in populations:
        changes = [paired_change(draw(n).tolist()) for _ in range(400)]
        coverage.append(np.mean([c.interval[0] <= truth <= c.interval[1] for c in changes]))
        if truth == 0:
            false_alarms.append(np.mean([c.p_value < 0.05 for c in changes]))
    print(f"\nRepeats and scores: cover {np.mean(coverage):.1%}, at least {min(coverage):.1%}")
    print(f"Repeats and scores: false alarms at most {max(false_alarms):.1%}")
    assert min(coverage) >= 0.9 and 0.94 < np.mean(coverage) < 0.985 and max(false_alarms) <= 0.065
