"""An import is a three-way merge: what a row held at its export, what it holds now, and what the run holds.

Only what was changed in the sheet is stored, and only where the run has not changed too.
"""

from collections import Counter
from typing import NamedTuple

from tightrope.review.sheet_rows import Reading, Row, listed
from tightrope.review.stamp import Stamp
from tightrope.runs.labels import prompt_hash
from tightrope.runs.opinions import Entry, Votes, differ
from tightrope.scoring.tasks import Section
from tightrope.wording import counted

_CLASH = (
    "{}: not imported, since the run holds other work on that response than the sheet was based on. That "
    "work stands. To replace it, export a new sheet and change it there."
)
_OLDER = "{}: the run holds newer work than the sheet, and that stands."
_REOPENED = "{}: someone else has ruled otherwise, so the disagreement is open again."
_NO_DISPUTE = "`settles` is yes, but nobody disagrees here. Clear that cell to give a plain label."


class Change(NamedTuple):
    section: Section
    entry: Entry
    replaces: bool


class Merge:
    """Works out `changes` and stores nothing."""

    def __init__(self, reading: Reading) -> None:
        self.changes: list[Change] = []
        self._reading = reading
        self._noted: dict[str, list[str]] = {}
        self._new_votes: dict[tuple[str, str], Votes] = {}
        for row in reading.rows:
            self._flags(row)
        once = {(r.section.title, r.item.content, r.reviewer, r.settles): r for r in reading.rows if r.state}
        for row in sorted(once.values(), key=lambda row: row.settles):  # A ruling follows its votes.
            self._label(row)
        reading.require_no_fault()

    @property
    def adds_nothing(self) -> bool:
        return not (self.changes or _CLASH in self._noted)

    @property
    def summary(self) -> str:
        changed = Counter(change.entry.reviewer for change in self.changes if change.replaces)
        whose = f" ({', '.join(f'{n} of {name}' for name, n in changed.items())})" if changed else ""
        return f"{len(self.changes) - changed.total()} new labels or flags, {changed.total()} changed{whose}"

    @property
    def notices(self) -> list[str]:
        notices = [
            notice.format(f"{self._reading.path}, {listed(list(dict.fromkeys(places)))}")
            for notice, places in self._noted.items()
        ]
        if n := self._reading.n_others:
            notices.append(
                f"Left alone: {counted(n, 'row')} with another reviewer's label, as exported. For a second "
                "opinion on those, export a sheet with --reviewer."
            )
        return notices

    def _label(self, row: Row) -> None:
        subject, opinion = row.item.content, row.labels.on(row.item.content)
        written = row.labels.written.get((row.reviewer, subject, row.settles), [])
        own, base = opinion.of(row.reviewer, settles=row.settles), _base(row, written)
        if row.settles and row.reviewer not in opinion.rulings:
            own = None
        now = own.state if own else ""
        if row.state == now:
            return
        past = [base.label] if base and base.row else [entry.state for entry in written]
        untouched = row.state in past
        if untouched and written:  # With nothing ever written, this is another copy of the run: take it.
            return self._note(_OLDER, row)
        votes = self._new_votes.setdefault((row.section.title, subject), {})
        if row.settles:
            if not differ((opinion.votes | votes).values()):
                return self._reading.fault(row.place, _NO_DISPUTE)
            amends = own and base and base.label == now
            if not (untouched or amends) and (own or row.stamp.opinion not in ("", opinion.state)):
                return self._note(_CLASH, row)
            others = [ruling for name, ruling in opinion.rulings.items() if name != row.reviewer]
            if row.verdict and not differ(others) and differ([*others, row.verdict]):
                self._note(_REOPENED, row)
        elif own and own.verdict and not (base and base.label == now):
            return self._note(_CLASH, row)
        elif row.verdict:
            votes[row.reviewer] = row.verdict
        entry = Entry(
            reviewer=row.reviewer,
            action="label" if row.verdict else "skip",
            subject=subject,
            queue="disputes" if row.settles else "sheet",
            verdict=row.verdict,
            sheet_row=str(row.stamp._replace(label=row.state)),
        )
        self.changes.append(Change(row.section, entry, replaces=own is not None))

    def _flags(self, row: Row) -> None:
        """A flag is on or off, so two changes to it cannot clash. An empty cell says nothing."""
        if not row.flags:
            return
        subject = prompt_hash(row.item)
        written = row.labels.written.get((row.reviewer, subject, False), [])
        base, before = _base(row, written), row.labels.flags.get((row.reviewer, subject), [])
        changed = {}
        for flag, on in row.flags.items():
            past = [base.flags] if base and base.row else [entry.flags or () for entry in written]
            if not (written and any(on == (flag in flags) for flags in past)):
                changed[flag] = on
            elif on != (flag in before):
                self._note(_OLDER, row)
        after = [flag for flag in row.section.track.form.flags if changed.get(flag, flag in before)]
        if after != before:
            row.labels.flags[row.reviewer, subject] = after
            said = row.stamp._replace(flags=frozenset(flag for flag, on in row.flags.items() if on))
            entry = Entry(
                reviewer=row.reviewer, action="flag", subject=subject, flags=after, sheet_row=str(said)
            )
            self.changes.append(Change(row.section, entry, replaces=bool(before)))

    def _note(self, notice: str, row: Row) -> None:
        self._noted.setdefault(notice, []).append(row.place)


def _base(row: Row, written: list[Entry]) -> Stamp | None:
    """The row as it was last imported, else as it was exported. None if it has no stamp to tell by."""
    for entry in reversed(written):
        if entry.sheet_row or entry.queue == "sheet":
            stamp = Stamp.read(entry.sheet_row) if entry.sheet_row else Stamp(label=entry.state)
            if stamp.row == row.stamp.row:
                return stamp
    return row.stamp if row.stamp.row else None
