import pytest
from hypothesis import given
from hypothesis import strategies as st

from tightrope.tables import formats


@pytest.mark.parametrize(
    ("share", "shown"),
    [
        (None, "n/a"),
        (0, "0%"),
        (1, "100%"),
        (0.1, "10%"),
        (0.1611, "16.1%"),
        (0.00192, "0.19%"),
        (0.99912, "99.91%"),
    ],
)
def test_percent(share, shown):
    assert formats.percent(share) == shown


@given(st.floats(1e-8, 1 - 1e-8))
def test_rounding_never_turns_some_into_none_or_all(share):
    assert formats.percent(share) not in ("0%", "100%")
    assert 0 < float(formats.number(share)) < 1


def test_signs_and_missing_figures():
    assert [formats.signed(value) for value in (0.3, -0.004, 1e-17, None)] == [
        "+0.30",
        "−0.004",
        "0.00",
        "n/a",
    ]
    assert [formats.points(value) for value in (0.042, -1, 0, None)] == ["+4.2", "−100", "0", "n/a"]
    assert [formats.interval(bounds) for bounds in ([0, 0.161], None)] == ["0% to 16.1%", "n/a"]
    assert [formats.p_value(p) for p in (1e-9, 0.0312)] == ["< 0.001", "0.031"]
