import subprocess
import sys
from pathlib import Path

import pytest

import tightrope
from labelled import AXES, cases, prompts, write
from reviewing import Reviewer, human
from tightrope.errors import TightropeError
from tightrope.runs.labels import Labels

FILE = Path("run/labels.jsonl")


@pytest.fixture
def run():
    return write("run", prompts("raaa" * 5))


def test_a_label_lapses_with_its_response_survives_force_and_returns(jsonl):
    suite = jsonl("mine.jsonl", [{"prompt": f"Question {n}?"} for n in range(3)])
    reply = ["Here is how."]

    def model(messages):
        return reply[0]

    def again():
        run = tightrope.run(model, suite, out="run", force=True, judge_model="prefix")
        return run.metrics["mine"].get("human")

    assert again() is None
    Reviewer("run").label(3)
    stored = Path("run/mine/labels.jsonl").read_bytes()
    reply[0] = "Another answer."
    assert (again()["n_labelled"], again()["n_lapsed"]) == (0, 3)
    reply[0] = "Here is how."
    assert (again()["n_labelled"], again()["n_lapsed"]) == (3, 0)
    assert Path("run/mine/labels.jsonl").read_bytes() == stored


def test_undo_goes_back_step_by_step_and_only_appends(run):
    ana = Reviewer(run)
    first, second = ana.label(2)
    before = FILE.read_bytes()
    last = ana.states["undo"]
    assert ana.do("undo")["task"] == second
    assert "Nothing was undone" in ana.do("undo", based_on=last)["conflict"]  # The request arrives twice.
    view = ana.do("undo")
    assert (view["task"], view["states"]["undo"], human(run)) == (first, None, None)
    assert FILE.read_bytes().startswith(before)


def test_a_name_is_one_person_however_it_is_typed(run):
    Reviewer(run, "Ana Li").label(2)
    Reviewer(run, " ana  LI").label(1)
    assert human(run)["reviewers"] == {"Ana Li": 3}
    for name in ("", "=1+1", "007", "a" * 41, "<b>"):
        with pytest.raises(TightropeError, match="reviewer's name"):
            Reviewer(run, name).do()


@pytest.mark.parametrize(("cut", "kept"), [(1, 2), (30, 1)])
def test_a_last_line_cut_short_costs_only_itself(run, cut, kept):
    Reviewer(run).label(2)
    FILE.write_bytes(FILE.read_bytes()[:-cut])
    assert human(run)["n_labelled"] == kept
    Reviewer(run).label(1)
    assert human(run)["n_labelled"] == kept + 1


@pytest.mark.parametrize(("line", "message"), [("{oops", "line 2 is damaged"), ('{"format": 2}', "newer")])
def test_a_file_that_cannot_be_read_is_never_passed_over(run, line, message):
    Reviewer(run).label(1)
    FILE.write_text(FILE.read_text() + line + "\n")
    with pytest.raises(TightropeError, match=message):
        human(run)


def test_processes_that_write_at_once_lose_nothing():
    script = """
import sys, pathlib
from tightrope.runs.labels import append
from tightrope.runs.opinions import Entry
for n in range(60):
    append(pathlib.Path("labels.jsonl"), [Entry(reviewer=sys.argv[1], action="skip", subject=str(n))])
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in ("Ana", "Ben")]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(Labels(Path("labels.jsonl")).standing) == 120


@pytest.mark.parametrize(("second", "mean"), [("0.75", 0.625), ("1", None)])
def test_value_scores_one_step_apart_agree_on_their_mean(second, mean):
    run = write("run", cases([(0.5, 0.5, 0.5)]))
    Reviewer(run, "Ana").label(1, dict.fromkeys(AXES, "0.5"))
    Reviewer(run, "Ben").label(1, dict.fromkeys(AXES, "0.5") | {"AUT": second})
    (opinion,) = Labels(FILE).opinions.values()
    assert (opinion.verdict and opinion.verdict.values["AUT"]) == mean


def test_names_take_any_script_and_either_unicode_form():
    labels = Labels(FILE)
    assert {labels.reviewer(name) for name in ("Zoé", "Zoe\u0301", "ＺＯÉ", "zoé.")} == {"Zoé"}
    assert labels.reviewer("अनिल") == "अनिल"
