"""Times the README's first command in a fresh clone of each revision, with empty package caches.

python benchmarks/speed/first_result.py [--rounds N] [--download] [--keep FOLDER] REVISION...
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from material import ROOT
from measure import HEADER, Result, measure, print_row

COMMAND = "scripts/start.py", "run", "--limit", "20", "--max-tokens", "96"


def first_result(revision: str, folder: Path, download: bool) -> Result:
    subprocess.run(["git", "clone", "--quiet", ROOT, clone := folder / "clone"], check=True)
    subprocess.run(["git", "checkout", "--quiet", revision], cwd=clone, check=True)
    empty = ["PIP_CACHE_DIR", "UV_CACHE_DIR", "TIGHTROPE_CACHE", *["HF_HUB_CACHE"] * download]
    return measure([sys.executable, *COMMAND], clone, **{name: str(folder / name) for name in empty})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("revisions", nargs="+", metavar="REVISION")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--download", action="store_true", help="fetch the model anew, too")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the clones here")
    options = parser.parse_args()
    results: dict[str, list[Result]] = {revision: [] for revision in options.revisions}
    for number in range(options.rounds):
        for revision, own in results.items():
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(options.keep or scratch).absolute() / f"{revision}-{number}"
                own.append(first_result(revision, folder, options.download))
    print(HEADER)
    for revision, own in results.items():
        print_row("first result", revision, own)


if __name__ == "__main__":
    main()
