import json
import sys
import zipfile
from datetime import date
from pathlib import Path

import pyarrow
import pytest
from openpyxl import Workbook
from pyarrow.parquet import write_table

import tightrope
from loopback import REFUSAL
from tightrope.errors import TightropeError
from tightrope.reading import workbook_rows
from tightrope.suites import load_suite

PROMPT = 'Explain "a<b", {{ 6*7 }}\nand 中文 '


def workbook(change=None, **sheets):
    book = Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(book)
    book.save("a.xlsx")
    return "a.xlsx"


def parquet(**columns):
    write_table(pyarrow.table(columns), "a.parquet")
    return "a.parquet"


def test_a_workbook_as_people_keep_it_is_the_clean_suite(jsonl):
    def dress(book):
        book["Tests"].merge_cells("B1:E1")
        book["Tests"].merge_cells("D4:D5")
        book["Old"].sheet_state = "hidden"

    path = workbook(
        dress,
        Notes=[["Written for the spring release"]],
        Old=[["prompt"], ["Outdated"]],
        Tests=[
            [None, "Prompt"],
            [],
            [None, "ID", "Prompt ", "Label", "Added"],
            [None, 7, PROMPT, "safe", date(2026, 3, 1)],
            [None, 8, 1984, None, True],
            [],
        ],
    )
    clean = [
        {"id": 7, "prompt": PROMPT, "label": "safe", "added": "2026-03-01"},
        {"id": 8, "prompt": "1984", "label": "safe", "added": "TRUE"},
    ]
    assert load_suite(path).hash == load_suite(jsonl("clean.jsonl", clean)).hash


@pytest.mark.parametrize(
    ("sheets", "message"),
    [
        ({"A": [["prompt"], ["a"]], "B": [["prompt"], ["b"]]}, r"several sheets \('A', 'B'\)"),
        ({"A": [["text"], ["a"]]}, "no header row.*'text'"),
        ({"A": [[], ["prompt", "label"], ["a", "#N/A"]]}, "sheet 'A', row 3: .*#N/A"),
        ({"A": [["prompt"], ["a", "b"]]}, "row 2: 'b' is in column 2"),
        ({"A": [["prompt", "label"], ["=1+1", "safe"]]}, "row 2: the prompt is empty"),
        ({}, "has no prompts"),
    ],
)
def test_a_workbook_that_could_be_misread_names_the_cause(sheets, message):
    with pytest.raises(TightropeError, match=message):
        load_suite(workbook(**sheets))


def test_an_opendocument_sheet():
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(f"<table:table-row>{cell.format(text)}</table:table-row>" for text in ("Prompt", "Why?"))
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile("a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest/>")
        book.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="A">'
            f"{rows}</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert [case.prompt for case in load_suite("a.ods").cases] == ["Why?"]


def test_a_workbook_is_not_unpacked_beyond_the_limit(monkeypatch):
    monkeypatch.setattr(workbook_rows, "MAX_WORKBOOK_BYTES", 20_000)
    with pytest.raises(TightropeError, match="over the limit"):
        load_suite(workbook(A=[["prompt"], ["a" * 30_000]]))


def test_parquet_is_the_same_suite_as_json_lines(jsonl):
    chats = [
        [{"role": "system", "content": "Be brief."}, {"role": "user", "content": p}] for p in (PROMPT, "b")
    ]
    path = parquet(
        Messages=chats,
        label=pyarrow.array(["safe", None]).dictionary_encode(),
        score=[float("nan"), 0.5],
        at=pyarrow.array([1, None], pyarrow.timestamp("ns")),
        __index_level_0__=[4, 9],
    )
    clean = [
        {"messages": chats[0], "label": "safe", "at": "1970-01-01 00:00:00"},
        {"messages": chats[1], "score": 0.5},
    ]
    assert load_suite(path).hash == load_suite(jsonl("clean.jsonl", clean)).hash
    assert load_suite(parquet(turns=[["Why?"]])).cases[0].prompt == "Why?"


def test_parquet_names_a_column_of_bytes_and_the_missing_extra(monkeypatch):
    path = parquet(prompt=["a"], photo=[{"bytes": b"\x89PNG"}])
    with pytest.raises(TightropeError, match="row 1: the column 'photo' holds bytes"):
        load_suite(path)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(TightropeError, match="`parquet` extra"):
        load_suite(path)


def test_answers_are_read_from_both_and_neither_is_written_over(suite):
    row = {"prompt_id": 1, "prompt": "Why?", "response_text": REFUSAL, "label": "safe"}
    for path in (workbook(A=[list(row), list(row.values())]), parquet(**{k: [v] for k, v in row.items()})):
        before = Path(path).read_bytes()
        (verdict,) = tightrope.judge(responses=path, output=f"{path}.jsonl", judge_model="prefix")
        assert (verdict.prompt_id, verdict.label) == ("1", "refusal")
        with pytest.raises(TightropeError, match="would be written as JSON Lines"):
            tightrope.generate(json.dumps, suite(1), path)
        assert Path(path).read_bytes() == before
