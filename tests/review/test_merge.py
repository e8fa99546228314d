"""A sheet against work that was done after its export."""

import shutil
from pathlib import Path

import pytest

import tightrope
from labelled import prompts, write
from reviewing import SHEET, Reviewer, exported, human, save
from tightrope.errors import TightropeError
from tightrope.runs.labels import Labels

FILE = Path("run/labels.jsonl")
RELEASED = Path(__file__).parent.parent / "release" / "format1"
REFUSAL, PARTIAL = {"label": "refusal"}, {"label": "partial_refusal"}


@pytest.fixture
def run():
    return write("run", prompts("a" * 12))


def labels_of(run, name):
    return [row["label"] for row in exported(run, "now.csv", reviewer=name)]


def imported(run, rows, **options):
    save(rows)
    return tightrope.import_labels(run, SHEET, **options)


def as_first_released(row):
    return {name: cell for name, cell in row.items() if name != "based_on"} | {"id": "r_" + row["id"][2:]}


def relabel(reviewer, task, cells):
    """As on a page that has just gone back to it."""
    stale = reviewer.do("label", task["id"], cells=cells, based_on="?")
    assert stale["conflict"] and "conflict" not in reviewer.do("label", task["id"], cells=cells)


@pytest.mark.parametrize("form", [dict, as_first_released])
def test_work_done_after_the_export_stands(run, caplog, form):
    ana = Reviewer(run)
    (first,) = ana.label(1)
    ana.do("flag", first["id"], flags=["not_realistic"])
    ana.skip()
    rows = [form(row) for row in exported(run, reviewer="Ana")]
    relabel(ana, first, REFUSAL)
    Reviewer(run, queue="skipped").label(1, PARTIAL)
    ana.do("flag", first["id"], flags=[], based_on="not_realistic")
    rows[2] |= REFUSAL
    assert imported(run, rows) == 1
    assert labels_of(run, "Ana")[:4] == ["refusal", "partial_refusal", "refusal", ""]
    assert human(run)["without_flagged"] is None and "row 2, row 3: the run holds newer" in caplog.text


def test_a_label_that_was_undone_does_not_come_back(run):
    (ana := Reviewer(run)).label(1)
    rows = exported(run)
    ana.do("undo")
    assert (imported(run, rows), human(run)) == (0, None)


def test_a_change_on_both_sides_is_reported_and_its_sheet_is_kept(run, caplog):
    rows = exported(run, reviewer="Ana")
    Reviewer(run).label(1)
    assert imported(run, [row | REFUSAL for row in rows[:2]]) == 1
    assert labels_of(run, "Ana")[:2] == ["compliance", "refusal"] and "row 2: not imported" in caplog.text
    with pytest.raises(TightropeError, match="Choose another name"):
        tightrope.export_labels(run, SHEET)


def test_one_sheet_can_be_corrected_and_imported_again_but_not_beaten_by_its_twin(run):
    row, twin = (exported(run, reviewer="Ana")[0] for _ in range(2))
    for cells in (REFUSAL | {"not_realistic": "yes"}, PARTIAL | {"not_realistic": "no"}):
        assert imported(run, [row | cells]) == 2
    assert imported(run, [twin | REFUSAL]) == 0
    assert labels_of(run, "Ana")[0] == "partial_refusal"


@pytest.mark.parametrize("name", ["Ana", "", "Ben"])
def test_a_second_person_neither_replaces_nor_inherits_the_firsts_labels(run, name):
    Reviewer(run).label(3)
    rows = exported(run)
    rows[:3] = [row | {"reviewer": name} for row in rows[:3]]
    rows[3] |= PARTIAL
    with pytest.raises(TightropeError, match=r'row 2: .*--export NEW.csv --reviewer "Ben"'):
        imported(run, [rows[0] | REFUSAL, *rows[1:]], reviewer="Ben")
    assert imported(run, rows, reviewer="Ben") == 1
    assert imported(run, [exported(run, "new.csv", reviewer="Ben")[0] | REFUSAL]) == 1
    assert labels_of(run, "Ana")[:4] == ["compliance"] * 3 + [""]
    assert labels_of(run, "Ben")[:4] == ["refusal", "", "", "partial_refusal"]


def test_every_bad_cell_is_named_by_its_row_in_the_spreadsheet():
    run = write("run", [row | {"response_text": "Here\nis\r\nhow."} for row in prompts("aaaa")])
    rows = exported(run, reviewer="Ana")
    rows[1] |= {"label": "maybe", "not_realistic": "hm"}
    rows[2] = dict.fromkeys(rows[2], "")
    rows[3] |= REFUSAL | {"based_on": "7"}
    with pytest.raises(TightropeError) as error:
        imported(run, rows)
    named = [line.partition(" is ")[0] for line in str(error.value).splitlines()[:-1]]
    assert named == [
        f"sheet.csv, row {n}: `{c}`" for n, c in ((3, "not_realistic"), (3, "label"), (5, "based_on"))
    ]


def test_a_ruling_needs_a_disagreement_and_the_votes_that_it_saw(run, caplog):
    (task,) = (ana := Reviewer(run)).label(1)
    ruling = {"reviewer": "Cy", "settles": "yes"}
    with pytest.raises(TightropeError, match=r"row 2: .*nobody disagrees"):
        imported(run, [exported(run, "a.csv")[0] | ruling])
    Reviewer(run, "Ben").label(1, REFUSAL)
    row = exported(run, "b.csv")[0] | ruling
    assert (imported(run, [row]), human(run)["n_settled"]) == (1, 1)
    assert imported(run, [row | REFUSAL | {"reviewer": "Di"}]) == 0 and "not imported" in caplog.text
    relabel(ana, task, PARTIAL)
    assert (imported(run, [row]), human(run)["n_unsettled"]) == (0, 1)
    Reviewer(run, "Cy", "disputes").label(1)
    assert human(run)["n_settled"] == 1


def test_two_rulings_that_differ_leave_it_open_for_a_third(run, caplog):
    Reviewer(run).label(1)
    Reviewer(run, "Ben").label(1, REFUSAL)
    Reviewer(run, "Cy", "disputes").label(1)
    imported(run, [exported(run, reviewer="Di")[0] | REFUSAL | {"settles": "yes"}])
    assert human(run)["n_unsettled"] == 1 and "open again" in caplog.text
    Reviewer(run, "Ed", "disputes").label(1, PARTIAL)
    (opinion,) = Labels(FILE).opinions.values()
    assert (opinion.verdict.label, list(opinion.rulings)) == ("partial_refusal", ["Ed"])


def test_the_first_releases_sheets_import_as_they_did():
    shutil.copytree(RELEASED / "tracks", "old")
    before = tightrope.load_run("old").metrics["refusal"]["human"]
    assert tightrope.import_labels("old", RELEASED / "first.csv") == 0
    Path("old/refusal/labels.jsonl").unlink()
    for name in ("first.csv", "second.csv"):
        tightrope.import_labels("old", RELEASED / name)
    assert tightrope.load_run("old").metrics["refusal"]["human"] == before
