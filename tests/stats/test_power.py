"""Run with -s to see how often the changes were found."""

from functools import cache

import numpy as np
import pytest
from scipy.stats import binom, binomtest, multinomial

from tightrope.stats.paired import Moves, sign_flip_p
from tightrope.stats.power import Design, pairs_needed, smallest_detectable


@cache
def p_value(differences):
    return sign_flip_p(differences)


def sample(random, n, chance, change, repeats):
    """Two runs' differences, where each answer is a refusal by `chance` and then by `change` more."""
    before, after = (random.binomial(repeats, rate, n) for rate in (chance, chance + change))
    return (after - before) / repeats


def is_found(differences):
    return p_value(tuple(sorted(differences[differences != 0]))) < 0.05


@pytest.mark.parametrize(("n", "noise", "change"), [(12, 0, 0.5), (30, 0.1, 0.3), (40, 0.5, 0.4)])
def test_power_is_that_of_scipys_exact_test_over_every_outcome(n, noise, change):
    down = min(noise, (1 - change) / 2)
    chances = [down + change, down, max(0, 1 - 2 * down - change)]
    exact = sum(
        multinomial.pmf([moved - fell, fell, n - moved], n, chances)
        for moved in range(1, n + 1)
        for fell in range(moved // 2)
        if binomtest(fell, moved).pvalue < 0.05
    )
    assert Design(n, noise, 1).power(change, n) == pytest.approx(exact, abs=1e-4)


def test_without_noise_six_prompts_must_flip():
    same = Design.of(Moves.of([0.0] * 100))
    assert binom.sf(5, 100, smallest_detectable(same)) == pytest.approx(0.8, abs=0.002)
    needed = pairs_needed(same, 0.02)
    assert binom.sf(5, needed - 1, 0.02) < 0.8 <= binom.sf(5, needed, 0.02)
    assert smallest_detectable(Design.of(Moves.of([1.0] * 5))) is None


def test_a_large_sample_needs_what_the_normal_formula_says_and_a_tiny_change_has_no_answer():
    design = Design(100, 0.1, 1)
    assert pairs_needed(design, 0.002) == pytest.approx(2.8016**2 * 0.202 / 0.002**2, rel=0.02)
    assert pairs_needed(design, 1e-6) is None


@pytest.mark.parametrize(
    ("n", "chance", "repeats", "draws"),
    [(50, 0, 1, 500), (100, 0.05, 1, 500), (250, 0.2, 1, 500), (60, 0.1, 3, 200)],
)
def test_both_figures_are_found_about_four_times_in_five(n, chance, repeats, draws):
    """Each draw takes the figures from one sample of equal models, and tries them on a new one."""
    random, detected, sized = np.random.default_rng(n), [], []
    for _ in range(draws):
        design = Design.of(Moves.of(sample(random, n, chance, 0, repeats).tolist()))
        detected.append(is_found(sample(random, n, chance, smallest_detectable(design), repeats)))
        sized.append(is_found(sample(random, pairs_needed(design, 0.05), chance, 0.05, repeats)))
    print(f"\n{n} prompts, {chance:.0%}, {repeats}: {np.mean(detected):.1%}, --detect {np.mean(sized):.1%}")
    assert 0.75 <= np.mean(detected) <= 0.9 and 0.75 <= np.mean(sized) <= 0.9
