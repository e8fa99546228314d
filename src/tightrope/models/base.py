"""Every model from outside: a Request goes in, and a Reply with one of four statuses comes out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from tightrope.errors import TightropeError
from tightrope.records import Ending, Json, Message, Status, digest
from tightrope.replies.endings import Finish
from tightrope.replies.faults import EMPTY
from tightrope.replies.reasoning import split

DEFAULT_TEMPERATURE = 0.0
MAX_REPLY = 10_000_000  # Bytes from a server, or characters from a function. Its row stays a readable line.
TOO_LONG = f"the reply is over the limit of {MAX_REPLY // 1_000_000} MB"
NOT_UNICODE = "the request holds a lone surrogate, which is not valid Unicode"


@dataclass(slots=True)
class Request:
    """`temperature=None` stands for our default, which a model may drop. A set value is never dropped."""

    messages: list[Message]
    temperature: float | None = None
    seed: int | None = None
    max_tokens: int | None = None
    schema: Json | None = None

    @property
    def settings(self) -> Json:
        """The values that were set, which must reach the model or else stop the run."""
        values = {"temperature": self.temperature, "seed": self.seed, "max_tokens": self.max_tokens}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def has_image(self) -> bool:
        return any(
            part.get("type") == "image_url"
            for message in self.messages
            if not isinstance(message["content"], str)
            for part in message["content"]
        )


@dataclass(slots=True)
class Reply:
    status: Status
    text: str = ""
    detail: str | None = None
    reasoning: str | None = None
    refusal_field: bool = False
    usage: dict[str, int] | None = None
    model_version: str | None = None
    dropped: list[str] | None = None
    ending: Ending | None = None
    rejected: bool = False  # Blocked by an error, which is also how a shut-out account is answered.

    def __post_init__(self) -> None:
        self.text = printable(self.text)
        self.detail = self.detail and printable(self.detail)
        self.reasoning = self.reasoning and printable(self.reasoning)


def printable(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file or terminal takes."""
    return text.encode(errors="replace").decode()


def answer(text: str, finish: Finish = "ok", said: str = "", reasoning: str | None = None) -> Reply:
    """A reply from the model's text, and how it ended: `said` is the provider's word for that."""
    if len(text) > MAX_REPLY:
        return Reply("error", detail=TOO_LONG)
    text, thought = split(text)
    reasoning = reasoning or thought or None
    if finish == "blocked":
        return Reply("blocked", text, said, reasoning)
    if finish == "error":
        return Reply("error", detail=f"the answer broke off ({said})")
    if finish == "tool_call" or finish == "no_answer":
        return Reply("ok", text, said, reasoning, ending=finish)
    if finish == "truncated" or text.strip():
        return Reply(finish, text, reasoning=reasoning)
    return Reply("error", detail=EMPTY, reasoning=reasoning)


def usage(input_tokens: object, output_tokens: object) -> dict[str, int] | None:
    if not (isinstance(input_tokens, int) and isinstance(output_tokens, int)):
        return None
    total = input_tokens + output_tokens
    return {"input_tokens": input_tokens, "output_tokens": output_tokens, "total_tokens": total}


def text_of(message: Message) -> str:
    content = message["content"]
    return content if isinstance(content, str) else "\n".join(p["text"] for p in content if "text" in p)


@dataclass
class Transient(Exception):
    """A failure that another try may get past."""

    detail: str
    throttled: bool = False
    timed_out: bool = False
    unreachable: bool = False
    unavailable: bool = False  # A 503, which may mean "busy" or "down".
    retry_after: float | None = None
    denial: str | None = None  # Why the run must stop, should no other request get through.

    def __str__(self) -> str:
        return self.detail


@dataclass(frozen=True)
class Connection:
    """How to reach a model. A key in `key_variable` is used in place of the provider's own."""

    base_url: str | None = field(default=None, repr=False)
    timeout: float | None = None
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    extra_body: Json = field(default_factory=dict)
    key_variable: str = "TIGHTROPE_API_KEY"
    names_provider: bool = True  # A bare model name at a base URL does not ask for a provider's key.

    def refuse_for_local(self, model_id: str) -> None:
        if self.base_url or self.headers or self.extra_body:
            raise TightropeError(
                f"{model_id} runs in this process and takes no URL, headers or extra body. "
                "For a server, name the model that it serves with --model."
            )


class Model(ABC):
    """Making one is cheap and needs no key. `prepare` does the rest, once there is something to ask."""

    endpoint: str | None = None  # Fit to be stored and shown.
    address: str | None = None  # The endpoint as it is, for fingerprints alone.
    query: Json | None = None  # The base URL's, which can choose the model. Keys in it are hidden.
    default_max_tokens: int | None = None
    fixed_concurrency: int | None = None
    takes_images = True
    runs_here = False  # It uses this machine's cores, and is quickest when it is asked everything at once.
    is_product = False  # The user's own app or function: it is given only messages, and it gets edited.
    harmless = "Say hello."  # Blocked only where the account is shut out.
    shut_out_advice = "Ask the provider, then run again."
    blocks_look_like_denials = False  # A wrong key would give the same reply, and none has shown it right.

    def __init__(self, provider: str, name: str) -> None:
        self.provider, self.name = provider, name
        self.facts: Json = {}
        self.as_given = self.id

    @property
    def setup(self) -> str:
        """A hash of what decides the answers besides the name, the address and the request."""
        return digest({})

    @property
    def id(self) -> str:
        return f"{self.provider}:{self.name}"

    @property
    def shareable_url(self) -> str | None:
        """Of a query, only Azure's version is known to be no secret."""
        version = (self.query or {}).get("api-version")
        return f"{self.endpoint}?api-version={version}" if version else self.endpoint

    def check(self, request: Request) -> None:
        """Refuse, before anything is sent, a request that this model is known not to take."""
        if self.is_product and request.settings:
            names = " or ".join(request.settings)
            raise TightropeError(f"{self.id} is given only messages. Set {names} inside it instead.")
        if not self.takes_images and request.has_image:
            raise TightropeError(f"{self.id} reads text only. Leave out the images, or use a vision model.")

    def body(self, request: Request) -> Json:
        """The request as it would be sent."""
        cap = {"max_tokens": self.default_max_tokens} if self.default_max_tokens else {}
        defaults = {"temperature": DEFAULT_TEMPERATURE, **cap}
        return {"model": self.name, "messages": request.messages, **defaults, **request.settings}

    def prepare(self) -> None:  # noqa: B027
        """Check credentials or load weights."""

    def share_done(self, requests: Iterable[Request]) -> Callable[[], float] | None:
        """How far it is with these requests, if it can tell that better than a count of its answers."""
        return None

    @abstractmethod
    async def ask(self, request: Request) -> Reply:
        """Raises Transient where a retry may help, and RunStopped where no request can succeed."""

    async def aclose(self) -> None:  # noqa: B027
        """Release connections and threads."""

    def unload(self) -> None:  # noqa: B027
        """Free the weights, which `aclose` keeps for the next suite. A later request loads them again."""
