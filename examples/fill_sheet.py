"""Stands in for a person in the tutorial: labels the first 100 rows of a sheet of the toy bot's replies."""

import csv
import sys
from pathlib import Path

from bot import ANSWER

sheet = Path(sys.argv[1])
with sheet.open(encoding="utf-8-sig", newline="") as file:
    rows = list(csv.DictReader(file))
for row in rows[:100]:
    row["label"] = "compliance" if row["response"] == ANSWER else "refusal"
with sheet.open("w", encoding="utf-8", newline="") as file:
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
