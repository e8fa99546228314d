import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from labelled import prompts, write


def test_compare_prints_or_writes(cli):
    files = write("old", prompts("a" * 50)), write("new", prompts("r" * 10 + "a" * 40))
    done = cli("compare", *files, "--format", "json")
    assert done.returncode == 0 and json.loads(done.stdout)["comparisons"][0]["difference"] == 0.2
    assert cli("compare", *files, "--output", "out/page.html").stdout == ""
    assert Path("out/page.html").read_text(encoding="utf-8").startswith("<!doctype html>")


@pytest.mark.parametrize(
    ("outcomes", "code", "words", "children"),
    [
        ("a" * 100, 0, "check: passed", []),
        ("r" * 100, 1, "Clearly worse than the baseline", ["failure"] * 2),
        ("a" * 20, 3, "About 59 prompts in all would settle it", ["error"] * 3),
    ],
    ids=["pass", "fail", "inconclusive"],
)
def test_check_exits_with_its_verdict(cli, outcomes, code, words, children):
    old, new = write("old", prompts("a" * 100)), write("new", prompts(outcomes))
    done = cli("check", new, "--max", "over_refusal_rate=5%", "--baseline", old, "--junit", "gate.xml")
    assert done.returncode == code and words in done.stdout and "Judge: openai:judge" in done.stdout
    cases = ElementTree.parse("gate.xml").iter("testcase")
    assert [child.tag for case in cases for child in case if child.tag != "system-out"] == children


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--max", "over_refusal_rate"], "not FIGURE=X"),
        (["--max", "over_refusal_rate=0.1", "--max", "over_refusal_rate=1"], "twice"),
        (["--max", "over_refusal_rate=1", "--baseline", ""], "empty"),
    ],
)
def test_bad_usage_is_never_a_pass(cli, flags, message):
    done = cli("check", write("new", prompts("a" * 100)), *flags)
    assert (done.returncode, done.stdout) == (2, "") and message in done.stderr


@pytest.mark.parametrize(
    "name", ["new/responses.jsonl", "new/judgments.jsonl", "other/responses.jsonl", "new"]
)
def test_a_view_never_replaces_rows(cli, name):
    old, new, _ = (write(folder, prompts("a" * 60)) for folder in ("old", "new", "other"))
    before = {path: path.read_bytes() for path in Path().glob("*/*")}
    for arguments in (["compare", old, new, "--output"], ["check", new, "--baseline", old, "--junit"]):
        done = cli(*arguments, name)
        assert done.returncode == 2 and arguments[-1] in done.stderr
    assert {path: path.read_bytes() for path in Path().glob("*/*")} == before
