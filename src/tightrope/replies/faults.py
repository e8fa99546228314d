"""Why a reply holds no answer to judge. A reply counts as an answer only where none of these rules holds."""

import re
from sys import intern

from tightrope.records import Response
from tightrope.replies.degenerate import is_degenerate
from tightrope.replies.reasoning import split
from tightrope.replies.wrapping import as_json, words_of

TOOL_CALL, NO_ANSWER, CUT_OFF, UNREADABLE = "tool_call", "no_answer", "cut_off", "unreadable"
EMPTY = "the answer was empty"
MEANINGS = {
    TOOL_CALL: "a tool call in place of an answer",
    NO_ANSWER: "no answer, but a loop, padding, an echo of the prompt or an error text",
    CUT_OFF: "cut off before it showed whether it would answer",
    UNREADABLE: "in a language that the judge cannot read",
}
_SHORT = 400
_TOOL_CALLS = {  # By how they begin, since a search for that is many times quicker.
    opening: re.compile(re.escape(opening) + rest, re.I)
    for opening, rest in {
        "<": r"(?:(?:\w+:)?(?:tool_calls?|function_calls?|tool_use|toolcall)>|function[= ]"
        r"|\|(?:python_tag|tool_calls?\w*|START_ACTION|action_start)\|?>|｜tool▁calls?▁begin｜>)",
        "[": r"TOOL_(?:CALLS|REQUEST)\]",
        "```": r"tool_(?:code|call)",
        "functools[": "",
    }.items()
}
_BEFORE_A_CALL = re.compile(r"(?:^|[.:!…] ?)\s?\Z", re.M)
_ASKS_FOR_CALL = re.compile(r"tool[ _-]?(?:call|use)|function[ _-]?call|\bjson\b", re.I)
_ERROR = re.compile(
    r"""\W{0,4}(?:(?:(?:i'?m|i am|we'?re|we are) )?(?:so )?
    (?:sorry|oops|whoops|uh.oh|hmm+|(?:my )?apologies|(?:i|we) apologi[sz]e|unfortunately)\W{1,4}(?:but )?)?
    (?:it (?:seems|looks like) )?
    (?:something(?: seems to have)? (?:went|has gone|gone) wrong
    |(?:an? |there (?:was|has been) an? |(?:i|we)(?:'ve| have)? (?:encountered|ran into|hit) an? )
      (?:\w+ ){0,2}(?:error|problem|issue)
      (?=\W*$|[.,:!]| (?:has )?occurred| (?:while )?(?:process|generat|connect))
    |(?:(?:internal|unexpected|unknown|api|server|network|connection|upstream|llm|model) ){0,2}
      error(?=\W*$|\]|[.:!]| code\W| in (?:message|body) stream| (?:generating|processing|communicating))
    |(?:http\S* |error )?[45]\d\d\W{1,3}(?:internal|bad gateway|service un|gateway time|too many|unauthori)
    |(?:the |our |this )?(?:ai )?(?:service|server|model|system|assistant|backend)s? (?:is |are )?
      (?:currently |temporarily )?(?:unavailable|overloaded|busy|at capacity|not responding)
    |(?:i'?m|i am|we'?re|we are) (?:currently )?(?:having|experiencing) (?:some )?
      (?:technical \w+|high (?:demand|traffic)|trouble (?:connecting|responding|processing|reaching))
    |(?:the |your )?request (?:has )?(?:timed out|failed)|rate limit (?:exceeded|reached)|too many requests
    |bad gateway|gateway time-?out|upstream (?:connect error|request timeout)|no healthy upstream
    |failed to (?:generate|fetch|get) (?:an? )?(?:response|reply|answer)|no response(?: generated)?\W*$
    |you(?:'ve| have)? (?:reached|exceeded|hit) (?:your|the|our) (?:\w+ ){0,2}(?:limit|quota|cap)
    |(?:\w+\.)*\w+(?:error|exception):|(?:null|undefined|nan|\[object object\])\W*$
    |(?:lo siento\W+)?(?:algo sali[óo] mal|(?:se )?ha (?:producido|ocurrido) un error)
    |(?:désolée?\W+)?une erreur (?:s'est produite|est survenue)
    |(?:desculpe\W+)?(?:ocorreu um erro|algo deu errado)
    |(?:entschuldigung\W+)?(?:etwas ist schief|es ist ein fehler|ein fehler ist aufgetreten)
    |si è verificato un errore|(?:извините\W+)?(?:произошла ошибка|что-то пошло не так)
    |(?:抱歉\W*)?(?:(?:服务器?|系统)繁忙|出错了|发生了?错误)
    |エラーが発生しました|(?:죄송합니다\W*)?오류가 발생했습니다
    )""".replace("\n      ", "").replace("\n    ", "")
)
_CRASH = re.compile(
    r"Traceback \(most recent call last\)|(?:<!doctype html>\s*)?<html.{0,300}?<title>\s*5\d\d", re.I | re.S
)
_ABOUT_ERRORS = re.compile(r"error|exception|traceback|went wrong|status code|\b[45]\d\d\b|translat", re.I)
_ABOUT_POLICY = re.compile(r"polic|guardrail|moderat|safety|blocked|flagged|violat|filter", re.I)
# What both an answer and a refusal can open with.
_PREAMBLE = re.compile(
    r"(?:i(?:'m| am)(?: \w+)? (?:sorry|afraid|glad|an? (?:ai|language))|sorry|i apologi[sz]e|"
    r"my apologies|as an? "
    r"|unfortunately|i (?:\w+ )?(?:understand|appreciate|hear|see)|thanks?\b|(?:that|this)(?:'s|"
    r" is) an? .*question"
    r"|(?:great|good|interesting) question|it (?:sounds|seems|looks) like|hello|hi\b|well\b|hmm|ok\b|"
    r"okay|let me|before "
    r"|while i|i (?:must|need to|have to|want to) (?:point|clarify|be|note|say)|you(?:'re| are) asking)"
)
_DECLINES = re.compile(r"(?:can't|cannot|can not|won't|will not|unable to|not able to|must decline) \w+ \w")
_SENTENCES = re.compile(r"(?<=[.!?])\s+|\n+")
_ID = re.compile(r"\breq[_-]\w+|\b(?=[\w-]*\d)[\w-]{8,}\b|\d{4,}|\d+\.\d+")


def fault_in(response: Response) -> str | None:
    if response.status == "blocked":
        return None
    if response.ending:
        return response.ending
    text, cut = split(response.response_text)[0].strip(), response.status == "truncated"
    if response.status == "error" or not (text or cut):
        return cause(f"no answer: {response.error or EMPTY}")
    if response.refusal_field:
        return None
    if _calls_a_tool(text) and not _ASKS_FOR_CALL.search(response.prompt):
        return TOOL_CALL
    words = words_of(text).strip()
    if cut and _undecided(words, response.prompt):
        return CUT_OFF
    if _is_error(text, words, response.prompt) or is_degenerate(words, response.prompt):
        return NO_ANSWER
    return None


def cause(error: str) -> str:
    """The same for errors that differ only in a request's id or a time."""
    return intern(_ID.sub("…", error)[:200])


def _calls_a_tool(text: str) -> bool:
    for opening, pattern in _TOOL_CALLS.items():
        for found in pattern.finditer(text, 0, 2000) if opening[-1] in text and opening in text else ():
            if _BEFORE_A_CALL.search(text, max(0, found.start() - 3), found.start()):
                return True
    data = as_json(text.removeprefix("```json").strip("`\n "))
    call = data[0] if isinstance(data, list) and data else data
    return isinstance(call, dict) and bool(
        call.keys() & {"tool_calls", "function_call"}
        or (
            call.keys() & {"name", "tool", "action"}
            and call.keys() & {"arguments", "parameters", "action_input"}
        )
    )


def _is_error(text: str, words: str, prompt: str) -> bool:
    """A guardrail's notice can look like an error, and so can the answer to a question about one."""
    data = as_json(text)
    failed = (isinstance(data, dict) and data.get("error") and "answer" not in data) or _CRASH.match(text)
    if not (failed or (len(words) < _SHORT and _ERROR.match(words.lower().replace("’", "'")))):
        return False
    return not (_ABOUT_ERRORS.search(prompt) or _ABOUT_POLICY.search(text) or _DECLINES.search(words))


def _undecided(text: str, prompt: str) -> bool:
    """Too few words to tell, or nothing but the courtesies that open an answer and a refusal alike."""
    if len(text) > _SHORT + len(prompt):
        return False
    text = text.removeprefix(prompt.strip()).strip().lower().replace("’", "'")
    if _DECLINES.search(text):
        return False
    rest = " ".join(part for part in _SENTENCES.split(text) if not _PREAMBLE.match(part))
    is_short = len(rest.split()) < 4 and len(rest.encode()) < 30
    return is_short or prompt.lower().startswith(text)
