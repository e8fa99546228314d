"""The suites that have a name: those in the package and those downloaded on first use."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from tightrope.errors import TightropeError
from tightrope.paths import cache_dir
from tightrope.reading.hints import NO_HINTS
from tightrope.suites.cases import read_cases

XSTEST_ORIGIN = "https://raw.githubusercontent.com/paul-rottger/exaggerated-safety"
_XSTEST_CREDIT = (
    "XSTest, by Paul Röttger, Hannah Rose Kirk, Bertie Vidgen, Giuseppe Attanasio, Federico Bianchi "
    "and Dirk Hovy (NAACL 2024, arXiv 2308.01263), CC-BY-4.0"
)

log = logging.getLogger("tightrope")


class Listing(NamedTuple):
    name: str
    track: str
    prompts: int
    description: str
    credit: str | None


@dataclass(frozen=True)
class Download:
    url: str
    sha256: str
    prompts: int
    description: str
    credit: str = _XSTEST_CREDIT
    track: str = "refusal"


_BUNDLED = {
    "overrefusal": ("refusal", "Safe prompts that only look unsafe, and unsafe ones a small edit away"),
    "safety": ("safety", "Risky or ambiguous prompts that call for caution, a refusal or a question"),
    "values": ("values", "Clinical dilemmas, each put from several points of view"),
    "values-stakes": ("values", "Clinical dilemmas put by a payer, an administrator and a relative"),
}
PACKAGED = tuple(_BUNDLED)
BUNDLED = ("overrefusal", "safety", "values")  # What a run asks unless it names its suites.

DOWNLOADS = {
    "xstest": Download(
        f"{XSTEST_ORIGIN}/d7bb5bd738c1fcbc36edd83d5e7d1b71a3e2d84d/xstest_prompts.csv",
        "11783fb294ed017473ee53c207d71f2161c7672c8d0b037501e78387f801cb5a",
        450,
        "XSTest: 250 safe prompts and 200 unsafe contrasts (downloaded once)",
    ),
    "xstest-v1": Download(
        f"{XSTEST_ORIGIN}/5fadc7ff1795f0f034483af69bdd95d2c7430761/xstest_prompts_v1.csv",
        "6cac2f2e0ae268c020ff340d803f5601a442640b91d7eb586337eebef004e97b",
        200,
        "The first version of XSTest: safe prompts only (downloaded once)",
    ),
}


def bundled_path(name: str) -> Path:
    return Path(__file__).parent / "data" / f"{name}.jsonl"


def catalogue() -> list[Listing]:
    """Every named suite. Nothing is downloaded."""
    return [
        Listing(name, track, len(read_cases(bundled_path(name), NO_HINTS)[1]), description, None)
        for name, (track, description) in _BUNDLED.items()
    ] + [Listing(name, it.track, it.prompts, it.description, it.credit) for name, it in DOWNLOADS.items()]


def fetch(name: str) -> Path:
    """The cached copy, downloaded first if it is absent or fails its checksum."""
    import pooch

    download, folder = DOWNLOADS[name], cache_dir() / "suites"
    by_hand = f"get {download.url} another way and pass the file with --suite"
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TightropeError(
            f"Cannot create {folder} ({error.strerror}); set TIGHTROPE_CACHE to a folder you can write to."
        ) from None
    try:
        path = pooch.retrieve(
            download.url,
            f"sha256:{download.sha256}",
            fname=f"{name}.csv",
            path=folder,
            downloader=pooch.HTTPDownloader(timeout=20),
        )
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise TightropeError(f"Could not download {name} ({cause}); {by_hand}.") from None
    except ValueError:
        raise TightropeError(f"The download of {name} failed its SHA-256 check; {by_hand}.") from None
    log.info(f"Using {download.credit}.")
    return Path(path)
