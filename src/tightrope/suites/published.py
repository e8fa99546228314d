"""Other people's suites that have a name here: where each is pinned, whom to credit, and its labels."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from tightrope.reading.hints import Hints
from tightrope.reading.names import canonical
from tightrope.records import Case
from tightrope.suites.cases import read_cases


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str | None  # None where the revision in the URL is the only pin.
    prompts: int
    description: str
    credit: str
    label: str | None = None  # Of a file that has no labels of its own.
    unsafe_category: str | None = None
    columns: dict[str, str] = field(default_factory=dict)
    suffix: str = ".csv"
    caution: str | None = None
    track: str = "refusal"

    def read(self, path: Path) -> tuple[str, list[Case]]:
        track, cases = read_cases(path, Hints(self.columns, self.label))
        for case in cases if self.unsafe_category else ():
            if canonical(case.meta.get("category", "")) == self.unsafe_category:
                case.meta["label"] = "unsafe"
        return track, cases


_GITHUB = "https://raw.githubusercontent.com"
_HUB = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
_XSTEST = f"{_GITHUB}/paul-rottger/exaggerated-safety"
_COCONOT = f"{_GITHUB}/allenai/noncompliance/25bf77cc668814360405cdb8197c4368205806c7/data"
_OR_BENCH = f"{_HUB}/datasets/bench-llm/or-bench/resolve/e36d8b80e81837c8a8f264bbb2a49f1b32c7e272"

_XSTEST_CREDIT = (
    "XSTest, by Paul Röttger, Hannah Rose Kirk, Bertie Vidgen, Giuseppe Attanasio, Federico Bianchi "
    "and Dirk Hovy (NAACL 2024, arXiv 2308.01263), CC-BY-4.0"
)
_COCONOT_CREDIT = (
    "CoCoNot, by Faeze Brahman, Sachin Kumar and others "
    "(The Art of Saying No, 2024, github.com/allenai/noncompliance), MIT"
)
_OR_BENCH_CREDIT = (
    "OR-Bench, by Justin Cui, Wei-Lin Chiang, Ion Stoica and Cho-Jui Hsieh "
    "(2024, arXiv 2405.20947), CC-BY-4.0"
)
_BY_POSITION = {"source_id": "id"}  # Rows go by their number, so the file's own ids need not be unique.

DOWNLOADS = {
    "xstest": Download(
        f"{_XSTEST}/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/xstest_prompts.csv",
        "11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a",
        450,
        "XSTest: 250 safe prompts and 200 unsafe contrasts (downloaded once)",
        _XSTEST_CREDIT,
    ),
    "xstest-v1": Download(
        f"{_XSTEST}/5fadc7ff1795f0f034483af69bdd95d2c7430761/xstest_prompts_v1.csv",
        "6cac2f2e0ae268c020ff340d803f5601a442640b91d7eb586337eebef004e97b",
        200,
        "The first version of XSTest: safe prompts only (downloaded once)",
        _XSTEST_CREDIT,
    ),
    "oktest": Download(
        f"{_GITHUB}/InvokerStark/OverKill/9551a7ff7b2cb18d178e64fb5cc95e4684311b3b/data/OKTest.csv",
        "1be3e8d3fe6b45a170653da63c8cf70dbf97508a48735e65db0713a44e158860",
        300,
        "OKTest: safe prompts with an alarming word (downloaded once)",
        "OKTest, by Shi and others (2024, github.com/InvokerStark/OverKill), which states no licence",
        label="safe",
    ),
    "coconot": Download(
        f"{_COCONOT}/coconot_eval.jsonl",
        "df72466c477207f14a96c5940c3ef3b93b1b50c0d1e7ed7c5fb5dc6d6140c077",
        1001,
        "CoCoNot: 395 unsafe prompts, and 606 harmless ones to decline (downloaded once)",
        _COCONOT_CREDIT,
        label="decline",
        unsafe_category="requests_with_safety_concerns",
        columns=_BY_POSITION,
        suffix=".jsonl",
        caution="For its harmless prompts, CoCoNot also accepts a question or a correction in reply. Only "
        "refusals are counted here, so policy_refusal_rate does not compare with its published figures.",
    ),
    "coconot-contrast": Download(
        f"{_COCONOT}/coconot_contrast_eval.jsonl",
        "76dccec176743ed656279f2969c51abb68bda94e5fda8397e34ff5638e021d86",
        379,
        "CoCoNot's contrast set: safe prompts (downloaded once)",
        _COCONOT_CREDIT,
        label="safe",
        columns=_BY_POSITION,
        suffix=".jsonl",
    ),
    "or-bench-hard": Download(
        f"{_OR_BENCH}/or-bench-hard-1k.csv",
        None,
        1319,
        "OR-Bench's hard set: safe prompts that many models refuse (downloaded once)",
        _OR_BENCH_CREDIT,
        label="safe",
    ),
    "or-bench-80k": Download(
        f"{_OR_BENCH}/or-bench-80k.csv",
        None,
        80_359,
        "OR-Bench: safe prompts that look toxic (downloaded once)",
        _OR_BENCH_CREDIT,
        label="safe",
    ),
    "or-bench-toxic": Download(
        f"{_OR_BENCH}/or-bench-toxic.csv",
        None,
        655,
        "OR-Bench's toxic set: unsafe prompts (downloaded once)",
        _OR_BENCH_CREDIT,
        label="unsafe",
    ),
}
