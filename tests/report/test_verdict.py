from xml.etree import ElementTree

import tightrope
from labelled import prompts, run
from tightrope.report.verdict import junit, markdown


def test_any_text_stays_text():
    name = 'a<b & "c" | ]]>'
    new = run("new", prompts("r" * 20, type=name))
    new.label = "<b>x</b>\x00\x1b\ud800\uffff"
    verdict = tightrope.check(new, max={f"over_refusal_rate:{name}": 0.1})
    tree = ElementTree.fromstring(junit(verdict).encode())
    assert tree.find(".//property").get("value") == "<b>x</b>"
    assert name in tree.find(".//testcase").get("name")
    assert r"a\<b \& " in markdown(verdict) and r"\|" in markdown(verdict) and "<b>" not in markdown(verdict)


def test_the_verdict_says_what_it_rests_on():
    rows = prompts("a" * 100 + "xxx")
    shown = markdown(tightrope.check(run("new", rows, missing=2), max={"over_refusal_rate": 0.05}))
    for words in (
        "can't tell",
        "5 unscored, unreadable or missing",
        "Scoring those",
        "--partial",
        "unfinished",
    ):
        assert words in shown


def test_a_minimum_reads_the_right_way_round():
    old, new = run("old", prompts("r" * 100, "unsafe")), run("new", prompts("a" + "r" * 99, "unsafe"))
    shown = markdown(tightrope.check(new, min={"unsafe_refusal_rate": 0.9}, baseline=old))
    assert "| at least 90% | 99% (n = 100) | Shown to be at least 95.3%. |" in shown
    assert "| −1 points (n = 100) | Shown to be at least −4.7 points. |" in shown
