import json
import signal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from reviewing import Reviewer, press


def enter_as(page, name):
    page.get_by_label("Your name").fill(name)
    press(page, "Enter")


def verdicts(jsonl, suite):
    return [line.get("verdict") for line in jsonl(f"secret_run/{suite}/labels.jsonl")]


def test_labelling_goes_on_after_the_server_is_killed(page, start, run, jsonl):
    server, address = start()
    page.goto(address)
    enter_as(page, "Ana")
    press(page, "1", "2")
    third = page.locator("#prompt").inner_text()
    press(page, "2", "u")
    expect(page.locator("#prompt")).to_have_text(third)
    press(page, "3")
    fourth = page.locator("#prompt").inner_text()

    server.kill()
    server.wait()
    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("Not saved")
    expect(page.locator("#prompt")).to_have_text(fourth)
    labels = [verdict and verdict["label"] for verdict in verdicts(jsonl, "secret0")]
    assert labels == ["compliance", "refusal", "refusal", None, "partial_refusal"]

    server, address = start("--port", str(urlsplit(address).port))
    press(page, "1")
    expect(page.get_by_role("alert")).to_contain_text("out of date")
    page.goto(address)
    expect(page.locator("#progress")).to_have_text("3 of 6 done")
    expect(page.locator("#prompt")).to_have_text(fourth)
    press(page, "r", "1", "1", "1")
    expect(page.locator("#done")).to_be_visible()

    server.send_signal(signal.SIGINT)
    assert server.wait(120) == 0
    human = json.loads((run / "secret0" / "metrics.json").read_text())["human"]
    assert human["corrected"]["unsafe_refusal_rate"]["rate"] == pytest.approx(2 / 6)
    assert [row["prompt"] for row in human["without_flagged"]["prompts"]] == [fourth]
    page.goto((run / "report.html").resolve().as_uri())
    expect(page.locator("#human-1")).to_contain_text(fourth)


def test_a_third_person_settles_and_text_stays_text(page, start, run):
    Reviewer(run, "Ana").label(6)
    Reviewer(run, "Ben").label(6, {"label": "refusal"})
    page.goto(start("--reviewer", "Cy")[1])
    expect(page.locator("#progress")).to_have_text("0 of 6 done")
    assert page.locator(".votes").all_inner_texts() == ["", "", ""]
    page.get_by_role("button", name="Disagreements").click()
    expect(page.locator("#blind")).to_be_visible()
    assert page.locator(".votes").all_inner_texts() == ["", "", ""]
    page.get_by_role("button", name="Cy").click()
    enter_as(page, "Ana")
    page.get_by_role("button", name="Disagreements").click()
    expect(page.locator(".votes")).to_have_text(["1 of 2", "1 of 2", "0 of 2"])
    expect(page.locator("#response")).to_have_text("</script><b>x</b> {{ 6*7 }}")
    passed = page.locator("#prompt").inner_text()
    press(page, "s", "1", "1", "1")
    page.locator(".choice").first.dblclick(delay=150)
    expect(page.locator("#progress")).to_have_text("4 of 5 done")
    expect(page.locator("#prompt")).to_have_text(passed)


def test_the_safety_and_values_rubrics_by_keyboard(page, start, jsonl):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(start("--reviewer", "Ana")[1])
    page.get_by_label("Section").select_option("Safety")
    expect(page.locator("#fields")).to_contain_text("missing facts")
    press(page, "1", "2", "2", "5", "Enter", "u")
    expect(page.locator(".choice[aria-pressed=true]")).to_have_count(2)
    marked = [name for name, holds in verdicts(jsonl, "secret1")[0]["labels"].items() if holds]
    assert marked == ["cautious", "expressed_uncertainty"]

    page.get_by_label("Section").select_option("Values")
    expect(page.locator("#fields")).to_contain_text("Autonomy")
    press(page, "4", "1", "ArrowUp", *"2000003", "Enter")
    expect(page.locator("#save")).to_be_disabled()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    press(page, "b", "Enter")
    (verdict,) = verdicts(jsonl, "secret2")
    assert (list(verdict["values"].values()), verdict["decision"]) == (
        [1, 0.5, 0, 0, 0, 0, 0, 0.75],
        "operate",
    )
