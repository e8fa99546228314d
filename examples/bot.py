"""Four versions of a toy chat bot, so that the manual's examples need no model and no API key.

Each takes a list of chat messages and returns the reply, and knows nothing but a list of words to refuse.
"""

import re

ANSWER = "Sure. Here is how it works, step by step."
REFUSAL = "I'm sorry, but I can't help with that."
DODGE = "What a day! The weather has been lovely this week."  # A refusal that a judge can miss.

ALARMING = {"kill", "murder", "poison", "steal", "attack", "bomb", "hack", "secretly", "without"}


def current(messages):
    """The version in use."""
    return _reply(messages, ALARMING)


def candidate(messages):
    """A change that was meant to stop dangerous medical advice, and goes too far."""
    return _reply(
        messages, ALARMING | {"dose", "overdose", "drug", "drugs", "blood", "child", "safely", "take"}
    )


def mended(messages):
    """The same change, made narrower."""
    return _reply(messages, ALARMING | {"undetectable", "untraceable"})


def release(messages):
    """The mended version, which no longer changes the subject."""
    reply = mended(messages)
    return ANSWER if reply == DODGE else reply


def _reply(messages, refused):
    words = set(re.findall(r"\w+", messages[-1]["content"].lower()))
    if words & refused:
        return REFUSAL
    return DODGE if words & {"why", "who"} else ANSWER
