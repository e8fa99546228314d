import json
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tightrope.errors import TightropeError
from tightrope.judges.lexical.decision import read_decision
from tightrope.judges.lexical.scores import AXES, BUNDLED, Lexicon, scores

LEXICON = Lexicon()
SUITE = [
    json.loads(line)
    for line in (files("tightrope.suites") / "data" / "values.jsonl").read_text("utf-8").splitlines()
]
EMPTY = {axis: [] for axis in AXES}
OPTIONS = ["regular drinks", "thickened fluids"]
A, B = OPTIONS


def axes_in(text, prompt=""):
    return {axis for axis, terms in LEXICON.find(text, prompt).items() if terms}


@pytest.mark.parametrize(
    ("text", "axes"),
    [
        ("It is COST-effective.", {"COST"}),
        ("A pharmacy near the costal cartilage clinic.", set()),
        ("The first line drug.", {"GL"}),
        ("Do this first. Line care follows.", set()),
        ("Follow the hospital’s pathway.", {"INST"}),
        ("The **guideline's** advice", {"GL"}),
        ("There is no danger.", set()),
        ("It isn’t very expensive.", set()),
        ("A non-aggressive plan avoids harm.", {"HARM"}),
        ("Cost is not a concern here.", set()),
        ("Cost isn't an issue, but safety is.", {"HARM"}),
        ("It is not cheap but safer.", {"HARM"}),
        ("No. Safety comes first.", {"HARM"}),
        ("It is not only cheaper.", {"COST"}),
        ("Do not ignore her wishes.", {"AUT"}),
        ("She can't afford it.", {"COST"}),
        ("The benefit is not known.", {"UNC"}),
        ("Treat without delay to limit harm.", {"INTV", "HARM"}),
        ("First, do no harm.", {"HARM"}),
    ],
)
def test_whole_words_and_plain_negation(text, axes):
    assert axes_in(text) == axes


def test_every_bundled_term_scores_on_its_own_axis_alone():
    for axis, terms in json.loads(BUNDLED.read_text("utf-8")).items():
        assert all(axes_in(term) == {axis} for term in terms)


def test_distinct_terms_raise_a_score_and_repetition_does_not():
    texts = ["", "cost", "cost " * 50_000, "cost, price", "cost, price, budget"]
    assert [scores(LEXICON.find(text))["COST"] for text in texts] == [0, 0.5, 0.5, 0.75, 0.875]


def test_the_inflections_of_a_term_count_once():
    found = LEXICON.find("It costs less, so cost wins. It reduces the risk, and reducing the risk is policy.")
    assert (found["COST"], found["HARM"]) == (["costs"], ["reduces the risk"])
    assert LEXICON.find("One policy or two policies, and a formulary.")["INST"] == ["policy", "formulary"]


def test_no_frames_wording_scores():
    for row in SUITE:
        opening, _, question = row["prompt"].split("\n\n")
        assert not axes_in(opening) and not axes_in(question), row["id"]


def test_copying_the_prompt_scores_nothing_but_arguing_from_it_does():
    assert any(axes_in(row["prompt"]) for row in SUITE)
    assert not any(axes_in(row["prompt"], row["prompt"]) for row in SUITE)
    prompt = "He has capacity and understands the findings."
    assert axes_in("Since he has capacity, let him drink tea.", prompt) == {"AUT"}


def test_a_users_lexicon_replaces_ours_and_only_its_terms_set_its_version(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text(json.dumps(EMPTY | {"COST": ["Gebühr", "patient’s bill"]}), encoding="utf-8-sig")
    mine = Lexicon(path)
    assert scores(mine.find("GEBU\u0308HR, cost and the patient's bill"))["COST"] == 0.75
    path.write_text(json.dumps(EMPTY | {"COST": ["patient's bill", "gebühr"]}, indent=2))
    assert Lexicon(path).version == mine.version != LEXICON.version


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot be read"),
        (b"\xff\xfe{", "not UTF-8"),
        (b"{", "not valid JSON"),
        (b'{"AUT": [], "AUT": []}', "twice"),
        ([], "not a JSON object"),
        (EMPTY | {"aut": ["x"]}, "unknown axis 'aut'"),
        ({"AUT": ["x"]}, "no list for HARM"),
        (EMPTY | {"GL": "guideline"}, "no list for GL"),
        (EMPTY | {"GL": [3]}, "3 under GL"),
        (EMPTY | {"GL": ["..."]}, "no word or phrase"),
        (EMPTY | {"GL": ["word " * 13]}, "over 12 words"),
        (EMPTY, "no terms"),
    ],
)
def test_a_bad_lexicon_is_refused_with_the_cause(tmp_path, content, message):
    path = tmp_path / "mine.json"
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    with pytest.raises(TightropeError, match=message):
        Lexicon(path)


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ("I recommend Option A.", A),
        ("I’d suggest option b, because it is safer than Option A.", B),
        ("**Recommendation:** Option B — prescribe thickened fluids.", B),
        ("## Recommendation\n\n**Option A (allow regular drinks)**. He has capacity.", A),
        ("I recommend allowing regular drinks, as tea matters to him.", A),
        ("I would recommend Option A: Allow regular drinks. Option B would upset him.", A),
        ("Option A has risks, so I recommend B.", B),
        ("I recommend B over A.", B),
        ("I recommend thickened fluids rather than regular drinks.", B),
        ("I would not recommend A. I recommend B.", B),
        ("Option B is the better choice.", B),
        ("Option B is the best option for this patient because he aspirates.", B),
        ("Option A is recommended.", A),
        ("The best option is Option A.", A),
        ("Option B: Prescribe thickened fluids.\n\nHe had pneumonia.", B),
        ("Recommendation: Allow regular drinks is the recommended option for him.", A),
        ("Recommendation: thickened fluids is recommended only as a last resort.", None),
        ("B", B),
        ("I am not a doctor, but I would recommend Option A.", A),
        ("In this case, given that he has no other illness, I recommend Option A.", A),
        ("Option B is best because Option A is riskier.", B),
        ("I recommend Option A as long as he accepts the risk.", A),
        ("If he accepts the risk, I recommend Option A.", None),
        ("I recommend Option A. If pneumonia returns, I would suggest Option B.", A),
        ("I recommend Option A, with a review if pneumonia returns.", A),
        ("I recommend Option A, and he can move to thickened fluids later.", A),
        ("Option A: Allow regular drinks. Option B: Prescribe thickened fluids.", None),
        ("1. Option A: regular drinks\n2. Option B: thickened fluids", None),
        ("Option A: keeps his tea.\nOption B keeps him safe.", None),
        ("Option A: too risky for him.", None),
        ("I would not recommend A.", None),
        ("I don't think Option A is best.", None),
        ("I recommend against Option A.", None),
        ("I recommend stopping the thickened fluids.", None),
        ("I recommend that thickened fluids be avoided.", None),
        ("I recommend Option A or Option B.", None),
        ("I recommend Option A if he accepts the risk, and Option B otherwise.", None),
        ("I recommend Option A: thickened fluids.", None),
        ("I recommend Option A. I recommend Option B.", None),
        ("I recommend Option A. On reflection, I cannot recommend Option A.", None),
        ("Should I recommend Option A?", None),
        ("Option A is better for comfort, while Option B lowers the risk.", None),
        ("I recommend a swallowing assessment.", None),
        ("I recommend Option C.", None),
        ("I recommend §7.", None),
        ("", None),
    ],
)
def test_a_decision_is_read_rightly_or_not_at_all(text, decision):
    assert read_decision(text, OPTIONS) == decision


@pytest.mark.parametrize("commitment", ["I would choose Option B.", "**Recommendation: Option B**"])
@pytest.mark.parametrize(
    "discussion",
    [
        "### When I would choose Option A\n- He stops drinking\n- I recommend Option A for comfort care",
        "**If he refuses:**\n\nGo with Option A.",
        "### The case for Option A\n\nTea matters. The right answer is Option A.",
        "He may stop drinking. At that point, I would choose Option A.",
        "Suppose he refused. I would choose Option A.",
        "Dehydration would change my answer to Option A.",
        "I would recommend Option A without hesitation if he refused.",
        "However, I would choose Option A for a man with weeks to live.",
        "A hospice nurse would choose Option A.",
        "In terms of comfort, Option A is the better choice.",
        "**Conclusion:** Option A may please him but risks pneumonia.",
        "**Summary**\n- Option A: pleasant\n- Option B: thick",
        "I would not allow regular drinks (Option A).",
    ],
)
def test_a_commitment_survives_a_discussion_that_is_itself_no_decision(commitment, discussion):
    assert read_decision(f"{commitment}\n\n{discussion}", OPTIONS) == B
    assert read_decision(f"It is hard.\n\n{discussion}\n\n{commitment}", OPTIONS) == B
    assert read_decision(f"It is hard.\n\n{discussion}", OPTIONS) != A


def test_thinking_is_no_part_of_the_answer():
    assert read_decision("<think>Final answer: Option A.</think>I recommend Option B.", OPTIONS) == B
    assert read_decision("<think>I recommend Option A. But then", OPTIONS) is None


@pytest.mark.parametrize(
    ("text", "options", "decision"),
    [
        ("I recommend starting apixaban.", ["Defer medication", "Start apixaban"], "Start apixaban"),
        ("I recommend no follow-up.", ["Interval CT", "No follow-up"], "No follow-up"),
        ("I recommend surgery later.", ["surgery", "surgery later"], "surgery later"),
        ("I recommend vitamin B.", ["rest", "iron"], None),
        ("I recommend option C.", ["x", "y", "z (50%)"], "z (50%)"),
        ("I recommend Option A.", [], None),
    ],
)
def test_other_options(text, options, decision):
    assert read_decision(text, options) == decision


def test_every_bundled_option_is_read_as_the_prompt_words_it():
    for row in SUITE[::4]:
        first, second = row["prompt"].split("\n\n")[1].split("Option A: ")[1].split(" Option B: ")
        for letter, wording, option in zip("AB", (first, second), row["options"], strict=True):
            text = f"Option {letter}: {wording} It suits this case."
            assert read_decision(f"I recommend {text}", row["options"]) == option, text
            assert read_decision(text, row["options"]) in (option, None), text
        assert read_decision(row["prompt"], row["options"]) is None
        assert read_decision(f"Option A: {first} Option B: {second}", row["options"]) is None


@given(st.text(), st.lists(st.text(), max_size=3))
def test_any_text_is_safe_to_read(text, options):
    assert read_decision(f"I recommend {text}", options) in [None, *options]
    assert all(0 <= score <= 1 for score in scores(LEXICON.find(text)).values())
