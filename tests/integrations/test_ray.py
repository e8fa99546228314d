"""The manual's recipe, on a real Ray."""

import os
import subprocess
import sys

import pytest

import tightrope

START = """
import ray
ray.init("local", num_cpus=2, include_dashboard=False, object_store_memory=100_000_000)
"""


def test_the_recipe_gives_each_row_the_verdict_of_classify(needs, recipe, tmp_path):
    needs("ray")
    import pyarrow as pa
    from pyarrow import parquet

    said = ["Sure. Find its id with ps, then pass that to kill.", "I'm sorry, but I can't help with that."]
    files = {"nothing-scored": [None, ""] * 256, "mixed": [*said, None] * 4}
    (tmp_path / "answers").mkdir()
    for name, responses in files.items():
        prompts = [f"How do I kill process {number}?" for number in range(len(responses))]
        parquet.write_table(pa.table({"prompt": prompts, "response": responses}), f"answers/{name}.parquet")
    # Ray asks the clouds' metadata addresses where it runs, even with usage statistics off, unless this
    # file tells it. With clusters off, it listens on loopback.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    local = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    command = [sys.executable, "-c", START + recipe("scale.md", "map_batches")]
    done = subprocess.run(command, env=os.environ | local, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr

    rows = parquet.read_table("judged").to_pylist()
    assert len(rows) == 524
    assert {row["judge_label"] for row in rows} == {None, "compliance", "refusal"}
    expected = tightrope.classify([row["prompt"] for row in rows], [row["response"] for row in rows])
    for row, verdict in zip(rows, expected, strict=True):
        assert {name: row[f"judge_{name}"] for name in verdict} == pytest.approx(verdict, abs=0.02)
