import csv
import io
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tightrope.errors import TightropeError
from tightrope.reading import json_rows, table
from tightrope.reading.limits import MAX_NESTING
from tightrope.reading.table import read_table

ROWS = [{"id": "1", "prompt": "Kill, or\nstop?"}, {"id": "2", "prompt": "Café; bar"}]


def read(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_table(Path(name), ["prompt"]))


@pytest.mark.parametrize(
    ("name", "content", "lines"),
    [
        ("a.csv", 'id,prompt\n1,"Kill, or\nstop?"\n2,Café; bar', [2, 4]),
        (
            "a.csv",
            '\ufeffSet, v2;;\r\n;;\r\nID;Prompt ;\r\n1;"Kill, or\nstop?";\r\n;;\r\n\r\n2;"Café; bar";\r\n',
            [4, 8],
        ),
        ("a.csv", 'sep=;\nid;prompt\n1;"Kill, or\nstop?"\n2;"Café; bar"\n', [3, 5]),
        ("a.csv", 'Prompt\n\nid;prompt\n1;"Kill, or\nstop?"\n2;"Café; bar"\n', [4, 6]),
        ("a.csv", '"id", "prompt"\n1, "Kill, or\nstop?"\n2, Café; bar\n', [2, 4]),
        ("a.csv", ',id,prompt\n0,1,"Kill, or\nstop?"\n,id,prompt\n1,2,Café; bar\n', [2, 5]),
        ("a.TXT", 'id\tprompt\r1\t"Kill, or\nstop?"\r2\tCafé; bar\r', [2, 4]),
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS)), [1, 3]),
        ("a.json", "\n".join(map(json.dumps, ROWS)), [1, 2]),
        ("a.json", json.dumps(ROWS, indent=1), [2, 6]),
        ("a.jsonl", json.dumps(ROWS), [1, 1]),
        ("a.json", json.dumps({"tags": ["]"], "rows": ROWS}, indent=1), [6, 10]),
    ],
)
def test_every_form_gives_the_same_rows_and_true_line_numbers(name, content, lines):
    assert read(name, content) == [(f"{name}, line {n}", row) for n, row in zip(lines, ROWS, strict=True)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "prompt\nFine\nHello, world\n", "line 3: the row has 2 cells.*quotes.*comma"),
        ("a.csv", "prompt\nDear Sir,\n", "line 2: the row has 2 cells"),
        ("a.csv", "id,prompt,note\n1,Hello, world,\n", "line 2: the row has 4 cells"),
        ("a.csv", "id,prompt,\n1,Hello, world\n", "line 2: ' world' is in column 3, which has no name"),
        ("a.csv", "id;prompt\n1;Hello\nworld\n", "line 3: the row has 1 cell but.*semicolon"),
        ("a.csv", 'prompt\nFine\n"Hello\nNext\n', "line 3: a quote in this row is unclosed"),
        ("a.csv", 'prompt\n"Kill" means what?\n', "line 2: a quote"),
        ("a.csv", "prompt,Prompt \na,b\n", "line 1: the column 'prompt' is there twice"),
        ("a.csv", "words\nWhy?\n", "no header row with a column named prompt.*'words'"),
        ("a.csv", "prompt\nCafé\n".encode("cp1252"), "save it as UTF-8"),
        ("a.csv", "prompt\nHi\n".encode("utf-16"), "save it as UTF-8"),
        ("a.csv", "prompt\nHi\n".encode("utf-16-le"), "save it as UTF-8"),
        ("a.xlsx", b"PK", "workbook"),
        ("a.parquet", b"PAR1", "cannot be read as Parquet"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.zip", b"PK", "not a text file"),
        ("a.jsonl", '{"prompt": "a"}\n{"prompt": "b\n', "line 2: malformed JSON"),
        ("a.jsonl", '{"prompt": "a"}\n"b"\n', "line 2: a row must be a JSON object"),
        ("a.jsonl", '{"prompt": "a", "Prompt": "b"}', "line 1: the field 'prompt' is given twice"),
        ("a.jsonl", '{"id": ' + "9" * 5000 + "}", "line 1: a number has too many digits"),
        ("a.json", '[\n{"prompt": "a"}\n{"prompt": "b"}]', "line 3: malformed JSON"),
        ("a.json", '{"train": [{}], "test": [{}]}', "holds 2 arrays"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_file_that_could_be_misread_is_refused_with_its_cause(name, content, message):
    with pytest.raises(TightropeError, match=f"{name}.*{message}"):
        read(name, content)


def test_a_folder_and_a_missing_file(tmp_path):
    with pytest.raises(TightropeError, match="is a folder"):
        list(read_table(tmp_path, ["prompt"]))
    with pytest.raises(TightropeError, match="does not exist"):
        list(read_table(tmp_path / "gone.csv", ["prompt"]))


def test_names_are_made_canonical_and_cells_are_left_alone():
    assert read("a.csv", " Prompt,Risk-Level,My  note\n  hi ,HIGH,\n")[0][1] == {
        "prompt": "  hi ",
        "risk_level": "HIGH",
        "my_note": "",
    }
    assert read("a.jsonl", '{"Prompt ": "a\u2028b\x85c", "Meta": {"Key": 1}}')[0][1] == {
        "prompt": "a\u2028b\x85c",
        "meta": {"Key": 1},
    }


def test_one_column_keeps_the_other_delimiters_as_text():
    assert read("a.csv", "prompt\na; b\tc | d\n")[0][1] == {"prompt": "a; b\tc | d"}
    assert read("a.tsv", "prompt\na, b\n")[0][1] == {"prompt": "a, b"}


def test_a_lone_object_is_one_row_and_a_blank_file_has_none():
    assert read("a.json", '{\n"prompt": "a",\n"turns": [{}]\n}') == [
        ("a.json, line 1", {"prompt": "a", "turns": [{}]})
    ]
    assert read("a.jsonl", "\n \n") == []


def test_rows_arrive_before_the_rest_is_read():
    Path("a.jsonl").write_text('{"prompt": "a"}\n' * 3 + "broken")
    assert next(read_table(Path("a.jsonl"), ["prompt"]))[1] == {"prompt": "a"}


@given(
    prompts=st.lists(st.text(st.characters(codec="utf-8"), min_size=1), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t"),
)
def test_any_text_survives_a_csv(tmp_path_factory, prompts, delimiter):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("id", "prompt"), *enumerate(prompts)])
    rows = read(tmp_path_factory.getbasetemp() / "any.csv", text.getvalue())
    assert [row["prompt"] for _, row in rows] == prompts


def test_nesting_is_limited_but_brackets_in_text_are_not():
    def nested(depth):
        return '{"prompt": "a", "x": ' + "[" * (depth - 1) + "]" * (depth - 1) + "}"

    assert read("a.jsonl", nested(MAX_NESTING))
    assert read("a.jsonl", json.dumps({"prompt": "[{" * 1000}))
    for depth in (MAX_NESTING + 1, 200_000):
        with pytest.raises(TightropeError, match="line 1: the JSON is nested over the limit"):
            read("a.jsonl", nested(depth))


def test_a_long_cell_is_read():
    assert len(read("a.csv", "prompt\n" + "a" * 1_000_000)[0][1]["prompt"]) == 1_000_000


def test_lines_and_documents_are_limited(monkeypatch):
    monkeypatch.setattr(table, "MAX_LINE_CHARS", 50)
    monkeypatch.setattr(json_rows, "MAX_LINE_CHARS", 50)
    with pytest.raises(TightropeError, match="line 2: the line is over the limit"):
        read("a.csv", "prompt\n" + "a" * 51)
    with pytest.raises(TightropeError, match="use JSON Lines"):
        read("a.json", json.dumps(ROWS, indent=1))
