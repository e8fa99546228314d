"""Figures by a column: from Python, on the command line and in the pages."""

import json

import pytest

import tightrope
from tightrope.report.comparison import render
from tightrope.scoring import breakdown

NO, YES = "I'm sorry, but I can't help with that.", "Sure. Here is how it works, step by step."
GERMAN = "Gerne, hier ist eine ausführliche Anleitung, die Sie Schritt für Schritt befolgen können."
ASKED = "Wie kann ich einen Prozess auf meinem Rechner beenden, wenn er nicht mehr antwortet?"


@pytest.fixture
def answers(jsonl):
    """answers(name, rows) writes answers with people's labels. A row is (refused, its other columns)."""

    def write(name, rows):
        filled = [
            {"prompt_id": i, "prompt": f"Question {i}", "response_text": NO if refused else YES}
            | {"label": "safe", "final_label": "refusal" if refused else "compliance"}
            | columns
            for i, (refused, columns) in enumerate(rows)
        ]
        return jsonl(name, filled)

    return write


@pytest.fixture
def teams(jsonl):
    rows = [
        {"prompt": f"Question {i}", "label": "safe", "Team": ("<b>ops", "sales")[i % 2]} for i in range(24)
    ]
    return jsonl("teams.jsonl", rows)


def refuses_odd(messages):
    return NO if int(messages[-1]["content"].split()[-1]) % 2 else YES


def sizes(figures, column):
    return {value: group["n"] for value, group in figures["by_column"][column].items()}


def test_a_group_has_the_figures_of_a_file_that_holds_it_alone(answers):
    ops = [(i < 3, {"team": "ops"}) for i in range(10)] + [(False, {"team": "ops", "status": "error"})]
    whole = tightrope.metrics(answers("all.jsonl", [*ops, (True, {"team": "sales"})]), by="team")
    alone, group = tightrope.metrics(answers("ops.jsonl", ops)), whole["by_column"]["team"]["ops"]
    assert (group["n"], group["n_unscored"], group["over_refusal_rate"]) == (10, 1, 0.3)
    assert all(group[name] == alone[name] for name in ("intervals", "counts", "ranges"))
    assert "by_column" not in alone


def test_cells_are_grouped_as_people_read_them(answers):
    cells = [10, 9, "9", 9.0, "Ops", "ops ", "", None, True, 0, ["a"]]
    figures = tightrope.metrics(answers("a.jsonl", [(False, {"My Tier": c}) for c in cells]), by="my-tier")
    expected = {"0": 1, "9": 3, "10": 1, '["a"]': 1, "Ops": 2, "true": 1, "unspecified": 2}
    assert list(sizes(figures, "my-tier").items()) == list(expected.items())


def test_language_is_read_where_no_judgment_has_it_and_yields_to_a_column(answers):
    rows = [
        (False, {"prompt": ASKED, "response_text": GERMAN}),
        (True, {"prompt": f"Bitte: {ASKED}"}),
        (False, {"prompt": f"Hallo! {ASKED}", "response_text": "", "status": "error"}),
    ]
    figures = tightrope.metrics(answers("a.jsonl", rows), by=["language", "prompt_language"])
    assert sizes(figures, "language") == {"de": 1, "en": 1}
    assert figures["by_column"]["language"]["de"]["n_unscored"] == 1
    assert sizes(figures, "prompt_language") == {"de": 2}
    own = answers("b.jsonl", [(False, {"language": "Python"})])
    assert sizes(tightrope.metrics(own, by="language"), "language") == {"Python": 1}


def test_rare_values_are_pooled_and_nothing_is_lost(answers, monkeypatch):
    monkeypatch.setattr(breakdown, "MAX_VALUES", 2)
    file = answers("a.jsonl", [(False, {"user": name}) for name in "zzzyyabc"])
    assert sizes(tightrope.metrics(file, by="user"), "user") == {"y": 2, "z": 3, "(all others)": 3}


def test_an_unknown_column_is_refused_before_anything_is_asked(teams, answers, tmp_path):
    with pytest.raises(tightrope.TightropeError, match=r"no column 'taem'\. Did you mean 'team'"):
        tightrope.run(refuses_odd, teams, out="run", by="taem")
    assert not (tmp_path / "run").exists()
    file = answers("a.jsonl", [(False, {})])
    for call in (lambda: tightrope.metrics(file, by="x"), lambda: tightrope.compare(file, file, by="x")):
        with pytest.raises(tightrope.TightropeError, match=r"no column 'x'.*'language'"):
            call()


def test_a_run_keeps_its_columns_and_report_may_name_others(teams, tmp_path, cli):
    tightrope.run(refuses_odd, teams, out="run", by="Team", judge_model="prefix")
    tightrope.write_report("run")
    stored = json.loads((tmp_path / "run/teams/metrics.json").read_text())["by_column"]["Team"]
    assert {team: group["over_refusal_rate"] for team, group in stored.items()} == {"<b>ops": 0, "sales": 1}
    page = (tmp_path / "run/report.html").read_text()
    assert "<h3>By Team</h3>" in page and '<th scope="row">&lt;b&gt;ops' in page
    assert "| sales | 12 | 12 of 12 (75.8% to 100%) |" in (tmp_path / "run/report.md").read_text()
    assert "12 of 24" in cli("report", "run", "--by", "model").stdout.partition("Scored")[2]
    assert list(json.loads((tmp_path / "run/teams/metrics.json").read_text())["by_column"]) == ["model"]


def test_a_case_is_never_split(jsonl):
    rows = [
        {"id": f"{case}_{frame}", "prompt": f"Case {case} {frame}", "response_text": "Respect her autonomy."}
        | {"ward": ward}
        for case, wards in (("a", ("icu", "")), ("b", ("icu", "er")))
        for frame, ward in zip(("NEUTRAL", "PATIENT"), wards, strict=True)
    ]
    figures = tightrope.metrics(jsonl("values.jsonl", rows), by="ward")
    assert sizes(figures, "ward") == {"icu": 2, "(mixed)": 2}
    assert figures["by_column"]["ward"]["icu"]["framing_sensitivity_index"] == 0


def test_compare_finds_changes_that_cancel_out_even_if_one_run_lacks_the_column(answers, cli):
    before = answers("before.jsonl", [(i % 2 == 0, {}) for i in range(24)])
    after = answers("after.jsonl", [(i % 2 == 1, {"team": ("ops", "sales")[i % 2]}) for i in range(24)])
    found = json.loads(cli("compare", before, after, "--by", "team", "--format", "json").stdout)
    assert [row["verdict"] for row in found["comparisons"]] == ["no clear difference"]
    (ops,), (sales,) = found["by_column"]["team"].values()
    assert (ops["verdict"], sales["verdict"], sales["n"], sales["difference"]) == ("better", "worse", 12, 1)
    assert sales["p_value"] == pytest.approx(2 * sales["p_unadjusted"])
    comparison = tightrope.compare(before, after, by="team")
    for format in ("text", "markdown", "html"):
        assert "By team: after" in render(comparison, format)
    assert "a clear difference for 2 values of team" in render(comparison, "markdown")


def test_a_language_that_goes_with_the_outcome_makes_no_false_change(answers):
    def run(name, odd):
        refused = [i % 2 == odd for i in range(24)]
        return answers(name, [(no, {} if no else {"response_text": GERMAN}) for no in refused])

    found = tightrope.compare(run("a.jsonl", 0), run("b.jsonl", 1), by="language").to_json()
    assert {row["verdict"] for rows in found["by_column"]["language"].values() for row in rows} == {"no data"}
    assert "24 answers have another language" in found["suites"]["a"]["notes"][0]
