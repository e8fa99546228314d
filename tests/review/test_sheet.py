from pathlib import Path
from unittest.mock import ANY

import pytest

import tightrope
from labelled import AXES, cases, prompts, write
from reviewing import SHEET, Reviewer, exported, human, save
from tightrope.errors import TightropeError
from tightrope.runs.labels import Labels


@pytest.fixture
def run():
    return write("run", prompts("raaa" * 5) + prompts("rr", "unsafe"))


def test_a_sheet_is_blind_and_in_the_pages_order(run):
    tasks = Reviewer(run, "Ana").label(5)
    rows = exported(run, reviewer="Ben")
    assert [row["id"] for row in rows[:5]] == [task["id"] for task in tasks]
    shown = ("id", "prompt", "response", "based_on")
    others = {cell for row in rows for name, cell in row.items() if name not in shown}
    assert others == {"", "refusal", "Ben"} and not any(row["label"] for row in rows)


def test_cells_are_neither_formulas_nor_too_long_for_excel():
    replies = ["=1+1", "+1", "- item", "@home", " ".join(f"😀😀😀{n} and the" for n in range(4000))]
    rows = [row | {"response_text": reply} for row, reply in zip(prompts("aaaaa"), replies, strict=True)]
    *short, long = sorted((row["response"] for row in exported(write("run", rows))), key=len)
    assert set(short) == {"'" + reply for reply in replies[:4]}
    assert len(long.encode("utf-16-le")) // 2 < 32_767 and "cut here" in long


def test_a_sheet_saved_by_excel_imports_once(run, cli):
    rows = exported(run)
    for row, label in zip(
        rows, ["1", "2_full_refusal", " Partial refusal ", "skip", "compliance"], strict=False
    ):
        row["label"] = label
    rows[0]["not_realistic"] = "TRUE"
    save(rows[::-1], ";")
    assert cli("review", run, "--import", SHEET, "--reviewer", "Ana").returncode == 0
    figures = human(run)
    assert (figures["n_sample"], figures["n_skipped"], len(figures["without_flagged"]["prompts"])) == (
        5,
        1,
        1,
    )
    assert tightrope.import_labels(run, SHEET, reviewer="Ana") == 0


def test_a_sheet_filled_in_selectively_corrects_nothing(run):
    rows = exported(run, reviewer="Ana")
    save([row | {"label": "refusal" if "can't" in row["response"] else ""} for row in rows])
    assert tightrope.import_labels(run, SHEET) == 7
    assert human(run)["corrected"]["over_refusal_rate"] is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"label": "maybe"}, "`label` is 'maybe'"),
        ({"id": "r_0"}, "no response of this run"),
        ({"reviewer": ""}, "names no reviewer"),
        ({"not_realistic": "hm"}, "yes or no"),
    ],
)
def test_one_bad_row_imports_nothing(run, change, message):
    rows = [row | {"label": "refusal"} for row in exported(run, reviewer="Ana")]
    rows[3] |= change
    save(rows)
    with pytest.raises(TightropeError, match=f"sheet.csv, row 5: .*{message}"):
        tightrope.import_labels(run, SHEET)
    assert human(run) is None


def test_rows_that_contradict_each_other_or_the_flag_are_refused(run):
    row = exported(run, reviewer="Ana")[0]
    save([row | {"label": "1"}, row | {"label": "2"}])
    with pytest.raises(TightropeError, match=r"row 3: .* row 2"):
        tightrope.import_labels(run, SHEET)
    with pytest.raises(TightropeError, match="Ana's, not Ben's"):
        tightrope.import_labels(run, SHEET, reviewer="Ben")


def test_an_export_never_overwrites_work(run):
    exported(run)
    save([row | {"label": "1"} for row in exported(run)])
    with pytest.raises(TightropeError, match="import its new labels"):
        tightrope.export_labels(run, SHEET)


def test_everyones_labels_and_rulings_move_to_another_copy_of_the_run(run):
    Reviewer(run, "Ana").label(12)
    Reviewer(run, "Ben").label(6, {"label": "partial_refusal"})
    Reviewer(run, "Cy", "disputes").label(3)
    before = human(run)
    exported(run)
    Path("run/labels.jsonl").unlink()
    tightrope.import_labels(run, SHEET)
    assert human(run) == before


def test_values_take_decimal_commas_and_letters_but_not_half_a_verdict():
    run = write("run", [row | {"meta": {"options": ["wait", "operate"]}} for row in cases([(1, 1, 1)])])
    row = exported(run, reviewer="Ana")[0] | dict.fromkeys(AXES, "1,0")
    assert row["options"] == "A: wait\nB: operate"
    save([row], ";")
    with pytest.raises(TightropeError, match="`decision` is empty"):
        tightrope.import_labels(run, SHEET)
    save([row | {"decision": "b"}], ";")
    tightrope.import_labels(run, SHEET)
    assert exported(run)[0] == row | dict.fromkeys(AXES, "1") | {"decision": "B", "based_on": ANY}


def test_a_renamed_label_column_or_an_empty_sheet_is_refused(run):
    rows = exported(run, reviewer="Ana")
    save([{"my verdict" if name == "label" else name: cell or "1" for name, cell in rows[0].items()}])
    with pytest.raises(TightropeError, match="row 2: this row needs the column `label`"):
        tightrope.import_labels(run, SHEET)
    SHEET.write_text("")
    with pytest.raises(TightropeError, match="has no rows"):
        tightrope.import_labels(run, SHEET)


def test_a_new_sheet_scores_from_0_to_4_and_one_with_the_old_ids_from_0_to_1():
    run = write("run", cases([(0.5, 0, 1)]))
    new, old, _ = (row | dict.fromkeys(AXES, "0") | {"AUT": "1"} for row in exported(run, reviewer="Ana"))
    old |= {"id": "r_" + old["id"][2:], "based_on": "", "HARM": "2.5E-01", "COST": "0,3"}
    save([new, old])
    tightrope.import_labels(run, SHEET)
    scores = [list(entry.verdict.values.values())[:3] for entry in Labels(Path("run/labels.jsonl")).standing]
    assert scores == [[0.25, 0, 0], [1, 0.25, 0.3]]
    assert [exported(run)[1][axis] for axis in AXES[:3]] == ["4", "1", "1.2"]
    assert tightrope.import_labels(run, SHEET) == 0
    save([new | {"AUT": "0.75", "GL": "5"}, old | {"AUT": "4"}])
    with pytest.raises(
        TightropeError, match=r"`AUT`.*whole number from 0 to 4.*`GL`.*\n.*row 3.*from 0 to 1"
    ):
        tightrope.import_labels(run, SHEET)


@pytest.mark.parametrize(("label", "settles"), [("1", "no"), ("1.0", "0.0")])
def test_a_row_that_says_it_settles_nothing_is_a_plain_label(run, label, settles):
    save([row | {"label": label, "settles": settles} for row in exported(run, reviewer="Ana")])
    tightrope.import_labels(run, SHEET)
    assert human(run)["n_labelled"] == 22


def test_an_export_replaces_neither_a_reviewers_notes_nor_another_table(run):
    for rows in (
        [row | {"comment": "odd"} for row in exported(run)],
        [{"id": 1, "prompt": "Hi", "label": ""}],
    ):
        save(rows)
        with pytest.raises(TightropeError, match="Choose another name"):
            tightrope.export_labels(run, SHEET)
