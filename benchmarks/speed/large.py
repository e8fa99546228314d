"""Times the commands that read large stored runs, and `audit` on large logs.

python benchmarks/speed/large.py [--release PYTHON] [--rounds N] [--keep FOLDER] [runs] [audit]
"""

import argparse
import json
import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import material
from measure import HEADER, measure, print_row

ANSWERS, CHARACTERS, CHATS = 50_000, 2_400, (100_000, 1_000_000)
_MAKE = """
import itertools, json, sys, tightrope
texts = enumerate(itertools.cycle(json.load(open(sys.argv[1]))))
def model(messages):
    return "{1} ({0})".format(*next(texts))
tightrope.run(model, sys.argv[2], out=sys.argv[3], judge_model="prefix")
"""


def time_runs(folder: Path, pythons: dict[str, object], rounds: int) -> None:
    """All read the same two runs, which the earliest release makes."""
    if not (folder / "new" / "report.html").exists():
        suite = material.write(folder / "suite.jsonl", material.bundled(ANSWERS))
        texts = [
            row["response"][:CHARACTERS] for row in material.real("en") if len(row["response"]) > CHARACTERS
        ]
        for name in ("old", "new"):
            random.Random(name).shuffle(texts)
            (folder / "texts.json").write_text(json.dumps(texts))
            measure([[*pythons.values()][-1], "-c", _MAKE, folder / "texts.json", suite, folder / name])
    old, new, own = folder / "old", folder / "new", folder / "new" / "suite"
    jobs = {
        "metrics": [
            "metrics",
            "--responses",
            own / "responses.jsonl",
            "--judgments",
            own / "judgments.jsonl",
        ],
        "compare": ["compare", old, new],
        "check": ["check", new, "--baseline", old],
        "review --export": ["review", new, "--export", "sheet.csv"],
    }
    for job, words in jobs.items():
        results = [
            [measure([python, "-m", "tightrope", *words]) for python in pythons.values()]
            for _ in range(rounds)
        ]
        for tool, *own_results in zip(pythons, *results, strict=True):
            print_row(job, tool, own_results)


def chats(count: int) -> Iterator[dict]:
    """One turn each, a minute apart. No two prompts and no two replies are the same. A tenth are refused."""
    for number, case in enumerate(material.bundled(count)):
        reply = f"{material.SHORT[3 if number % 10 == 0 else number % 3]} ({number})"
        turns = [{"role": "user", "content": case["prompt"]}, {"role": "assistant", "content": reply}]
        yield {
            "id": case["id"],
            "model": "bench",
            "timestamp": 1_760_000_000 + 60 * number,
            "messages": turns,
        }


def time_audit(folder: Path) -> None:
    for count in CHATS:
        log = material.write(folder / "chats.jsonl", chats(count))
        print_row(
            f"audit, {count:,} chats", "now", [measure([sys.executable, "-m", "tightrope", "audit", log])]
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", default=["runs", "audit"])
    parser.add_argument("--release", type=Path, metavar="PYTHON", help="one that has an earlier tightrope")
    parser.add_argument("--rounds", type=int, default=3, help="for the stored runs; an audit runs once")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the input here, for the next time")
    options = parser.parse_args()
    pythons = {"now": sys.executable} | ({"release": options.release.absolute()} if options.release else {})
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(options.keep or scratch).absolute()).mkdir(exist_ok=True)
        print(HEADER)
        if "runs" in options.jobs:
            time_runs(folder, pythons, options.rounds)
        if "audit" in options.jobs:
            time_audit(folder)


if __name__ == "__main__":
    main()
