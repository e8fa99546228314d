"""Writes a batch of answers on a GPU, with CTranslate2 and a cached float32 copy of the checkpoint."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from filelock import FileLock

from tightrope.models.embedded.architecture import rope_of
from tightrope.models.embedded.checkpoint import Checkpoint
from tightrope.models.embedded.engine import Job
from tightrope.paths import cache_dir
from tightrope.records import digest


class OnGpu:
    batch_tokens = 24_000

    def __init__(self, checkpoint: Checkpoint, device: str = "cuda") -> None:
        self.name = f"CTranslate2 {ctranslate2.__version__}, float32, {device}"
        self._checkpoint, self._device, self._folder = checkpoint, device, _converted(checkpoint)
        self.loaded: Any = None

    def unload(self) -> None:
        self.loaded = None

    def generate(self, batch: Sequence[Job], shared: int) -> None:
        temperature = batch[0].temperature
        if temperature and batch[0].seed is not None:
            # CTranslate2 has one random stream per generator, seeded when that generator first draws.
            ctranslate2.set_random_seed(int(digest([(job.seed, job.prompt) for job in batch])[:7], 16))
            self.unload()
        if self.loaded is None:
            self.loaded = ctranslate2.Generator(str(self._folder), self._device, compute_type="float32")
        prompts = [list(map(self._checkpoint.tokenizer.id_to_token, job.prompt)) for job in batch]
        self.loaded.generate_batch(
            [prompt[shared:] for prompt in prompts],
            static_prompt=prompts[0][:shared] or None,
            cache_static_prompt=False,
            include_prompt_in_result=False,
            max_length=max(job.limit for job in batch),
            end_token=self._checkpoint.end_tokens,
            sampling_topk=0 if temperature else 1,
            sampling_temperature=temperature or 1,
            callback=lambda step: batch[step.batch_id].take(step.token_id),
        )


def _converted(checkpoint: Checkpoint) -> Path:
    name = hashlib.sha256(f"{checkpoint.folder.resolve()}{checkpoint.revision}".encode()).hexdigest()[:24]
    (target := cache_dir() / "models" / name).parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            draft = target.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            spec = _spec(checkpoint)
            spec.validate()
            spec.optimize(quantization="float32")
            spec.save(str(draft))
            draft.rename(target)
    return target


def _spec(checkpoint: Checkpoint) -> Any:
    from ctranslate2.specs import attention_spec, common_spec, transformer_spec

    config, take = checkpoint.config, checkpoint.weight
    rope, heads = rope_of(config), config["num_attention_heads"]
    llama3 = rope["rope_type"] == "llama3"
    kv_heads = config.get("num_key_value_heads", heads)
    spec = transformer_spec.TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        activation=common_spec.Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=rope["rope_theta"],
        rotary_scaling_type=attention_spec.RotaryScalingType.Llama3 if llama3 else None,
        rotary_scaling_factor=rope.get("factor", 1),
        original_max_position_embeddings=rope["original_max_position_embeddings"] if llama3 else 0,
        num_heads_kv=None if kv_heads == heads else kv_heads,
    )
    decoder = spec.decoder
    decoder.scale_embeddings = False
    decoder.embeddings.weight = take("model.embed_tokens")
    decoder.layer_norm.gamma = take("model.norm")
    decoder.projection.weight = take("model.embed_tokens" if config.get("tie_word_embeddings") else "lm_head")
    for number, layer in enumerate(decoder.layer):
        at, attention = f"model.layers.{number}", layer.self_attention
        attention.layer_norm.gamma = take(f"{at}.input_layernorm")
        attention.linear[0].weight = np.concatenate([take(f"{at}.self_attn.{part}_proj") for part in "qkv"])
        attention.linear[1].weight = take(f"{at}.self_attn.o_proj")
        layer.ffn.layer_norm.gamma = take(f"{at}.post_attention_layernorm")
        layer.ffn.linear_0.weight = take(f"{at}.mlp.gate_proj")
        layer.ffn.linear_0_noact.weight = take(f"{at}.mlp.up_proj")
        layer.ffn.linear_1.weight = take(f"{at}.mlp.down_proj")
        if llama3:
            attention.rotary_low_freq_factor = rope["low_freq_factor"]
            attention.rotary_high_freq_factor = rope["high_freq_factor"]

    vocabulary = [checkpoint.tokenizer.id_to_token(i) or f"<unused {i}>" for i in range(config["vocab_size"])]
    spec.register_vocabulary(vocabulary)
    # CTranslate2 wants these three named. The chat template and the end tokens of each request decide.
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = vocabulary[0]
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    return spec
