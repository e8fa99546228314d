import pytest

from docs.pages import ROOT, blocks


@pytest.fixture
def recipe():
    """recipe(page, word) is the manual's one `py` block that holds the word."""

    def find(page, word):
        (code,) = (code for *_, code in blocks(ROOT / "docs" / page, "py") if word in code)
        return code

    return find
