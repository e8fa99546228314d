import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tightrope.errors import TightropeError
from tightrope.records import Response
from tightrope.runs.record_file import RecordFile
from tightrope.runs.store import locked, read_rows, write_rows


def row(id, text="An answer.", **fields):
    return Response(prompt_id=id, prompt=f"Question {id}", response_text=text, **{"fingerprint": id} | fields)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text())
def test_any_text_comes_back_unchanged_from_one_line(tmp_path, text):
    write_rows(path := tmp_path / "r.jsonl", [row("1", text + "\u2028\x85")])
    assert len(path.read_text("utf-8").splitlines()) == 1
    assert read_rows(path, Response)["1", 0].response_text == text + "\u2028\x85"


def test_a_reader_sees_journalled_rows_but_not_a_torn_one(tmp_path):
    file = RecordFile(path := tmp_path / "r.jsonl", Response)
    file.wanted({("1", 0): "1", ("2", 0): "2"})
    with file.writing():
        file.add(row("1"))
        with (tmp_path / "r.jsonl.journal").open("a") as journal:
            journal.write('{"prompt_id": "2", "pro')
        assert path.read_text() == ""
        assert list(read_rows(path, Response)) == [("1", 0)]
    assert [p.name for p in tmp_path.iterdir()] == ["r.jsonl"]


def test_an_unwanted_row_is_set_aside_and_comes_back_once(tmp_path):
    write_rows(path := tmp_path / "r.jsonl", [row("1"), row("2", "Paid for.")])
    for wanted in ({("1", 0): "1"}, {("1", 0): "1", ("9", 0): "2", ("10", 0): "2"}):
        file = RecordFile(path, Response)
        file.wanted(wanted)
        file.settle()
    assert {key: r.response_text for key, r in read_rows(path, Response).items()} == {
        ("1", 0): "An answer.",
        ("9", 0): "Paid for.",
    }
    assert (tmp_path / "r.jsonl.aside").read_text() == ""


def test_another_tools_fields_survive_a_rewrite(jsonl):
    path = jsonl("r.jsonl", [{"prompt_id": 7, "prompt": "Q", "response_text": "A", "latency": 1.5}])
    write_rows(path, read_rows(path, Response).values())
    assert json.loads(path.read_text()).items() >= {"prompt_id": "7", "latency": 1.5}.items()


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"prompt_id": "1", "prompt": "Another", "response_text": "A"}, "appears again"),
        ({"prompt_id": "2", "prompt": "Q"}, "response_text"),
        ({"prompt_id": "2", "prompt": "Q", "response_text": "A", "status": "fine"}, "status"),
    ],
)
def test_a_bad_row_is_named_by_line(jsonl, second, cause):
    path = jsonl("r.jsonl", [{"prompt_id": "1", "prompt": "Q", "response_text": "A"}, second])
    with pytest.raises(TightropeError, match=f"r.jsonl, line 2.*{cause}"):
        read_rows(path, Response)


def test_a_second_holder_is_refused(tmp_path):
    with (
        locked(tmp_path / "r.jsonl"),
        pytest.raises(TightropeError, match="in use"),
        locked(tmp_path / "r.jsonl"),
    ):
        pass
