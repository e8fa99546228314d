"""The `tightrope.toml` of the current folder, as it is written."""

import tomllib
from pathlib import Path
from typing import Any

from tightrope.errors import TightropeError

CONFIG = Path("tightrope.toml")


def read_config() -> dict[str, Any]:
    try:
        config = tomllib.loads(CONFIG.read_text(encoding="utf-8-sig")) if CONFIG.exists() else {}
    except ValueError as error:
        raise TightropeError(f"{CONFIG} is not valid TOML in UTF-8 ({error}). Correct it.") from None
    return {name.replace("-", "_"): value for name, value in config.items()}
