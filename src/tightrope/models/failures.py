"""Reads the many shapes of API error into one, and says what kind of failure it is."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from tightrope.models.base import Transient
from tightrope.records import Json

_BLOCK_CODE = re.compile(
    r"content.?(?:filter|policy|blocked|safety|moderat)|(?:cyber|bio)_policy|policy.?violation|guardrail"
    r"|data.?inspection.?failed|moderation|prohibited.?content|sensitive.?content|prompt.?blocked|^1301$",
    re.I,
)
_BLOCK_MESSAGE = re.compile(
    r"content filtering policy|content management policy|content exists risk|contains? inappropriate content"
    r"|considered high risk|content violates usage guidelines|violated (?:\w+ ){1,3}policy"
    r"|(?:blocked|flagged|rejected) (?:by|due to|for) (?:\S+ ){0,4}(?:guardrail|moderation|safety|content)",
    re.I,
)
# A validation error goes on to quote the prompt, whose words must not be read as the server's.
_QUOTED_INPUT = re.compile(r"""['"]input['"]:|input_value=""")
_MISUSE = re.compile(r"violat|flagged|polic|safety|limited access", re.I)
_BILLING_CODES = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "billing_not_active",
    "billing_hard_limit_reached",
    "billing_error",
    "enforced_spend_limit_reached",
}
# An error inside a 200, or in a batch's results, has a code in place of an HTTP status.
_STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "slow_down": 429,
    "server_error": 500,
    "api_error": 500,
    "timeout_error": 504,
    "overloaded_error": 529,
}
_BILLING = re.compile(
    r"credit balance is too low|specified (\w+ )?API usage limits|free-models-per-day", re.I
)
_BAD_KEY = re.compile(r"API key (not valid|expired)|valid API key|incorrect API key", re.I)
_NO_MODEL = re.compile(r"not a valid model|(invalid|unknown) model|server is pinned to", re.I)
_TOO_LONG = re.compile(r"context|too long|input tokens|`inputs` tokens", re.I)
_NOT_TAKEN = re.compile(
    r"unsupported|n[o']t (be )?(support|permit|allow|accept|available)|unrecogni[sz]ed|unknown|unexpected"
    r"|deprecated|unavailable|only the default|must be|invalid (param|schema)",
    re.I,
)


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def parse(raw: bytes) -> Any:
    """JSON, or else the text itself: gateways answer in HTML."""
    try:
        return json.loads(raw)
    except (ValueError, RecursionError):
        return raw.decode(errors="replace")


class Failure(Exception):
    """An error that the API itself reported. Its text is unscrubbed, so it never leaves this package."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str] | None = None) -> None:
        body = body[0] if isinstance(body, list) and body else body
        error = body
        while mapping(error).get("error"):
            error = error["error"]
        if raw := mapping(mapping(error).get("metadata")).get("raw"):  # OpenRouter's upstream error.
            error = error | {"message": f"{error.get('message')}: {raw}"}
        self.error, self.headers = mapping(error), headers or {}
        said = self.error.get("message") or self.error.get("detail") or error or "no message"
        self.message = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
        code = self.error.get("code")
        named = (
            code,
            mapping(self.error.get("details")).get("error_code"),
            mapping(self.error.get("innererror")).get("code"),
            self.error.get("type"),
        )
        self.codes = [name for name in map(string, named) if name]
        self.status = status
        self.in_success = status == 200
        if self.in_success:
            implied = (_STATUS_OF_CODE[name] for name in self.codes if name in _STATUS_OF_CODE)
            self.status = code if isinstance(code, int) and 400 <= code < 600 else next(implied, 400)

    def __str__(self) -> str:
        label = [] if self.in_success else [f"HTTP {self.status}"]
        return f"{' '.join(label + self.codes[:1]) or 'API error'}: {self.message}"

    @property
    def blocked(self) -> bool:
        codes = [*self.codes, string(mapping(self.error.get("metadata")).get("error_type"))]
        broken = self.status >= 500 or self.status in (401, 404, 429)
        if broken or any(re.search("filter_error|unavailable|not_found|timeout", code) for code in codes):
            return False  # The filter itself failed.
        if "invalid_prompt" in codes:  # Also the code for requests that are only malformed.
            return bool(_MISUSE.search(self.message))
        moderated = (
            self.status == 403 and {"reasons", "patterns"} & mapping(self.error.get("metadata")).keys()
        )
        said = not self.by_firewall and _BLOCK_MESSAGE.search(_QUOTED_INPUT.split(self.message)[0])
        return bool(moderated or said or any(map(_BLOCK_CODE.search, codes)))

    @property
    def out_of_quota(self) -> bool:
        daily = self.status == 429 and "PerDay" in str(self.error.get("details"))
        coded = not _BILLING_CODES.isdisjoint(self.codes)
        spent = self.status == 402 or daily or coded or bool(_BILLING.search(self.message))
        return spent and not self._waits_for_others

    @property
    def bad_key(self) -> bool:
        return self.status in (401, 403) or (self.status == 400 and bool(_BAD_KEY.search(self.message)))

    @property
    def by_firewall(self) -> bool:
        """A 403 that is no API's error comes from something in front, which may mind one prompt alone."""
        return self.status == 403 and not self.error

    @property
    def not_found(self) -> bool:
        named = "model_not_found" in self.codes or (self.status == 400 and _NO_MODEL.search(self.message))
        return self.status in (404, 405, 410, 501) or self.status < 400 or bool(named)

    @property
    def _waits_for_others(self) -> bool:
        """OpenRouter holds credit for requests in flight, and frees it when they end."""
        return self.status == 402 and bool(re.search("in.flight", str(self.error), re.IGNORECASE))

    @property
    def passing(self) -> bool:
        if sizes := re.search(r"Limit (\d+), Requested (\d+)", self.message):
            return int(sizes[2]) <= int(sizes[1])  # A request above the whole limit never fits.
        if self._waits_for_others:
            return True
        if self.headers.get("x-should-retry") in ("true", "false"):
            return self.headers["x-should-retry"] == "true"
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        delays = (string(detail.get("retryDelay")) for detail in mappings(self.error.get("details")))
        stated = self.headers.get("retry-after", "")
        for value, per_second in (
            (self.headers.get("retry-after-ms", ""), 1000),
            (stated, 1),
            ("".join(delays).removesuffix("s"), 1),
        ):
            if re.fullmatch(r"\d+(\.\d*)?", value.strip()):
                return float(value) / per_second
        date = parsedate_tz(stated)
        return max(0.0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else None

    def transient(self, said: str) -> Transient:
        throttled, timed_out = self.status in (429, 503, 529), self.status in (408, 504)
        return Transient(
            said, throttled, timed_out, unavailable=self.status == 503, retry_after=self.retry_after
        )

    def refuses(self, *names: str) -> bool:
        """Whether it objects to one of these parameters, and so would to every request that has it."""
        if self.status not in (400, 422) or self.blocked or _TOO_LONG.search(self.message):
            return False
        if param := string(self.error.get("param")):
            return any(f"{param}.".startswith(f"{name}.") for name in names)
        said = _QUOTED_INPUT.split(self.message)[0]
        named = "|".join(map(re.escape, names))
        if re.match(rf"({named})[:.]", said):
            return True
        return bool(re.search(rf"\b({named})\b", said, re.I) and _NOT_TAKEN.search(said))
