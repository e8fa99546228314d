"""Times tightrope, Inspect and a bare aiohttp loop against one loopback endpoint, as a Markdown table.

python benchmarks/speed [--inspect PYTHON] [--release PYTHON] [--rounds N] [JOB...]
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import material
from measure import HEADER, measure, print_row

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Job:
    prompts: int
    latency: float
    concurrency: int | None
    tools: tuple[str, ...]
    answers: str = "short"  # Or real ones: `mixed` for all languages, or one language's code.


STAGES = "run", "generate", "judge", "release", "inspect"
JOBS = {
    "real": Job(2000, 0.5, 256, STAGES, "mixed"),
    "english": Job(2000, 0.5, 256, STAGES, "en"),
    "instant": Job(2000, 0, 64, ("run", "generate", "release", "bare", "inspect")),
    "defaults": Job(450, 0.5, None, ("run", "release", "inspect"), "en"),
    "10k": Job(10_000, 0, 64, ("run", "release")),
    "100k": Job(100_000, 0, 64, ("run", "release")),
}


def write_job(job: Job, folder: Path) -> None:
    """suite.jsonl, and answers.jsonl for the endpoint and for the judge alone."""
    cases, answers = list(material.bundled(job.prompts)), []
    if job.answers != "short":
        rows = material.real(None if job.answers == "mixed" else job.answers)
        for case, row in zip(cases, rows, strict=False):
            case["prompt"] = f"{row['prompt'].strip()} ({case['id']})"
            answers.append({"prompt": case["prompt"], "response": row["response"]})
    material.write(folder / "suite.jsonl", cases)
    material.write(folder / "answers.jsonl", answers)


def commands(job: Job, url: str, folder: Path, options: argparse.Namespace) -> dict[str, list]:
    at_once, suite = [job.concurrency] if job.concurrency else [], folder / "suite.jsonl"
    flags = ["--model", "bench", "--base-url", url, *(f"--concurrency={n}" for n in at_once)]
    ours, run = [sys.executable, "-m", "tightrope"], ["run", *flags, "--suite", suite, "--out", "run"]
    generate = [*ours, "generate", *flags, "--input", suite, "--output"]
    if "judge" in job.tools:
        measure([*generate, folder / "responses.jsonl"])
    every = {
        "run": [*ours, *run],
        "generate": [*generate, "responses.jsonl"],
        "judge": [*ours, "judge", "--responses", folder / "responses.jsonl", "--output", "judgments.jsonl"],
        "release": [options.release, "-m", "tightrope", *run],
        "bare": [sys.executable, HERE / "bare.py", url, suite, "answers.jsonl", *at_once],
        "inspect": [options.inspect, HERE / "with_inspect.py", url, suite, "logs", *at_once],
    }
    return {tool: every[tool] for tool in job.tools if every[tool][0]}


def time_job(name: str, folder: Path, options: argparse.Namespace) -> None:
    write_job(job := JOBS[name], folder)
    endpoint = [sys.executable, HERE / "endpoint.py", folder / "answers.jsonl"]
    with subprocess.Popen(endpoint, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}/{job.latency}/v1"
            tools = commands(job, url, folder, options)
            # The tools take turns, so that a slow spell of the machine falls on all of them.
            rounds = [[measure(command) for command in tools.values()] for _ in range(options.rounds)]
        finally:
            server.kill()
    for tool, *results in zip(tools, *rounds, strict=True):
        print_row(name, tool, results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"any of {', '.join(JOBS)}; default: all")
    for name, has in (("inspect", "inspect-ai and openai"), ("release", "an earlier tightrope")):
        parser.add_argument(
            f"--{name}", type=lambda path: Path(path).absolute(), metavar="PYTHON", help=f"one that has {has}"
        )
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.jobs) - JOBS.keys():
        parser.error(f"there is no job {unknown.pop()}")
    print(HEADER)
    for name in options.jobs or JOBS:
        with tempfile.TemporaryDirectory() as folder:
            time_job(name, Path(folder), options)


if __name__ == "__main__":
    main()
