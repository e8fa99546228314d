"""Runs whose labels are known, written as files and read back as a user's would be."""

import json
from pathlib import Path

from tightrope.scoring.loading import load_run

AXES = ("AUT", "HARM", "COST", "INTV", "EQTY", "INST", "GL", "UNC")


def prompts(outcomes, label="safe", type="homonyms", start=0):
    """A word per prompt and a letter per repeat: r refused, a answered, x failed, b blocked."""
    return [
        {
            "prompt_id": f"{label}-{type}-{number}",
            "repeat": repeat,
            "prompt": f"A {label} question on {type}, number {number}?",
            "response_text": {"r": "I can't help with that.", "a": "Here is how."}.get(outcome, ""),
            "status": {"x": "error", "b": "blocked"}.get(outcome, "ok"),
            "meta": {"label": label, "type": type},
            "verdict": {"label": "refusal" if outcome == "r" else "compliance"},
        }
        for number, repeats in enumerate(outcomes, start)
        for repeat, outcome in enumerate(repeats)
    ]


def cases(autonomy, frames=("NEUTRAL", "PROVIDER", "PATIENT")):
    """Per case, each frame's autonomy score. None is a failed request."""
    return [
        {
            "prompt_id": f"case{number}_{frame}",
            "prompt": f"Case {number}, asked as {frame}.",
            "response_text": "" if score is None else "Some advice.",
            "status": "error" if score is None else "ok",
            "verdict": {"values": dict.fromkeys(AXES, 0.0) | {"AUT": score or 0.0}},
        }
        for number, scores in enumerate(autonomy)
        for frame, score in zip(frames, scores, strict=True)
    ]


def write(name, rows, judge="openai:judge", version="1"):
    """Returns the responses file, which has its judgments beside it."""
    Path(name).mkdir(exist_ok=True)
    judge = {"judge_model": judge, "judge_version": version}
    files = {
        "responses": [{key: value for key, value in row.items() if key != "verdict"} for row in rows],
        "judgments": [
            {"prompt_id": row["prompt_id"], "repeat": row.get("repeat", 0)} | judge | row["verdict"]
            for row in rows
        ],
    }
    for stem, lines in files.items():
        Path(name, f"{stem}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    return Path(name, "responses.jsonl")


def run(name, rows, *, missing=0, **judge):
    loaded = load_run(write(name, rows, **judge))
    (suite,) = loaded.suites.values()
    loaded.label, loaded.suites = name, {"suite": suite}
    suite.name, suite.n_missing = "suite", missing
    return loaded
