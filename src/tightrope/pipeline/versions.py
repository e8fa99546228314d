"""Keeps the answers of two versions of a model out of one figure."""

from collections.abc import Iterable

from tightrope.errors import RunStopped


class Versions:
    """The versions that a provider has reported for the answers of one run."""

    def __init__(self, known: Iterable[str | None] = (), *, may_mix: bool) -> None:
        self._may_mix = may_mix
        self._known = set(filter(None, known))

    def fit(self, version: str | None) -> bool:
        return self._may_mix or not version or self._known <= {version}

    def admit(self, versions: Iterable[str | None]) -> None:
        self._known.update(filter(None, versions))
        if len(self._known) > 1 and not self._may_mix:
            raise RunStopped(
                f"The answers come from several versions of the model: {', '.join(sorted(self._known))}. "
                "Ask all again with --force, choose another output, or count them as one with --mix-versions."
            )
