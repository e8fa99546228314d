import re
from urllib.parse import unquote, urlsplit

import pytest

from docs.pages import ROOT, WITH_README, prose


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    address = urlsplit(link)
    if address.scheme:
        return True
    target = page.parent / unquote(address.path) if address.path else page
    return target.exists() and (not address.fragment or address.fragment in anchors(target))


OTHERS = [ROOT / "CHANGELOG.md", ROOT / "reports" / "baseline_template.md"]
OTHERS += [ROOT / folder / "README.md" for folder in ("benchmarks", "examples", "training")]


@pytest.mark.parametrize("page", WITH_README + OTHERS, ids=lambda page: page.name)
def test_relative_links_lead_to_a_file_and_a_heading(page):
    links = re.findall(r"""(?:\]\(|\b(?:src|href)=")([^)"\s]+)""", prose(page))
    assert [link for link in links if not resolves(page, link)] == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# The `why` command: cost\n\n```sh\n# a comment\n```\n")
    links = ["#the-why-command-cost", "page.md#a-comment", "other.md"]
    assert [resolves(page, link) for link in links] == [True, False, False]
