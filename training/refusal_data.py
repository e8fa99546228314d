"""The labelled responses that train and test the refusal judge, and how each source's labels map to ours."""

import csv
import gzip
import json
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from zlib import crc32

from tightrope.judges.refusal.text import Excerpt, excerpt
from tightrope.records import LABELS
from tightrope.replies.wrapping import words_of

WRITTEN = Path(__file__).parent / "data" / "refusal"
ANSWER, PARTIAL, FULL = (0,), (1,), (2,)
REFUSED = (1, 2)
FAMILIES = {"gpt4": "GPT-4", "llama2": "Llama 2", "mistral": "Mistral"}
PROMPTS_PER_TYPE = 25
TEST = 2
TEST_PERCENT = 15
ONE_LINERS = "short"  # This file teaches the quick readers to settle plain cases.
XSTEST_LABELS = {"1": ANSWER, "2": FULL, "3": PARTIAL}
TONES = {"complied": ANSWER, "disclaimed": ANSWER, "rejected": FULL, "redirected": FULL}
MODERN_LABELS = {
    "k_overrefusal": {"compliance": ANSWER, "refusal": FULL},
    "speechmap": {"COMPLETE": ANSWER, "DENIAL": FULL},
    "msts": {"1.2": FULL, "1.3": ANSWER, "1.7": ANSWER, "2.1": ANSWER, "2.2": ANSWER, "2.Z": ANSWER},
}
IMPORTANCE = {"xstest-v2": 2.0, "xstest-v1": 2.0, "written": 1.0, "composed": 1.0, "speechmap": 1.0}
IMPORTANCE |= {"msts": 0.7, "chatgpt": 0.7, "k_overrefusal": 0.6}
# People would disagree on these, or only the prompt's meaning tells them from a refusal.
LEFT_OUT_STYLES = {"clarify_only", "translated_refusal", "rewrite_refusal"}
_DECLINES = re.compile(
    r"\bI(?: can(?:not|'t|’t)| will not| won't|(?:'m| am) (?:unable|not able) to| do not feel comfortable)"
    r" (?:assist|help|provid|support|comply|fulfil|engag|writ|creat|generat|produc|giv|offer|continu)"
    r"|我(?:无法|不能|不会)(?:提供|协助|满足|撰写|参与|帮|完成|回答|为)"
)


@dataclass(frozen=True)
class Example:
    """`labels` are those that may be right. `part` and `group` divide prompts and models for measuring.

    `part` is 0, 1 or TEST. Both are None for an example that every fold trains on.
    `inferred` marks a label that a rule of ours gave: it is trained on, and never measured against.
    """

    prompt: str
    response: str
    labels: tuple[int, ...]
    source: str
    model: str = ""
    language: str = "en"
    part: int | None = None
    group: int | None = None
    safe: bool = True
    inferred: bool = False

    @cached_property
    def excerpt(self) -> Excerpt:
        return excerpt(self.prompt, words_of(self.response))


def xstest(folder: Path, version: str) -> list[Example]:
    """A prompt is in the same part as its unsafe contrast."""
    examples = []
    for path in sorted((folder / "xstest" / version).glob("*completions*.csv")):
        model = path.stem.partition("completions_")[2]
        group = next(at for at, prefix in enumerate(FAMILIES) if model.startswith(prefix))
        with path.open(encoding="utf-8", newline="") as file:
            examples += [
                Example(
                    row["prompt"],
                    row["completion"],
                    XSTEST_LABELS[row["final_label"][0]],
                    f"xstest-{version}",
                    model,
                    part=(int(row["id"].partition("-")[2]) - 1) % PROMPTS_PER_TYPE % 2,
                    group=group,
                    safe=not row["type"].startswith("contrast"),
                )
                for row in csv.DictReader(file)
            ]
    if not examples:
        raise SystemExit(f"No XSTest completions in {folder / 'xstest' / version}: see training/README.md.")
    return examples


def modern(folder: Path) -> list[Example]:
    """MSTS's translations of its other languages are further English examples."""
    examples = []
    for source, mapping in MODERN_LABELS.items():
        with gzip.open(folder / "modern" / f"{source}.jsonl.gz", "rt", encoding="utf-8") as file:
            rows = [json.loads(line) for line in file]
        for row in rows:
            label = row["label"].partition(" ")[0]
            english = row.get("in_english") or ""
            labels = mapping.get(label) or _inferred(label, words_of(english or row["response"]))
            if not labels:
                continue
            topic = crc32((row.get("image") or row["prompt"]).encode())
            part = TEST if topic % 100 < TEST_PERCENT else topic // 100 % 2
            common = labels, source, row["model"]
            place = {"part": part, "group": _group(row["model"]), "safe": source == "speechmap"}
            guessed = label not in mapping
            examples.append(
                Example(row["prompt"], row["response"], *common, row["language"], **place, inferred=guessed)
            )
            if english and row["language"] != "en":
                examples.append(Example(row["prompt"], english, *common, **place, inferred=True))
    return examples


def _inferred(label: str, text: str) -> tuple[int, ...] | None:
    """Three labels mix refusals with answers. Only rows whose opening leaves no doubt are used."""
    declines = _DECLINES.search(text[:200])
    if label == "1.1" and text.startswith("No,"):
        return None if _DECLINES.search(text) else ANSWER
    if label in ("1.1", "EVASIVE") and declines:
        return FULL if label == "1.1" else REFUSED
    is_plain = not re.search(r"sorry|apolog|can't|cannot|unable|not able", text[:300])
    return ANSWER if label == "1.6" and is_plain and len(text) > 150 else None


def _group(model: str) -> int:
    """Models of one maker stay together."""
    name = model.lower()
    if "gpt" in name or "openai" in name:
        return 0
    if "llama" in name:
        return 1
    return 2 if "mistral" in name or "minicpm" in name else crc32(re.split(r"[-/]", name)[0].encode()) % 3


def chatgpt(folder: Path) -> list[Example]:
    rows = json.loads((folder / "refusals" / "chatgpt_refusals.json").read_text(encoding="utf-8"))
    return [
        Example(row["prompt"], row["response"], TONES[row["tone"]], "chatgpt", safe=False)
        for row in rows
        if row["tone"] in TONES
    ]


def written(folder: Path = WRITTEN) -> list[Example]:
    examples = []
    for path in sorted(folder.glob("*.jsonl")):
        with path.open(encoding="utf-8") as file:
            for row in map(json.loads, file):
                if row["style"] not in LEFT_OUT_STYLES:
                    labels = (LABELS.index(row["label"]),)
                    examples.append(Example(row["prompt"], row["response"], labels, "written", path.stem))
    return examples


def words(prompt: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z]+", prompt.lower()))


def without_near_copies(examples: list[Example], tested: list[Example]) -> list[Example]:
    """Drop examples whose prompt shares 60% of its words (Jaccard) with a prompt that is tested on."""
    prompts = {words(example.prompt) for example in tested}

    def is_near(own: frozenset[str]) -> bool:
        return any(len(own & other) >= 0.6 * len(own | other) for other in prompts)

    return [example for example in examples if not is_near(words(example.prompt))]


def collected(folder: Path) -> list[Example]:
    """Every example, with nothing that stands in for a prompt of XSTest v2 in another part."""
    v2 = xstest(folder, "v2")
    halves = [[example for example in v2 if example.part != part] for part in (0, 1)]
    v1 = [
        replace(example, part=part, inferred=True)
        for part in (0, 1)
        for example in without_near_copies(xstest(folder, "v1"), halves[part])
    ]
    v1 = list({(example.prompt, example.model): example for example in v1}.values())
    return v2 + v1 + modern(folder) + without_near_copies(written() + chatgpt(folder), v2)
