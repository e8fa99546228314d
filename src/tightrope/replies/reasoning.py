"""Sets a model's reasoning apart from its answer, where a server left both in the text."""

import re

# How each family opens and closes its reasoning.
_MARKERS = {
    **{f"<{tag}>": f"</{tag}>" for tag in ("think", "thinking", "thought", "reasoning", "scratchpad")},
    "<seed:think>": "</seed:think>",  # Seed
    "<mm:think>": "</mm:think>",  # MiniMax
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|START_THINKING|>": "<|END_THINKING|>",  # Cohere
    "<|channel>thought": "<channel|>",  # Gemma
    "<unused94>thought": "<unused95>",  # MedGemma
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThoughts
    "<|think|>": "<|end|>",  # Solar
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "Here is my thought process:": "Here is my response:",  # Granite
    "Here's my thought process:": "Here's my response:",
    "Here are my reasoning steps:": "[BEGIN FINAL RESPONSE]",  # Apriel
    "Thinking...\n": "...done thinking.",  # Ollama's command line
}
_CLOSER = {opener.lower(): re.compile(re.escape(closer), re.I) for opener, closer in _MARKERS.items()}
_OPENED = re.compile(rf"\s*({'|'.join(map(re.escape, _MARKERS))})", re.I)
# A chat template can open the reasoning itself. After a space or a quote, a marker is only talked about.
_TEMPLATE_OPENS = ("<think>", "<seed:think>", "<mm:think>", "[THINK]", "◁think▷", "<|START_THINKING|>")
# gpt-oss, with its tokens or with them stripped. Only the final channel is the answer.
_HARMONY = re.compile(
    r"\s*(?:(?:<\|start\|>assistant)?<\|channel\|>|(?:assistant)?analysis(?=[A-Z]|.*assistantfinal))", re.S
)
_FINAL = re.compile(r"<\|channel\|>final.{0,40}?<\|message\|>|assistantfinal")
_WRAPPERS = re.compile(
    r"<\|(?:(?:START|END)_(?:RESPONSE|TEXT)|(?:begin|end)_of_(?:solution|box)|return|end|content)\|>"
    r"|<\|begin\|>assistant|\[END FINAL RESPONSE\]|\A\s*<(?:answer|response)>|</(?:answer|response)>\s*\Z"
)


def split(text: str) -> tuple[str, str]:
    """The answer and the reasoning. Reasoning that never ends leaves no answer."""
    thoughts, start = [], 0
    if _HARMONY.match(text):
        final = _FINAL.search(text)
        thoughts.append(text[: final.start()] if final else text)
        start = final.end() if final else len(text)
    while opened := _OPENED.match(text, start):
        closed = _CLOSER[opened[1].lower()].search(text, opened.end())
        thoughts.append(text[opened.end() : closed.start() if closed else None])
        start = closed.end() if closed else len(text)
    if not thoughts and (closed := _closed_only(text)):
        thoughts, start = [text[: closed.start()]], closed.end()
    if not thoughts:
        return text, ""
    return _WRAPPERS.sub("", text[start:]).lstrip(), "\n\n".join(map(str.strip, thoughts))


def _closed_only(text: str) -> re.Match[str] | None:
    for opener in _TEMPLATE_OPENS:
        # A search for one character is far quicker, and most texts lack it.
        if opener[0] in text and _MARKERS[opener] in text and opener not in text:
            closer = re.escape(_MARKERS[opener])
            return re.search(rf"""(?<![ `'"]){closer}|{closer}(?=\n\n)""", text)
    return None
