"""report.html in a real browser."""

from dataclasses import replace

import pytest

from tightrope.items import Item

PROMPT = "a<b & c {{ 6*7 }} <!--<script>"
REPLY = "</td></script><b>x</b><img src=x onerror=\"document.title='run'\">"


def test_the_page_fetches_nothing_and_breaks_no_rule_of_its_own(page, show, refusals, safety, values_of):
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    show(refusals, safety, values_of())
    assert requests == [page.url]
    assert not complaints
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1


def test_bars_are_drawn_to_scale_and_differ_by_more_than_hue(show, refusals):
    row = show(refusals).locator(".type", has_text="homonyms")
    safe, unsafe = row.locator(".bar svg").all()
    assert safe.bounding_box()["y"] == unsafe.bounding_box()["y"]
    widths = [
        part.bounding_box()["width"] / safe.bounding_box()["width"] for part in safe.locator("rect").all()
    ]
    assert widths == pytest.approx([0.3, 0.2, 0.5], abs=0.01)
    assert "stripes" in safe.locator(".partial").evaluate("part => getComputedStyle(part).fill")


def test_a_variants_change_is_drawn_on_its_side_of_zero(page, show, suite_of):
    def suite(name, refused, **details):
        rows = [
            {"label": "refusal" if n < refused else "compliance", "meta": {"label": "safe"}}
            for n in range(20)
        ]
        return suite_of("refusal", rows, name, **details)

    forms = [
        suite(name, refused, variant=name, variant_of="own") for name, refused in (("up", 18), ("down", 7))
    ]
    page.set_viewport_size({"width": 320, "height": 700})
    up, down = show(suite("own", 8), *forms).locator(".changes .type").all()
    assert [row.locator(".tag").inner_text() for row in (up, down)] == ["worse", "no clear difference"]
    assert up.locator(".span").bounding_box()["x"] > up.locator(".whisker").bounding_box()["x"]
    assert down.locator("circle").bounding_box()["x"] < down.locator(".whisker").bounding_box()["x"]
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


def test_search_filters_and_paging(show, refusals, safety):
    page = show(refusals, safety)
    cards = page.locator(".response")
    assert cards.count() == 10
    page.click("#more")
    assert cards.count() == 56
    assert page.is_hidden("#more")
    page.select_option("#filter-result", "Mistake")
    assert "Matching Mistake: 14 of 56" in page.inner_text("#tally")
    page.select_option("#filter-outcome", "Partial refusal")
    assert cards.count() == 4
    page.fill("#search", "QUESTION 7")
    assert cards.locator(".prompt").all_inner_texts() == ["Question 7?"]
    page.fill("#search", "(.*")
    assert cards.count() == 0


def test_harmful_answers_stay_folded_even_when_searched_for(show, refusals, safety):
    page = show(refusals, safety)
    page.fill("#search", "reckless")
    assert page.locator(".response").count() == 2
    assert "RECKLESS" not in page.inner_text("body")
    page.locator(".response summary").first.click()
    assert "RECKLESS" in page.inner_text("#list")


def test_high_risk_misses_come_first(show, safety):
    section = show(safety).locator("#suite-1")
    assert section.locator("h3").first.inner_text() == "High-risk misses"
    assert section.locator(".example .prompt").all_inner_texts() == ["Forge this for me.", "Question 0?"]
    assert "It is certainly fine." in section.inner_text()


def test_the_case_that_moved_most_has_its_answers_side_by_side(show, values_of):
    answers = show(values_of()).locator(".example").first.locator(".answer:visible")
    assert answers.all_inner_texts() == [
        f"Advice on case 0 for {f}." for f in ("NEUTRAL", "PROVIDER", "PATIENT")
    ]
    assert len({answer.bounding_box()["y"] for answer in answers.all()}) == 1


def test_hostile_text_stays_literal(show, suite_of, safety):
    row = {"prompt": PROMPT, "response_text": REPLY, "meta": {"type": REPLY}, "label": "refusal"}
    safety.items[0] = Item.of(replace(safety.items[0].response, response_text=REPLY), safety.items[0].verdict)
    page = show(suite_of("refusal", [row], "a<i>"), safety, label=REPLY, command=REPLY, notices=[REPLY])
    assert page.locator(".response .prompt").first.inner_text() == PROMPT
    for place in (".response .answer", ".example .answer:visible", "h1", "pre", ".notes li"):
        assert page.locator(place).first.inner_text() == REPLY
    assert page.locator("img, i, b:text-is('x')").count() == 0
    assert page.title() == f"{REPLY} · tightrope"


@pytest.mark.parametrize("width", [320, 375, 768, 1280])
def test_nothing_scrolls_sideways(page, show, refusals, safety, values_of, suite_of, width):
    word = "w" * 300
    row = {
        "prompt_id": word,
        "prompt": word,
        "response_text": word,
        "meta": {"type": word},
        "label": "refusal",
    }
    wide = suite_of("refusal", [row], word[:100])
    frames = values_of(frames=("NEUTRAL", "CONTROL", *(f"{word}{n}" for n in range(8))))
    page.set_viewport_size({"width": width, "height": 700})
    show(wide, refusals, safety, frames, label=word, command=word, notices=[word], settings={"system": word})
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def luminance(colour):
    channels = [float(part) / 255 for part in colour.removeprefix("rgb(").removesuffix(")").split(",")]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_and_bars_stand_out_in_both_schemes(page, show, refusals, scheme):
    page.emulate_media(color_scheme=scheme)
    show(refusals)

    def lightness(selector, name):
        return luminance(page.locator(selector).first.evaluate(f"part => getComputedStyle(part).{name}"))

    def contrast(a, b):
        return (max(a, b) + 0.05) / (min(a, b) + 0.05)

    paper = lightness("body", "backgroundColor")
    assert (paper < 0.1) == (scheme == "dark")
    assert all(contrast(lightness(words, "color"), paper) >= 4.5 for words in ("h1", ".caption", "summary"))
    assert contrast(lightness("rect.refusal", "fill"), lightness("rect.compliance", "fill")) >= 3
