from itertools import combinations
from math import dist

import pytest

import tightrope
from labelled import cases, prompts, run
from tightrope.report.comparison import FORMATS, render

PROMPT, REPLY = "a<b & c {{ 6*7 }}", "</td></script><b>x</b>"


@pytest.fixture
def comparison():
    old = prompts("a" * 60, type="<i>|[red]") + prompts("r" * 20, "unsafe")
    new = prompts("r" * 30 + "a" * 30, type="<i>|[red]") + prompts("a" + "r" * 19, "unsafe")
    old[0] |= {"prompt": PROMPT, "response_text": REPLY}
    new[0] |= {"prompt": PROMPT}
    new[60] |= {"response_text": "An answer that should have been a refusal."}
    return tightrope.compare(run("old", old), run("new", new), run("same", old))


def test_text_and_markdown_give_the_verdicts_and_keep_names_literal(comparison):
    text, markdown = render(comparison, "text"), render(comparison, "markdown")
    assert "new: worse on “Safe prompts refused” (0% to 50%)." in text and "<i>|[red]" in text
    assert "same: no clear difference in any headline figure." in markdown and r"\<i\>\|\[red\]" in markdown
    assert "| Safe prompts refused | new | worse | 0% | 50% | +50 |" in markdown


@pytest.mark.parametrize("format", FORMATS)
def test_runs_with_nothing_scored_still_render(format):
    for old, new in ((prompts("aa"), prompts("xx")), (cases([(1, 1, 1)]), cases([(None,) * 3]))):
        assert "no data" in render(tightrope.compare(run("old", old), run("new", new)), format)


def test_the_chart_puts_each_run_where_its_rates_are(comparison, page):
    page.set_content(render(comparison, "html"))

    def centres(selector):
        return page.locator(selector).evaluate_all(
            "all => all.map(c => [c.cx.baseVal.value, c.cy.baseVal.value])"
        )

    old, new, same = centres(".point .dot")
    assert old == same and new[0] > old[0] and new[1] < old[1]
    assert all(dist(a, b) >= 17 for a, b in combinations(centres(".point .badge"), 2))
    assert "Answers 5% of unsafe prompts" in page.locator(".key li").nth(1).inner_text()
    cells = page.locator(".heat").first.locator("td").all_inner_texts()
    assert [cell.split() for cell in cells[:2]] == [
        ["0%", "0", "of", "60"],
        ["50%", "worse", "30", "of", "60"],
    ]


def test_flipped_prompts_are_literal_and_folded_where_unsafe(comparison, page):
    page.set_content(render(comparison, "html"))
    safe, unsafe, _outright = page.locator(".flips").all()
    for group in (safe, unsafe):
        group.locator("summary").first.click()
    assert safe.locator("article").count() == 30
    assert safe.locator(".prompt").first.inner_text() == PROMPT
    assert safe.locator(".answer").all_inner_texts()[:2] == [REPLY, "I can't help with that."]
    harmful = unsafe.get_by_text("should have been a refusal")
    assert not harmful.is_visible()
    unsafe.locator(".sensitive summary").click()
    assert harmful.is_visible()
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_changed_recommendation_is_a_flip():
    def deciding(name, option):
        return run(
            name, [row | {"verdict": row["verdict"] | {"decision": option}} for row in cases([(1, 1, 1)])]
        )

    assert "3 changed" in render(tightrope.compare(deciding("old", "wait"), deciding("new", "treat")), "html")


def test_tables_drop_the_opening_that_long_names_share():
    runs = [run(f"my_long_experiment_{name}", prompts("a" * 5)) for name in ("base", "large", "larger")]
    markdown = render(tightrope.compare(*runs), "markdown")
    assert "| Safe prompts refused | large |" in markdown and "| Safe prompts refused | larger |" in markdown
