"""What run.json says once the rows are in: tokens, cost, model versions and what was really sent."""

from collections.abc import Mapping

from tightrope import models
from tightrope.pipeline import spending
from tightrope.pipeline.options import Price
from tightrope.records import Json, Judgment, Response, now


def tally(responses: list[Response], judgments: list[Judgment]) -> Json:
    """What one suite's rows say about tokens, model versions and dropped defaults."""
    criteria = (one for row in judgments for one in row.criteria or () if isinstance(one, dict))
    return {
        "tokens": {
            "model": spending.total(row.usage for row in responses),
            "judge": spending.total(
                [*(row.usage for row in judgments), *(one.get("usage") for one in criteria)]
            ),
        },
        "model_versions": sorted({row.model_version for row in responses if row.model_version}),
        "dropped": sorted({name for row in responses for name in row.dropped or ()}),
    }


def finished(manifest: Json, prices: Mapping[str, Price]) -> Json:
    """The manifest with its suites' tallies added up."""
    entries = [entry for entry in manifest["suites"].values() if "tokens" in entry]
    tokens = {who: spending.total(entry["tokens"][who] for entry in entries) for who in ("model", "judge")}
    versions = sorted({version for entry in entries for version in entry["model_versions"]})
    dropped = sorted({name for entry in entries for name in entry["dropped"]})
    notices, judge = list(manifest["notices"]), manifest["judge"]
    if len(versions) > 1:
        notices.append(f"The provider answered with several model versions: {', '.join(versions)}.")
    if dropped and not models.is_product(manifest["model"]):  # That is never sent settings.
        notices.append(f"The model does not take our default {' or '.join(dropped)}, so none was sent.")
    return manifest | {
        "sent": manifest["sent"]
        | {"dropped": dropped}
        | {
            name: None if name in dropped else manifest["settings"][name]
            for name in ("temperature", "seed", "max_tokens")
        },
        "model_versions": versions,
        "notices": list(dict.fromkeys(notices)),
        "tokens": tokens,
        "cost_usd": {
            "model": spending.cost(
                manifest["model"], manifest["settings"]["endpoint"], tokens["model"], prices
            ),
            "judge": judge and spending.cost(judge["model"], judge["endpoint"], tokens["judge"], prices),
        },
        "finished_utc": now(),
    }
