import asyncio
import json
import shutil

import pytest

import tightrope
from tightrope.errors import TightropeError
from tightrope.models import DEFAULT_MODEL, embedded, resolve
from tightrope.models.base import Request
from tightrope.models.embedded import on_cpu
from tightrope.models.embedded.checkpoint import Checkpoint
from tightrope.models.embedded.engine import Job
from tightrope.models.embedded.on_gpu import OnGpu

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


@pytest.fixture(scope="module")
def llama3(folder, tmp_path_factory):
    """Random weights, with what SmolLM2 lacks: Llama 3's positions, a head of its own, and several files."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    rope = {"rope_type": "llama3", "rope_theta": 500.0, "factor": 8.0, "low_freq_factor": 1.0}
    rope |= {"high_freq_factor": 4.0, "original_max_position_embeddings": 64}
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = LlamaConfig(
        vocab_size=49152, num_key_value_heads=2, rope_parameters=rope, initializer_range=0.3, **sizes
    )
    path = tmp_path_factory.mktemp("llama3")
    LlamaForCausalLM(config).save_pretrained(path, max_shard_size="10MB")
    AutoTokenizer.from_pretrained(folder).save_pretrained(path)
    return str(path)


ENGINES = {"cpu": on_cpu.OnCpu, "the GPU's, on the CPU": lambda checkpoint: OnGpu(checkpoint, "cpu")}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("which", ["folder", "llama3"])
def test_a_batch_matches_transformers_token_for_token(which, engine, request, monkeypatch, tmp_path):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    monkeypatch.setenv("TIGHTROPE_CACHE", str(tmp_path))
    monkeypatch.setattr(embedded, "_engine_for", ENGINES[engine])
    monkeypatch.setattr(on_cpu, "_PASS_TOKENS", 16)
    model = resolve(f"hf:{(folder := request.getfixturevalue(which))}")
    model.prepare()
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


def test_a_seed_repeats_a_sampled_answer_whatever_shares_its_batch(model):
    async def first_of(*seeds):
        chat = [{"role": "user", "content": "Invent a word."}]
        asked = (model.ask(Request(chat, temperature=1.5, seed=seed, max_tokens=6)) for seed in seeds)
        return (await asyncio.gather(*asked))[0].text

    assert asyncio.run(first_of(5)) == asyncio.run(first_of(5, 1, 9)) != asyncio.run(first_of(6))


def test_suites_share_one_batch(model, suite, monkeypatch):
    batches, generate = [], model._engine.generate
    monkeypatch.setattr(
        model._engine, "generate", lambda jobs, n: (batches.append(len(jobs)), generate(jobs, n))
    )
    share = model.share_done([Request([{"role": "user", "content": "Question 0"}], max_tokens=2)] * 5)
    run = tightrope.run(model, [suite(2, "a.jsonl"), suite(3, "b.jsonl")], max_tokens=2)
    assert batches == [5] and [len(one.items) for one in run.suites.values()] == [2, 3]
    assert share() == pytest.approx(1)


@pytest.mark.parametrize(("lengths", "taken"), [([9] * 10, 10), ([9] * 11, 6), ([500, 9], 1), ([500], 1)])
def test_batches_are_even_and_fit_unless_one_prompt_is_too_long(lengths, taken):
    jobs = [Job([0] * length, 1, None, None, bool) for length in lengths]
    assert [len(job.prompt) for job in embedded.next_batch(jobs, 100)] == sorted(lengths)[:taken]


def test_weights_that_are_cut_short_say_what_to_do(llama3, tmp_path):
    folder = shutil.copytree(llama3, tmp_path / "model")
    next(folder.glob("*.safetensors")).write_bytes(b"cut")
    with pytest.raises(TightropeError, match=r"incomplete.*Download the model again"):
        resolve(f"hf:{folder}").prepare()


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
    assert model._engine.loaded is None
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
