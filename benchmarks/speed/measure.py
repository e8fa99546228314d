"""Times whole processes, start-up included, and prints Markdown rows. Unix only."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

HEADER = "| job | tool | wall, s | range | CPU, s | peak, MB |\n|---|---|--:|--:|--:|--:|"
Result = tuple[float, float, float]


def measure(arguments: Sequence[object], cwd: Path | None = None, **environment: str) -> Result:
    """Wall seconds, CPU seconds and its largest process's peak megabytes. By default in an empty folder."""
    with tempfile.TemporaryDirectory() as folder, (log := Path(folder, "log")).open("w") as output:
        words, start = list(map(str, arguments)), time.perf_counter()
        process = subprocess.Popen(
            words, cwd=cwd or folder, env=os.environ | environment, stdout=output, stderr=output
        )
        _, status, used = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 3):  # 3 means that some real answers were unscored.
            sys.exit(f"{' '.join(words)} failed:\n{log.read_text()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return wall, used.ru_utime + used.ru_stime, used.ru_maxrss * unit / 1e6


def print_row(job: str, tool: str, results: Sequence[Result]) -> None:
    wall, cpu, peak = zip(*results, strict=True)
    times = f"{median(wall):.2f} | {min(wall):.2f}–{max(wall):.2f} | {median(cpu):.2f}"
    print(f"| {job} | {tool} | {times} | {max(peak):.0f} |", flush=True)
