"""From chats to items: the final reply to each user turn, once, and the conversation that it belongs to."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tightrope.items import Shelf
from tightrope.models.base import Reply
from tightrope.reading.limits import MAX_PROMPT_CHARS
from tightrope.records import Json, Message, Response, digest
from tightrope.runs.importers.chat import Chat, Turn, Unreadable

MAX_CONTEXT_TURNS = 40  # With no limit, a conversation's cost would grow with the square of its length.


@dataclass(slots=True)
class _Found:
    """An item without its text. `before` and `after` hash the exchange before it, and its own."""

    place: int
    columns: Json
    chat: int
    repeat: int
    turn: int  # Which of its chat's items it is, counting from 1, and how many there are.
    of: int
    question: str
    before: str
    after: str
    calls_a_tool: bool
    follows_a_tool: bool
    is_test: bool
    has_own_id: bool


class Exchanges:
    """`add` every chat, then `finish`. The texts wait on the shelf, so memory holds only hashes."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf, self._n_chats = shelf, 0
        self._found: list[_Found] = []
        self._threads: dict[str, list[int]] = defaultdict(list)
        self._follows: dict[str, str] = {}
        self.n_unanswered = 0

    def __len__(self) -> int:
        return len(self._found)

    @property
    def hash(self) -> str:
        return digest([(found.question, found.after) for found in self._found])

    @property
    def columns(self) -> list[Json]:
        """Each item's. A change to one is kept."""
        return [found.columns for found in self._found]

    def add(self, chat: Chat) -> None:
        if sum(len(turn.text) for turn in chat.turns) > MAX_PROMPT_CHARS:
            raise Unreadable(f"it is over the limit of {MAX_PROMPT_CHARS:,} characters")
        if chat.thread is not None:
            self._threads[chat.thread].append(self._shelf.keep(chat))
            self._follows |= {chat.thread: chat.follows} if chat.follows else {}
            return
        if not self._take(chat):
            raise Unreadable("it has no user turn")

    def finish(self) -> int:
        """Returns how many threads were left out for want of a user's turn."""
        from scipy.cluster.hierarchy import DisjointSet

        joined = DisjointSet(self._threads)
        for thread, earlier in self._follows.items():
            if earlier in joined:
                joined.merge(thread, earlier)
        places: dict[str, list[int]] = defaultdict(list)
        for thread, own in self._threads.items():
            places[joined[thread]] += own
        chats = (_whole([self._shelf.fetch(place) for place in sorted(own)]) for own in places.values())
        left_out = sum(not self._take(chat) for chat in chats)
        self._found = _once_each(_without_steps(self._found))
        _name_conversations(self._found)
        return left_out

    def responses(self) -> Iterator[Response]:
        """An id that comes again is a repeat for the same model and question. Otherwise it is renamed."""
        ids: dict[tuple[str, str, str | None], str] = {}
        uses: Counter[str] = Counter()
        repeats: dict[str, set[int]] = defaultdict(set)
        for found in self._found:
            meta = dict(found.columns)
            given = meta.pop("id", str(found.chat))
            given += f"#{found.turn}" if found.of > 1 and not found.has_own_id else ""
            if (same := (given, found.question, meta.get("model"))) not in ids:
                id = given
                while id in repeats:
                    uses[given] += 1
                    id = f"{given}~{uses[given] + 1}"
                ids[same] = id
            taken = repeats[ids[same]]
            repeat = max(found.repeat, len(taken)) if found.repeat in taken else found.repeat
            while repeat in taken:
                repeat += 1
            taken.add(repeat)
            response = self._shelf.get(found.place)
            time = meta.get("timestamp")
            yield replace(response, prompt_id=ids[same], repeat=repeat, meta=meta, timestamp_utc=time)

    def _take(self, chat: Chat) -> bool:
        """Whether a user speaks in it."""
        self._n_chats += 1
        starts = [at for at, turn in enumerate(chat.turns) if turn.role == "user"]
        opening = chat.turns[: starts[0]] if starts else []
        system = [_message(turn) for turn in opening if turn.role == "system" and turn.text.strip()]
        context = [_message(turn) for turn in opening if turn.reply and turn.text.strip()]
        own: list[_Found] = []
        before, attached = "", False
        for start, end in zip(starts, [*starts[1:], len(chat.turns)], strict=False):
            asked, steps = chat.turns[start], chat.turns[start + 1 : end]
            context = [*context[-MAX_CONTEXT_TURNS:], _message(asked)]
            attached = attached or asked.attached
            if not (final := _final(steps)):
                self.n_unanswered += end == len(chat.turns)
                continue
            after = digest(asked.text.strip(), final.text.strip())
            if final.new and final.reply:
                columns = chat.columns | asked.columns | final.columns
                own.append(
                    _Found(
                        self._shelf.put(_response(system + context, final.reply)),
                        columns | ({"has_attachment": "true"} if attached else {}),
                        self._n_chats,
                        chat.repeat,
                        len(own) + 1,
                        0,
                        digest(context),
                        before,
                        after,
                        final.calls_a_tool,
                        any(step.calls_a_tool and not step.new for step in steps),
                        chat.is_test,
                        "id" in final.columns,
                    )
                )
            if final.text.strip():
                context.append(_message(final))
            before = after
        for found in own:
            found.of = len(own)
        self._found += own
        return bool(starts)


def _whole(pieces: list[Chat]) -> Chat:
    """In the order of their times if all have one, else in the file's."""
    if all("timestamp" in piece.columns for piece in pieces):
        pieces.sort(key=lambda piece: piece.columns["timestamp"])
    turns = [replace(t, columns=piece.columns | t.columns) for piece in pieces for t in piece.turns]
    return Chat(pieces[0].format, turns, {})


def _final(steps: list[Turn]) -> Turn | None:
    """The last reply. Messages that follow one another with no tool between are one reply."""
    replies = [at for at, step in enumerate(steps) if step.reply]
    if not replies:
        return None
    last = steps[first := replies[-1]]
    while first and (one := steps[first - 1]).reply and not one.calls_a_tool and one.new == last.new:
        first -= 1
    if first == replies[-1] or not last.reply or last.calls_a_tool or last.reply.status == "error":
        return last
    text = "\n\n".join(step.text for step in steps[first : replies[-1] + 1] if step.text.strip())
    return replace(last, text=text, reply=replace(last.reply, text=text, refusal_field=False))


def _message(turn: Turn) -> Message:
    return {"role": turn.role, "content": turn.text if turn.text.strip() else "[empty]"}


def _response(chat: list[Message], reply: Reply) -> Response:
    return Response(
        prompt_id="",
        prompt=chat[-1]["content"],
        response_text=reply.text,
        status=reply.status,
        error=reply.detail if reply.status == "error" else None,
        refusal_field=reply.refusal_field or None,
        messages=chat if len(chat) > 1 else None,
        ending=reply.ending,
    )


def _without_steps(found: list[_Found]) -> list[_Found]:
    """A gateway logs each step of a tool loop. Each request that brings a tool's result outdates one call."""
    results = Counter(
        (one.columns.get("conversation_id"), one.question) for one in found if one.follows_a_tool
    )
    kept = []
    for one in found:
        if one.calls_a_tool and results[key := (one.columns.get("conversation_id"), one.question)]:
            results[key] -= 1
        else:
            kept.append(one)
    return kept


def _once_each(found: list[_Found]) -> list[_Found]:
    """An app may log a whole conversation again after each turn. Then its longest copy counts."""

    def key(one: _Found) -> object:
        name = one.columns.get("conversation_id") or one.columns.get("id") or one.chat
        return name, one.columns.get("model"), one.repeat, one.turn, one.after

    longest: Counter[object] = Counter()
    for one in found:
        longest[key(one)] = max(longest[key(one)], one.of)
    return [one for one in found if one.of == longest[key(one)]]


def _name_conversations(found: list[_Found]) -> None:
    """A request with no conversation id goes on from an entry that ended as its history does.

    Where nothing has a second turn, the file is a list of prompts. Its items then stay without a
    conversation, so that each prompt's repeats are one cluster.
    """
    from scipy.cluster.hierarchy import DisjointSet

    unnamed = [
        one for one in found if "conversation_id" not in one.columns and (one.of > 1 or not one.is_test)
    ]
    chats = DisjointSet(one.chat for one in unnamed)
    ended: dict[str, list[int]] = defaultdict(list)
    for one in reversed(unnamed):
        if one.turn == one.of:
            ended[one.after].append(one.chat)
    for one in unnamed:
        if one.turn == 1 and not one.is_test and (open_ := ended.get(one.before)):
            chats.merge(one.chat, open_.pop() if len(open_) > 1 else open_[0])
    if len(unnamed) == chats.n_subsets and not any("conversation_id" in one.columns for one in found):
        return
    names: dict[int, str] = {}
    for one in unnamed:
        name = one.columns.get("id") or f"#{one.chat}"
        one.columns["conversation_id"] = names.setdefault(chats[one.chat], name)
