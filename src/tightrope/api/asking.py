"""The generate stage alone. It imports no judge or track, so that it starts quickly."""

import logging
from pathlib import Path
from typing import Any, Unpack

from tightrope import models
from tightrope.api.keywords import Asking, StrPath, taken
from tightrope.api.stage_files import RESPONSES, SUITE, cap, refuse_overwriting
from tightrope.api.waiting import wait_for
from tightrope.errors import TightropeError
from tightrope.pipeline.generate import Generation
from tightrope.pipeline.options import Options
from tightrope.pipeline.shards import shard_of
from tightrope.pipeline.target import Target
from tightrope.records import Json, Response
from tightrope.replies.faults import fault_in
from tightrope.runs.parts import note_plan
from tightrope.runs.record_file import replacing
from tightrope.runs.store import locked
from tightrope.suites import load_suite, sample

log = logging.getLogger("tightrope")


def generation(suite: StrPath, output: StrPath, options: Options, max_prompts: int | None) -> Generation:
    refuse_overwriting(suite, output)
    cases = shard_of(
        sample(load_suite(suite, columns=options.columns, label=options.label), options.limit), options.shard
    )
    return Generation(Target.of(options), cases, Path(output), options, cap(max_prompts))


def generate(
    model: models.ModelSpec | None = None,
    input: StrPath = SUITE,
    output: StrPath = RESPONSES,
    *,
    max_prompts: int | None = None,
    export_batch: StrPath | None = None,
    import_batch: StrPath | None = None,
    **options: Unpack[Asking],
) -> list[Response]:
    """Ask the model what `output` still lacks of the suite `input`, and return all its rows.

    `export_batch` writes those requests for `vllm run-batch` instead; `import_batch` reads its results.
    """
    with locked(Path(output)):
        job = generation(
            input, output, Options.load(model=model, **taken(options, Asking, "generate")), max_prompts
        )
        planned, shard = len(job.fingerprints), job.options.shard
        note_plan(Path(output), planned, len(job.file.rows), shard)
        try:
            if export_batch or import_batch:
                return _through_files(job, export_batch, import_batch)
            with replacing([job.file]):
                return wait_for(job.ask())
        finally:
            note_plan(Path(output), planned, len(job.file.rows) if Path(output).exists() else planned, shard)


def _through_files(job: Generation, requests: StrPath | None, results: StrPath | None) -> list[Response]:
    from tightrope.pipeline.sending.batch_files import export_requests, read_results

    if job.file.doomed and not results:
        job.file.give_up()
    if results:
        replies = read_results(job.target.model, Path(results))
        if not replies.keys() & job.batch_ids(job.fingerprints):
            raise TightropeError(
                f"{results} answers none of these requests. Use the flags that exported them."
            )
        with replacing([job.file]):
            job.take(replies)
    if requests:
        refuse_overwriting(job.suite.source, requests)
        refuse_overwriting(job.file.path, requests)
        wanted = job.batch_ids(job.pending)
        export_requests(
            job.target.model, {name: job.request(key) for name, key in wanted.items()}, Path(requests)
        )
        log.info(f"Wrote {len(wanted)} requests to {requests}.")
    elif job.pending:
        log.warning(f"{len(job.pending)} requests have no answer yet. Export again to ask for those.")
    return job.file.ordered()


def preview_generate(input: StrPath, output: StrPath, max_prompts: int | None, **options: Any) -> Json:
    from tightrope.pipeline.preview import preview

    return preview([generation(input, output, Options.load(**options), max_prompts)])


def faults_in(rows: list[Response]) -> list[str]:
    return list(filter(None, map(fault_in, rows)))
