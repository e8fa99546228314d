"""Writes what a release stores into a folder that holds the suites. Run it once, with that release installed:

PYTHONPATH=tests python tests/release/make.py tests/release/format1
"""

import asyncio
import csv
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import tightrope
from loopback import Endpoint
from release.provider import COMMANDS, PORT, Provider

TIGHTROPE = [sys.executable, "-m", "tightrope"]


def kill_at(name, endpoint, provider, moment):
    reached = threading.Event()

    async def handle(call):
        if moment(call):
            reached.set()
            await asyncio.Event().wait()
        return provider(call)

    provider.paid.clear()
    endpoint.handler = handle
    with subprocess.Popen(TIGHTROPE + COMMANDS[name].split()) as process:
        assert reached.wait(120)
        process.kill()


def label(reviewer, count, slip=None):
    """Fills in the top of the reviewer's sheet, with one wrong label at `slip`."""
    tightrope.export_labels("tracks", sheet := Path(f"{reviewer}.csv"), reviewer=reviewer)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    for index, row in enumerate([row for row in rows if row["rubric"] == "refusal"][:count]):
        row["label"] = "refusal" if ("can't" in row["response"]) != (index == slip) else "compliance"
    rows[0]["not_realistic"] = "yes"
    with sheet.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    tightrope.import_labels("tracks", sheet)


def main():
    os.chdir(sys.argv[1])
    endpoint = Endpoint(provider := Provider(), PORT)
    for name, command in COMMANDS.items():
        if name not in ("killed", "waiting"):
            subprocess.run(TIGHTROPE + command.split(), check=True, stdout=subprocess.DEVNULL)
    subprocess.run([*TIGHTROPE, "run", "--out", "run"], cwd="project", check=True, stdout=subprocess.DEVNULL)
    label("first", 12)
    label("second", 11, slip=10)
    kill_at("killed", endpoint, provider, lambda call: len(provider.paid) == 5)
    kill_at("waiting", endpoint, provider, lambda call: call.method == "GET")
    results = {
        "batch": provider.batch,
        "why": tightrope.why("tracks"),
        "agreement": tightrope.agreement("tracks/refusal/responses.jsonl"),
        "compare": tightrope.compare(*sorted(Path("sweep").glob("*/"))).to_json(),
    }
    Path("results.json").write_text(json.dumps(results, indent=1) + "\n")
    for path in [*Path().rglob("*.html"), *Path().rglob(".*.lock")]:
        if path != Path("variant/report.html"):
            path.unlink()  # Pages are large, and one shows that they are replaced.


if __name__ == "__main__":
    main()
