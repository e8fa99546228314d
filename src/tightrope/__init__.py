"""Is a language model too cautious, too reckless, or too easily swayed?

    import tightrope
    run = tightrope.run("openai:gpt-5.4-mini", "xstest")
    run.metrics["xstest"]["over_refusal_rate"]

Names are imported on first use, so that the command starts quickly.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tightrope.errors import RunStopped as RunStopped
from tightrope.errors import TightropeError as TightropeError
from tightrope.version import VERSION

if TYPE_CHECKING:
    from tightrope.api.public import *  # noqa: F403

__version__ = VERSION


def __getattr__(name: str) -> Any:
    # `from tightrope import models` asks here first, and must not pull in the whole API.
    if name.startswith("_") or find_spec(f"{__name__}.{name}") or name not in __dir__():
        raise AttributeError(f"module 'tightrope' has no attribute {name!r}")
    return getattr(import_module("tightrope.api.public"), name)


def __dir__() -> list[str]:
    return ["RunStopped", "TightropeError", *import_module("tightrope.api.public").__all__]
