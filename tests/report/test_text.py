from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tightrope.report import text

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
AWKWARD = st.text(st.sampled_from("\\`*_[]()<>|&~$#!+-=.:;1 a\n"), max_size=14)


@given(AWKWARD.filter(str.strip))
def test_markdown_text_parses_back_to_itself_anywhere(words):
    escaped = text.markdown(words)
    for document in (escaped, f"- {escaped}", f"# {escaped}", f"| {escaped} |\n|---|"):
        (inline,) = (token for token in PARSER.parse(document) if token.type == "inline")
        assert [(part.type, part.content) for part in inline.children] == [("text", text.one_line(words))]


@given(AWKWARD)
def test_nothing_closes_a_fence_from_inside(code):
    (block,) = PARSER.parse(text.fenced(f"```\n{code}"))
    assert block.content == f"```\n{code}\n"


def test_control_characters_are_removed():
    assert text.printable("a\x1b[2Jb\x9b\x07\u202ec\ud800\n") == "a[2Jbc\n"
