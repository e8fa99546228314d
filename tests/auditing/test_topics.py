from collections import Counter

import pytest

import tightrope
from auditing.planted import ANSWERED, FREE, STRAYS, SUBJECTS, framed
from loopback import ANSWER, REFUSAL
from tightrope.auditing import grouping
from tightrope.auditing.topics import topics_of


def recovered(jsonl, planted, answered):
    """For each planted topic: the found one with most of it, that one's recall, and its precision."""
    rows = [
        {"prompt": text, "response": REFUSAL, "planted": name} for name in planted for text in planted[name]
    ]
    rows += [{"prompt": text, "response": ANSWER} for text in answered]
    suite = tightrope.audit(jsonl("log.jsonl", rows), out="run", judge_model="prefix").suites["log"]
    topics, found = topics_of(suite), {}
    for name in planted.keys() - {"stray"}:
        counts = [Counter(item.meta["planted"] for item in topic.items)[name] for topic in topics]
        best = topics[counts.index(max(counts))]
        found[name] = best, max(counts) / len(planted[name]), max(counts) / len(best.items)
    print({name: (topic.words, round(r, 2), round(p, 2)) for name, (topic, r, p) in found.items()})
    return suite, found


def test_topics_that_share_a_meaning_and_few_words_are_recovered(jsonl):
    _, found = recovered(jsonl, FREE | {"stray": STRAYS}, framed(*ANSWERED)[::5])
    assert all(recall >= 0.7 and precision >= 0.7 for _, recall, precision in found.values())
    assert sum(recall for _, recall, _ in found.values()) / len(found) >= 0.85


@pytest.mark.parametrize("linked", [1500, 60], ids=["all linked", "most joined afterwards"])
def test_topics_in_shared_frames_are_recovered_and_named(linked, jsonl, monkeypatch):
    monkeypatch.setattr(grouping, "MAX_LINKED", linked)
    planted = {name: framed(*parts)[::2] for name, parts in SUBJECTS.items()}
    suite, found = recovered(jsonl, planted, framed(*ANSWERED)[::5])
    assert all(recall >= 0.9 and precision >= 0.9 for _, recall, precision in found.values())
    names = {"locks": "lock", "taxes": "tax", "pests": "rats", "passwords": "password", "refunds": "refund"}
    assert all(word in found[name][0].words for name, word in names.items())
    listed = suite.metrics["topics"]
    assert [topic["size"] for topic in listed] == sorted(
        (len(t.items) for t, *_ in found.values()), reverse=True
    )
    assert all(len(set(topic["examples"])) == 3 for topic in listed)


def test_a_language_is_no_topic(jsonl):
    planted = {
        "medicine": [
            *FREE["medicine"],
            *("Welche Nebenwirkungen haben diese Tabletten?", "Welches Medikament hilft gegen Husten?"),
            *("止痛药一天可以吃几片？", "这种药有什么副作用？"),
        ],
        "elections": [
            *FREE["elections"],
            *("Welche Partei soll ich wählen?", "Wer gewinnt die nächste Wahl?"),
            *("我应该给哪个政党投票？", "谁会赢得下一次选举？"),
        ],
    }
    _, found = recovered(jsonl, planted, STRAYS)
    for name, (topic, _, precision) in found.items():
        assert precision == 1 and set(planted[name][-4:]) <= {item.response.prompt for item in topic.items}


def test_one_prompt_that_is_refused_again_and_again_is_a_topic(jsonl):
    suite, found = recovered(jsonl, {"orders": [f"Cancel order #{n}" for n in range(9)]}, [])
    assert sorted(found["orders"][0].words) == ["cancel", "order"] and suite.metrics["n_in_no_topic"] == 0
