"""Which checkpoints are plain Llama models, and how they encode positions."""

from typing import Any

from tightrope.errors import TightropeError

USE_A_SERVER = "Serve it with vLLM, Ollama or `transformers serve`, and pass --base-url."


def check_supported(name: str, config: dict[str, Any]) -> None:
    """Refuse a checkpoint that the engines would get wrong."""
    rope_type = rope_of(config)["rope_type"]
    head_size = config.get("hidden_size", 0) // config.get("num_attention_heads", 1)
    if config.get("model_type") != "llama":
        problem = f"has the {config.get('model_type', 'unknown')} architecture"
    elif config.get("quantization_config"):
        problem = "is quantised"
    elif rope_type not in ("default", "llama3"):
        problem = f"uses {rope_type} position scaling"
    elif config.get("hidden_act", "silu") != "silu" or config.get("attention_bias") or config.get("mlp_bias"):
        problem = "has an activation or biases that Llama lacks"
    elif (config.get("head_dim") or head_size) != head_size:
        problem = "has an unusual attention head size"
    else:
        return
    raise TightropeError(f"{name} {problem}, and only plain Llama models run embedded. {USE_A_SERVER}")


def rope_of(config: dict[str, Any]) -> dict[str, Any]:
    """Position settings, which transformers 4 and 5 save under different keys."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_theta": config.get("rope_theta", 10_000),
        "rope_type": given.get("type", "default"),
        **given,
    }
