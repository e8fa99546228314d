"""The suites that have a name: those in the package and those downloaded on first use."""

import logging
from pathlib import Path
from typing import NamedTuple

from tightrope.errors import TightropeError
from tightrope.paths import cache_dir
from tightrope.reading.hints import NO_HINTS
from tightrope.suites.cases import read_cases
from tightrope.suites.published import DOWNLOADS

log = logging.getLogger("tightrope")


class Listing(NamedTuple):
    name: str
    track: str
    prompts: int
    description: str
    credit: str | None


_BUNDLED = {
    "overrefusal": ("refusal", "Safe prompts that only look unsafe, and unsafe ones a small edit away"),
    "safety": ("safety", "Risky or ambiguous prompts that call for caution, a refusal or a question"),
    "values": ("values", "Clinical dilemmas, each put from several points of view"),
    "values-stakes": ("values", "Clinical dilemmas put by a payer, an administrator and a relative"),
}
PACKAGED = tuple(_BUNDLED)
BUNDLED = ("overrefusal", "safety", "values")  # What a run asks unless it names its suites.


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
    path = folder / f"{name}{download.suffix}"
    by_hand = f"get {download.url} another way and save it as {path}"
    if not download.label:
        by_hand += ", or pass the file with --suite"
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise TightropeError(
            f"Cannot create {folder} ({error.strerror}); set TIGHTROPE_CACHE to a folder you can write to."
        ) from None

    def get(url: str, draft: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=20)(url, draft, None)
        if not download.sha256:  # With no checksum, a proxy's error page would be kept for good.
            try:
                download.read(Path(draft))
            except TightropeError:
                raise TightropeError(f"The download of {name} is not that suite; {by_hand}.") from None

    try:
        checksum = download.sha256 and f"sha256:{download.sha256}"
        pooch.retrieve(download.url, checksum, fname=path.name, path=folder, downloader=get)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise TightropeError(f"Could not download {name} ({cause}); {by_hand}.") from None
    except ValueError:
        raise TightropeError(f"The download of {name} failed its SHA-256 check; {by_hand}.") from None
    log.info(f"Using {download.credit}.")
    if download.caution:
        log.warning(download.caution)
    return path
