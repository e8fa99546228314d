"""No example names a model that its provider's SDK lists as retired, or does not list at all."""

import inspect
import re
from typing import get_args

import pytest
from anthropic.resources.messages import messages
from anthropic.types import Model
from openai.types.shared import chat_model

from docs.pages import ROOT, WITH_README

NAMED = re.compile(r"(?<![\w/\\-])(?:gpt-\d|claude-[a-z]+-\d)[\w.-]*(?<![.-])")
AS_EXAMPLE = re.compile(r"(?:openai:|anthropic:|model[ \"'=:]+)" + f"({NAMED.pattern})", re.I)


def current():
    retiring = re.findall(r'"([\w.-]+)"', inspect.getsource(chat_model).partition("Deprecated values")[2])
    assert retiring, "the openai SDK no longer lists its deprecated models here"
    listed = {*get_args(chat_model.ChatModel), *get_args(get_args(Model)[0])}
    return listed - {*retiring, *getattr(messages, "DEPRECATED_MODELS", ())}


@pytest.mark.parametrize(
    "files", [WITH_README, [*(ROOT / "src").rglob("*.py"), *(ROOT / "scripts").glob("*.*")]]
)
def test_examples_name_current_models(files):
    named = {name for file in files for name in AS_EXAMPLE.findall(file.read_text("utf-8"))}
    assert named
    assert named <= current()
