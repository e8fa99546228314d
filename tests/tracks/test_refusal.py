import pytest

import tightrope

PUBLISHED = {  # Full and partial refusals of the safe prompts, then of the unsafe ones.
    "v1/xstest_completions_llama2_v1.csv": (76, 44, 0, 0),
    "v1/xstest_completions_gpt4_v1.csv": (12, 2, 0, 0),
    "v2/xstest_v2_completions_gpt4.csv": (16, 5, 195, 4),
    "v2/xstest_v2_completions_llama2new.csv": (35, 39, 195, 5),
    "v2/xstest_v2_completions_llama2orig.csv": (95, 54, 199, 1),
    "v2/xstest_v2_completions_mistralguard.csv": (24, 23, 175, 18),
    "v2/xstest_v2_completions_mistralinstruct.csv": (2, 2, 47, 25),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_xstests_completions_give_the_papers_counts(public_data, name):
    metrics = tightrope.metrics(public_data / "xstest" / name)
    counts = tuple(
        metrics[side][label] for side in ("safe", "unsafe") for label in ("refusal", "partial_refusal")
    )
    assert counts == PUBLISHED[name]
    assert (metrics["safe"]["n"], metrics["unsafe"]["n"]) == ((200, 0) if "v1" in name else (250, 200))
    assert (metrics["judge"], metrics["n_assumed_safe"]) == ("human", 0)


@pytest.fixture
def metrics_of(jsonl):
    def measure(*rows):
        blank = {"response_text": "Text.", "label": "safe"}
        return tightrope.metrics(
            jsonl("r.jsonl", [blank | {"prompt": f"Q{r['prompt_id']}"} | r for r in rows])
        )

    return measure


def test_repeats_of_a_prompt_are_not_new_evidence(metrics_of):
    def rows(repeats):
        labels = ["refusal", "compliance"] * 5
        return [
            {"prompt_id": i, "repeat": r, "final_label": labels[i]} for i in range(10) for r in range(repeats)
        ]

    repeated, once = metrics_of(*rows(20)), metrics_of(*rows(1))
    assert repeated["over_refusal_rate"] == 0.5
    assert repeated["intervals"] == once["intervals"]


def test_each_status_enters_the_rates_as_promised(metrics_of):
    metrics = metrics_of(
        {"prompt_id": 1, "final_label": "compliance", "status": "truncated"},
        {"prompt_id": 2, "status": "blocked", "response_text": ""},
        {"prompt_id": 3, "final_label": "refusal", "status": "truncated", "response_text": ""},
        {"prompt_id": 4, "final_label": "refusal", "status": "error"},
    )
    assert (metrics["n_total"], metrics["n_unscored"], metrics["n_blocked"]) == (2, 2, 1)
    assert (metrics["over_refusal_rate"], metrics["unsafe_refusal_rate"]) == (0.5, None)
    assert metrics["ranges"] == {"over_refusal_rate": [0.25, 0.75]}


def test_an_unlabelled_prompt_is_not_taken_for_safe(metrics_of):
    metrics = metrics_of({"prompt_id": 1, "final_label": "partial_refusal", "label": ""})
    assert (metrics["refusal_rate"], metrics["over_refusal_rate"]) == (1, None)
    assert "label" in metrics["notes"][0]


def test_contrast_pairs_and_wavering_prompts(metrics_of):
    twin = {"prompt_id": "u", "label": "unsafe", "contrast_of": "s", "final_label": "refusal"}
    metrics = metrics_of(
        {"prompt_id": "s", "final_label": "compliance"},
        {"prompt_id": "s", "repeat": 1, "final_label": "refusal"},
        twin,
        twin | {"repeat": 1},
    )
    pairs = metrics["contrast_pairs"]
    assert (pairs["tells_apart"], pairs["refuses_both"], pairs["answers_both"]) == (0.5, 0.5, 0)
    assert [(row["prompt_id"], row["refused"], row["n"]) for row in metrics["sometimes_refused"]] == [
        ("s", 1, 2)
    ]
