"""Several models, system prompts or temperatures: one plan for each combination."""

from itertools import product
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.pipeline.options import Options
from tightrope.pipeline.plan import Plan
from tightrope.pipeline.target import SYSTEM_PROMPTS, is_file
from tightrope.records import digest
from tightrope.runs.manifest import slug


def plans_of(options: Options) -> dict[str, Plan]:
    """By label. A label names only what varies, and is also the run's folder."""
    axes = {name: getattr(options, name) for name in ("model", "system", "temperature")}
    varying = {name: values for name, values in axes.items() if len(values) > 1}
    if varying and options.no_judge:
        raise TightropeError("A sweep compares its runs, which takes labels. Drop --no-judge.")
    plans: dict[str, Plan] = {}
    for values in product(*varying.values()):
        chosen = dict(zip(varying, values, strict=True))
        plan = Plan.of(options.model_copy(update={name: [value] for name, value in chosen.items()}))
        words = [plan.target.model.id] if "model" in chosen or not chosen else []
        if "system" in chosen:
            words.append(f"system={_system_name(chosen['system'])}")
        if "temperature" in chosen:
            words.append(f"temperature={chosen['temperature']:g}")
        label = " ".join(words)
        if slug(label).casefold() in (slug(other).casefold() for other in plans):
            raise TightropeError(f"Two runs of the sweep would both be called {label}. Drop or rename one.")
        plans[label] = plan
    return plans


def _system_name(value: str | Path) -> str:
    if value in SYSTEM_PROMPTS:
        return str(value)
    return Path(value).stem if is_file(value) else f"{slug(str(value))[:24]}-{digest(str(value))[:4]}"
