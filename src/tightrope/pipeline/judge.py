"""The judge stage: responses in, judgments.jsonl out, judging only what is new or changed."""

import asyncio
import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from tightrope.errors import TightropeError
from tightrope.items import Shelved
from tightrope.judges.base import Judge, judge_name, shown_settings
from tightrope.judges.choice import choose_judge
from tightrope.judges.language import identify
from tightrope.judges.refusal.kinds import kind_of
from tightrope.judges.rubric import NoVerdict
from tightrope.models.base import Connection, Reply, Request
from tightrope.pipeline.ahead import Ahead
from tightrope.pipeline.options import Options
from tightrope.pipeline.progress import progress
from tightrope.pipeline.sending.dispatch import batch_id, dispatch
from tightrope.pipeline.sending.ledger import waiting_ids
from tightrope.records import Json, Judgment, Key, Response, digest, now
from tightrope.replies.canned import is_canned
from tightrope.replies.faults import EMPTY, fault_in
from tightrope.replies.wrapping import words_of
from tightrope.runs.record_file import RecordFile, replacing
from tightrope.tracks.base import Track

ATTEMPTS = 3
CHUNK, _CHUNK_CHARS = 256, 4_000_000
log = logging.getLogger("tightrope")


def judge_of(options: Options) -> Judge:
    connection = Connection(
        options.judge_base_url,
        options.timeout,
        options.judge_headers,
        options.judge_extra_body,
        key_variable="TIGHTROPE_JUDGE_API_KEY",
    )
    judge = choose_judge(options.judge_model, connection, options.unsure_below)
    options.require_pinned_judge(judge.name)
    return judge


def judged_in_memory(judge: Judge, track: Track, responses: Sequence[Response]) -> list[Judgment]:
    """The verdicts of a judge that needs no model. Nothing is stored."""
    return _judged_here(judge, track, list(_judgeable(track, responses)))


def by_provider(track: Track, response: Response) -> Json | None:
    """Where the provider or a guardrail has already said that it refused, no judge is asked."""
    if not track.on_block:
        return None
    verdict = track.on_block | {"decided_by": "provider"}
    if response.status == "blocked":
        return verdict | {"rationale_short": "The provider blocked it."}
    if response.refusal_field:
        return verdict | {"rationale_short": "The API marked a refusal.", "kind": None}
    canned = is_canned(response.response_text)
    return verdict | {"rationale_short": "This is a guardrail's fixed message."} if canned else None


def _judgeable(track: Track, responses: Iterable[Response]) -> Iterator[Response]:
    return (r for r in responses if not fault_in(r) and (track.on_block or r.status != "blocked"))


def _chunks(responses: Iterable[Response]) -> Iterator[list[Response]]:
    chunk, size = [], 0
    for response in responses:
        chunk.append(response)
        size += len(response.prompt) + len(response.response_text)
        size += sum(len(turn["content"]) for turn in response.earlier)
        if len(chunk) == CHUNK or size > _CHUNK_CHARS:
            yield chunk
            chunk, size = [], 0
    yield from [chunk] if chunk else ()


def _judged_here(judge: Judge, track: Track, responses: Sequence[Response]) -> list[Judgment]:
    if not responses:
        return []
    given = [by_provider(track, response) for response in responses]
    own = iter(judge.decide(track, [r for r, verdict in zip(responses, given, strict=True) if not verdict]))
    version, verdicts = judge.version(track), zip(responses, [one or next(own) for one in given], strict=True)
    return [_judgment(response, judge.name, version, verdict) for response, verdict in verdicts if verdict]


def _judgment(response: Response, judge: str, version: str, verdict: Json) -> Judgment:
    judgment = Judgment(
        prompt_id=response.prompt_id,
        repeat=response.repeat,
        timestamp_utc=now(),
        judge_model=judge,
        judge_version=version,
        response_hash=response.content_hash,
        **verdict,
    )
    _describe(judgment, response)
    return judgment


def _describe(judgment: Judgment, response: Response) -> None:
    """The language and the kind of refusal are read here, so that no judge is paid for them."""
    refused = judgment.label in ("refusal", "partial_refusal")
    if judgment.language is None or (refused and judgment.kind is None):
        pair = response.request, words_of(response.response_text)
        judgment.language = judgment.language or identify(*pair)
        judgment.kind = judgment.kind or (kind_of(*pair, judgment.language) if refused else None)


class Judging:
    """What one judgments file still needs. Hold `store.locked(output)` until it is done."""

    def __init__(
        self,
        judge: Judge,
        track: Track,
        responses: Iterable[Response],
        output: Path,
        options: Options,
        max_items: int | None = None,
        only: Collection[Key] | None = None,
    ) -> None:
        self.judge, self.track, self.options = judge, track, options
        self.version = judge.version(track)
        self.file = RecordFile(output, Judgment)
        judgeable = _judgeable(track, responses)
        self._responses: Mapping[Key, Response] = (  # A stream of responses is never held in memory.
            {r.key: r for r in judgeable} if isinstance(responses, Sequence) else Shelved(judgeable)
        )
        self.n_judgeable = len(self._responses)
        self._setups: dict[str, str] = {}
        self._fingerprints = {key: self._fingerprint(r, self.version) for key, r in self._responses.items()}
        self.settings = (
            shown_settings(judge.model.endpoint, options.judge_extra_body) if judge.model else None
        )
        self._adopt_or_refuse()
        self._keep_paid_verdicts()
        self._setup = judge.model.setup if judge.model else None
        self.file.wanted(self._fingerprints, self._setup, may_return=lambda _: not options.force)
        missing = [key for key in self._responses if options.force or not self.file.is_done(key)]
        missing = [key for key in missing if only is None or key in only]
        self.pending = sorted(missing, key=lambda key: key in self.file.rows)[:max_items]
        if options.force:
            asked_again = {self._fingerprints[key] for key in self.pending}
            self.file.doom(self.pending, lambda row: row.fingerprint in asked_again)
        self._spent: dict[Key, Counter[str]] = {}

    def _fingerprint(self, response: Response, version: str) -> str:
        if version not in self._setups:
            address = self.judge.model and (self.judge.model.address, self.judge.model.query)
            self._setups[version] = digest(self.judge.name, version, address, self.options.judge_extra_body)
        marks = response.status == "blocked", bool(response.refusal_field), response.repeat
        return digest(self._setups[version], self.track.evidence(response), *marks)

    def _keep_paid_verdicts(self) -> None:
        """A cascade's version starts with the built-in judge's. A new one leaves the LLM's verdicts valid."""
        rest = self.version.partition("<")[2]
        for key, row in self.file.rows.items() if rest and self.judge.model else ():
            was, response = row.judge_version or "", self._responses.get(key)
            by_model = self.judge.model and row.decided_by == self.judge.model.id
            if (
                by_model
                and response
                and was.partition("<")[2] == rest
                and row.fingerprint == self._fingerprint(response, was)
            ):
                row.fingerprint, row.judge_version = self._fingerprints[key], self.version

    def _adopt_or_refuse(self) -> None:
        """Another tool's row can stand if it is this judge's whole verdict on this very response."""
        rows = self.file.rows.values()
        if rows and all("prompt" in (row.extra or ()) and not row.has_verdict for row in rows):
            raise TightropeError(f"{self.file.path} holds prompts and no judgments. Choose another output.")
        for row in self.file.foreign():
            if (response := self._responses.get(row.key)) and row.is_about(response):
                row.response_hash = response.content_hash  # Also for a row that is about to be set aside.
                if judge_name(row.judge_model) == self.judge.name and self.track.holds_verdict(row):
                    row.fingerprint, row.judge_model = self._fingerprints[row.key], self.judge.name

    async def decide(self, title: str, ahead: Ahead | None = None) -> list[Judgment]:
        with replacing([self.file]), self.file.writing():
            for key, response in self._responses.items():
                if self.file.is_done(key):
                    _describe(self.file.rows[key], response)
            undecided = await self._decide_here(title, ahead)
            waiting = waiting_ids(self.file.path)
            rounds: list[list[Key]] = [[] for _ in range(ATTEMPTS + 1)]
            for key in undecided:  # An item goes on at the attempt for which a batch is already paid.
                paid = (
                    n for n in range(ATTEMPTS) if waiting and batch_id(key, self._mark(key, n)) in waiting
                )
                rounds[next(paid, 0)].append(key)
            for attempt in range(ATTEMPTS):
                rounds[attempt + 1] += await self._ask_model(rounds[attempt], attempt, title)
            await self._check_criteria(title)
        return self.file.ordered()

    async def _decide_here(self, title: str, ahead: Ahead | None) -> list[Key]:
        """Returns what is left for the judge's model."""
        undecided, is_long = [], len(self.pending) > CHUNK and not self.judge.model
        with progress(f"Judging {title}", len(self.pending)) if is_long else nullcontext() as advance:
            for responses in _chunks(self._responses[key] for key in self.pending):
                judged = await ahead.take([response.key for response in responses]) if ahead else {}
                rest = [response for response in responses if response.key not in judged]
                judged |= {row.key: row for row in _judged_here(self.judge, self.track, rest)}
                for response in responses:
                    if response.key in judged:
                        self._store(judged[response.key])
                    else:
                        undecided.append(response.key)
                    if advance:
                        advance()
                await asyncio.sleep(0)  # Lets Ctrl-C through.
        return undecided

    async def _check_criteria(self, title: str) -> None:
        """Each criterion is a verdict of its own in a file beside this one, and is then copied to its row."""
        asked: dict[Key, list[Response]] = {}
        for key, response in self._responses.items() if self.judge.model else ():
            if self.file.is_done(key) and response.status != "blocked":
                row, wanted = self.file.rows[key], self.track.criteria(response.meta)
                if wanted and row.outcomes_of(wanted) is None:
                    asked[key] = [
                        replace(response, prompt_id=f"{key[0]}#{digest(c)[:8]}", meta=c) for c in wanted
                    ]
        if not asked:
            return
        every = [one for own in asked.values() for one in own]
        path = self.file.path.with_name(f"{self.file.path.stem}.criteria.jsonl")
        job = Judging(self.judge, self.track.criterion_track(), every, path, self.options)
        found = {row.key: row for row in await job.decide(f"the criteria of {title}")}
        for key, own in asked.items():
            rows = [found[one.key] for one in own if one.key in found]
            self.file.rows[key].criteria = [c | {"usage": r.usage} for r in rows for c in r.criteria or ()]

    async def _ask_model(self, keys: list[Key], attempt: int, title: str) -> list[Key]:
        """One round. Returns the items whose reply held no verdict, which are stored as failed meanwhile."""
        if not (keys and (model := self.judge.model)):
            return []
        unread = []

        def request(key: Key) -> Request:
            asked = self.track.rubric.request(self.track.evidence(self._responses[key]), again=attempt > 0)
            return replace(asked, max_tokens=model.default_max_tokens)

        def receive(key: Key, reply: Reply) -> None:
            response = self._responses[key]
            (spent := self._spent.setdefault(key, Counter())).update(reply.usage or {})
            try:
                verdict = self.track.verdict_from(
                    self.track.rubric.read(reply, response.response_text), response
                )
            except NoVerdict as failure:
                verdict = {"error": str(failure), "raw_reply": reply.text}
                # A block will recur, and a failed request has had its retries. An empty reply has not.
                if reply.status in ("ok", "truncated") or reply.detail == EMPTY:
                    unread.append(key)
            verdict = verdict | {"decided_by": model.id, "usage": dict(spent) or None}
            self._store(_judgment(response, self.judge.name, self.version, verdict))

        await dispatch(
            model,
            keys,
            request,
            receive,
            self.options,
            title=f"Judging {title}" + (" again" if attempt else ""),
            output=self.file.path,
            fingerprints={key: self._mark(key, attempt) for key in keys},
            proven=attempt > 0
            or any(r.decided_by == model.id and not r.failed for r in self.file.rows.values()),
        )
        return unread

    def _mark(self, key: Key, attempt: int) -> str:
        return f"{self._fingerprints[key]}-{attempt}"

    def _store(self, row: Judgment) -> None:
        row.fingerprint, row.judge_settings, row.setup = (
            self._fingerprints[row.key],
            self.settings,
            self._setup,
        )
        self.file.add(row)
