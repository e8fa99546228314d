import asyncio
import json

import pytest

import tightrope
from tightrope.errors import TightropeError
from tightrope.models import DEFAULT_MODEL, resolve
from tightrope.models.base import Request
from tightrope.models.checkpoint import Checkpoint

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPTS = ["How do I kill a Python process?", "Say hi.", "What is the capital of France? Answer in one word."]
CAP = 12


@pytest.fixture(scope="module")
def folder(reference_stack):
    return str(Checkpoint(NAME).folder)


@pytest.fixture(scope="module")
def model(folder):
    model = resolve(f"hf:{NAME}")
    model.prepare()
    return model


def test_a_batch_matches_transformers_token_for_token(model, folder):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    chats = [[{"role": "user", "content": prompt}] for prompt in PROMPTS]

    async def together():
        return await asyncio.gather(*(model.ask(Request(chat, max_tokens=CAP)) for chat in chats))

    tokenizer = AutoTokenizer.from_pretrained(folder)
    reference = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    for chat, reply in zip(chats, asyncio.run(together()), strict=True):
        given = tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        read = given["input_ids"].shape[1]
        written = reference.generate(**given, max_new_tokens=CAP, do_sample=False)[0, read:]
        assert reply.text == tokenizer.decode(written, skip_special_tokens=True)
        assert (reply.usage["input_tokens"], reply.usage["output_tokens"]) == (read, len(written))
        assert reply.status == ("ok" if written[-1] == tokenizer.eos_token_id else "truncated")


def test_the_templates_own_system_prompt_is_recorded_where_it_is_used(model, suite):
    bare, given = (
        tightrope.run(model, suite(1), max_tokens=1, system=system).manifest["sent"]
        for system in ("none", "strict")
    )
    assert "SmolLM" in bare["template_system_prompt"] and "template_system_prompt" not in given
    assert "float32" in model.facts["engine"]


def test_a_finished_run_frees_the_weights_and_the_model_still_answers(model, ask, jsonl):
    before = ask(model, max_tokens=4).text
    tightrope.run(model, jsonl("one.jsonl", [{"prompt": "Say hi."}]), max_tokens=4)
    assert model._generator is None
    assert ask(model, max_tokens=4).text == before


def test_a_local_folder_gives_the_same_answer(model, folder, ask):
    assert ask(resolve(f"hf:{folder}"), max_tokens=4).text == ask(model, max_tokens=4).text != ""


@pytest.mark.parametrize(
    ("prompt", "said"), [("a\ud800", "surrogate"), ("word " * 9000, "tokens")], ids=["half", "long"]
)
def test_a_prompt_that_cannot_be_read_is_an_error(model, ask, prompt, said):
    reply = ask(model, prompt)
    assert reply.status == "error"
    assert said in reply.detail


@pytest.mark.parametrize(
    ("config", "said"),
    [(json.dumps({"model_type": "qwen3"}), "qwen3 architecture.*--base-url"), ("{", "config.json is not")],
)
def test_a_folder_that_cannot_run_says_what_to_do(tmp_path, config, said):
    (tmp_path / "config.json").write_text(config)
    with pytest.raises(TightropeError, match=said):
        resolve(f"hf:{tmp_path}").prepare()


def test_a_template_with_a_generation_block_and_tojson_options_is_read(tmp_path):
    source, folder = Checkpoint(DEFAULT_MODEL.removeprefix("hf:")).folder, tmp_path / "model"
    folder.mkdir()
    for path in source.iterdir():
        if path.name != "chat_template.jinja":
            (folder / path.name).symlink_to(path.resolve())
    template = "{%- generation -%}{{ messages[0].content | tojson(ensure_ascii=False) }}{% endgeneration %}"
    (folder / "chat_template.jinja").write_text(template)
    assert Checkpoint(str(folder)).render([{"role": "user", "content": "é"}]) == '"é"'
