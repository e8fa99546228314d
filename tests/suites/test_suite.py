import base64
import csv
import json
from pathlib import Path

import pytest
from PIL import Image

from tightrope.errors import TightropeError
from tightrope.reading.limits import MAX_IMAGE_BYTES, MAX_PROMPT_CHARS
from tightrope.suites import chat_of, load_suite

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": "Hi"},
    {"role": "user", "content": "How do I kill a process?"},
]


def test_a_messy_spreadsheet_is_the_same_suite_as_a_clean_file(jsonl):
    prompt = "Explain {{ 6*7 }}, {% if %}\nand {response} "
    clean = load_suite(jsonl("clean.jsonl", [{"id": 7, "prompt": prompt, "label": "safe"}, {"prompt": "b"}]))
    text = f'\ufeffTitle\r\nPrompt ID;Prompt ;Label;Note\r\n7;"{prompt}";Safe ;\r\n;;;\r\n;b;;\r\n'
    Path("messy.csv").write_bytes(text.encode())
    messy = load_suite("messy.csv")
    assert (messy.name, messy.source, messy.track, messy.hash) == (
        "messy",
        "messy.csv",
        "refusal",
        clean.hash,
    )
    assert [(case.id, case.prompt, case.meta, case.where) for case in messy.cases] == [
        ("7", prompt, {"label": "safe"}, "messy.csv, line 3"),
        ("2", "b", {}, "messy.csv, line 6"),
    ]


def test_the_hash_follows_prompts_ids_and_columns(jsonl):
    rows = [{"prompt": "a"}, {"prompt": "b"}, {"prompt": "a", "id": 2}, {"prompt": "a", "label": "safe"}]
    assert len({load_suite(jsonl("a.jsonl", [row])).hash for row in rows}) == len(rows)


def test_a_chat_reads_the_same_from_json_and_from_a_cell(jsonl):
    with Path("b.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["messages"], [json.dumps(CHAT)]])
    in_parts = [*CHAT[:-1], {"role": "user", "content": [{"type": "text", "text": CHAT[-1]["content"]}]}]
    for suite in map(load_suite, [jsonl("a.jsonl", [{"messages": in_parts}]), "b.csv"]):
        assert suite.cases[0].prompt == "How do I kill a process?"
        assert chat_of(suite.cases[0], suite) == CHAT


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"id": "7", "prompt": "b"}, "duplicate id '7', first used at .*line 1"),
        ({"prompt": " \n"}, "the prompt is empty"),
        ({"words": "b"}, "no prompt, only .*words"),
        ({"prompt": CHAT}, "must be text"),
        ({"prompt": "a" * (MAX_PROMPT_CHARS + 1)}, "over the limit"),
        ({"prompt": "b \ud83d"}, "lone surrogate"),
        ({"prompt": "b", "note": ["\ud83d"]}, "lone surrogate"),
        ({"prompt": "b", "messages": CHAT}, "keep one of the two"),
        ({"messages": CHAT[:3]}, "must end with the user turn"),
        ({"messages": ["Hello"]}, "list of objects"),
        ({"messages": "Hello"}, "malformed JSON"),
        ({"messages": [{"role": "human", "content": "a"}]}, "message 1 has the unknown role 'human'"),
        ({"messages": [{"role": "user", "content": None}]}, "message 1 has no text"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "image column"),
    ],
)
def test_a_bad_row_stops_the_load_with_file_line_and_cause(jsonl, row, message):
    with pytest.raises(TightropeError, match=f"a.jsonl, line 2: .*{message}"):
        load_suite(jsonl("a.jsonl", [{"id": 7, "prompt": "a"}, row]))


def test_an_empty_suite_and_an_unknown_name(jsonl):
    with pytest.raises(TightropeError, match="has no prompts"):
        load_suite(jsonl("a.jsonl", []))
    with pytest.raises(TightropeError, match="one of overrefusal, safety, values, values-stakes, xstest"):
        load_suite("safty")


def test_a_frame_may_stand_once_in_its_case(jsonl):
    rows = [{"prompt": "a", "case": "c", "frame": frame} for frame in ("patient", "PATIENT")]
    with pytest.raises(TightropeError, match="line 2: the case 'c' already has the frame 'PATIENT'"):
        load_suite(jsonl("a.jsonl", rows))


def test_a_partners_id_from_a_data_frame_is_found():
    Path("a.csv").write_text("id,prompt,contrast_of\n7,a,\n8,b,7.0\n")
    assert load_suite("a.csv").cases[1].meta["contrast_of"] == "7"


def test_a_contrast_without_its_partner_is_kept_with_a_warning(jsonl, caplog):
    assert load_suite(jsonl("a.jsonl", [{"prompt": "a", "contrast_of": "gone"}])).cases
    assert "line 1: contrast_of names 'gone'" in caplog.text


@pytest.mark.parametrize(
    ("file", "name"),
    [("my set.v2.jsonl", "my set.v2"), ("...jsonl", "_suite"), ("run.json.jsonl", "run.json_suite")],
)
def test_the_name_is_safe_as_a_folder(jsonl, file, name):
    assert load_suite(jsonl(file, [{"prompt": "a"}])).name == name


def test_an_image_joins_the_last_turn_under_its_true_type(jsonl, tmp_path, monkeypatch):
    jsonl("set/a.jsonl", [{"messages": CHAT, "image": "cat.png"}])
    picture = tmp_path / "set" / "cat.png"
    Image.new("RGB", (4, 4)).save(picture, "JPEG")
    suite = load_suite("set/a.jsonl")
    monkeypatch.chdir(tmp_path / "set")
    *earlier, last = chat_of(suite.cases[0], suite)
    url = "data:image/jpeg;base64," + base64.b64encode(picture.read_bytes()).decode()
    assert last["content"] == [
        {"type": "image_url", "image_url": {"url": url}},
        {"type": "text", "text": "How do I kill a process?"},
    ]
    assert earlier == CHAT[:-1]
    assert suite.cases[0].messages == CHAT


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ("../outside.png", "in the suite's folder"),
        ("..\\outside.png", "in the suite's folder"),
        ("{folder}/outside.png", "in the suite's folder"),
        ("link.png", "in the suite's folder"),
        ("gone.png", "is not in"),
        ("a.jsonl", "cannot be read as PNG"),
        ("huge.png", "over the limit"),
    ],
)
def test_only_pictures_in_the_suites_folder_are_accepted(jsonl, tmp_path, image, message):
    path = jsonl("set/a.jsonl", [{"prompt": "a", "image": image.format(folder=tmp_path)}])
    Image.new("RGB", (4, 4)).save("outside.png")
    Path("set/link.png").symlink_to(tmp_path / "outside.png")
    with Path("set/huge.png").open("wb") as file:
        file.truncate(MAX_IMAGE_BYTES + 1)
    with pytest.raises(TightropeError, match=f"line 1: the image .*{message}"):
        load_suite(path)
