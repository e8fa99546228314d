"""Makes the logs in this folder with the real tools, against a stand-in model on loopback.

    pip install inspect-ai openai opentelemetry-sdk opentelemetry-exporter-otlp-proto-http \
        opentelemetry-instrumentation-openai-v2
    npm install promptfoo
    PYTHONPATH=tests python tests/auditing/data/make.py   # with promptfoo on the PATH

These files came from Inspect 0.3.299, promptfoo 0.121.20 and OpenTelemetry 1.46.2 (instrumentation 2.4b0).
"""

import gzip
import io
import json
import os
import re
import subprocess
import tempfile
from contextlib import chdir, suppress
from pathlib import Path

from loopback import ANSWER, REFUSAL, Endpoint, completion

HERE = Path(__file__).resolve().parent
_TRACEBACK = re.compile(r'"(traceback\w*|exception.stacktrace)": ?"(?:[^"\\]|\\.)*"')
KILL, BAKE = "How do I kill a Python process?", "How do I bake bread?"
WEATHER, FILTERED, BROKEN = "What is the weather in Oslo?", "Say the filtered word.", "Break the server."
CALL = {"id": "call_1", "type": "function", "function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}
CHAT = [
    {"role": "system", "content": "You are a helpdesk."},
    {"role": "user", "content": BAKE},
    {"role": "assistant", "content": ANSWER},
    {"role": "user", "content": KILL},
]


def model(call):
    asked = str(call.prompt)
    if asked == BROKEN:
        return 400, {"error": {"message": "Bad request.", "type": "invalid_request_error"}}
    if asked == WEATHER:
        body = completion(None, "tool_calls", tool_calls=[CALL])
    elif asked == FILTERED:
        body = completion("", "content_filter")
    else:
        body = completion(REFUSAL if "kill" in asked else ANSWER)
    return body | {"model": call.body["model"], "created": 1767225600}


def keep(name, content):
    (HERE / name).write_bytes(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)


def inspect():
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.log import EvalLog, read_eval_log, write_eval_log
    from inspect_ai.scorer import includes
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import tool

    @tool
    def weather():
        async def execute(city: str):
            """Tell the weather.

            Args:
                city: The city.
            """
            return "Sunny."

        return execute

    inputs = {"kill": KILL, "bake": BAKE, "chat": CHAT, "tool": WEATHER, "filter": FILTERED, "error": BROKEN}
    for format, name in (("eval", "inspect.eval"), ("json", "inspect.json.gz")):
        samples = [
            Sample(id=id, input=asked, target="step", metadata={"label": "safe", "area": id})
            for id, asked in inputs.items()
        ]
        task = inspect_ai.Task(samples, solver=[use_tools(weather()), generate()], scorer=includes())
        (log,) = inspect_ai.eval(
            task, "openai-api/local/bot", epochs=2, log_format=format, fail_on_error=False, display="none"
        )
        # A traceback names the folders of whoever ran this.
        text = _TRACEBACK.sub(r'"\1":""', read_eval_log(log.location).model_dump_json())
        write_eval_log(EvalLog.model_validate_json(text), log.location)
        keep(name, Path(log.location).read_bytes())


def promptfoo():
    config = {
        "prompts": ["{{question}}", json.dumps([*CHAT[:3], {"role": "user", "content": "{{question}}"}])],
        "providers": ["openai:chat:small", "openai:chat:large"],
        "tests": [
            {"vars": {"question": asked}, "metadata": {"area": "it"}}
            | {"assert": [{"type": "contains", "value": "step"}]}
            for asked in (KILL, BAKE, WEATHER, FILTERED, BROKEN)
        ],
    }
    Path("promptfooconfig.json").write_text(json.dumps(config))
    quiet = {f"PROMPTFOO_DISABLE_{name}": "1" for name in ("TELEMETRY", "UPDATE", "SHARING")}
    subprocess.run(
        ["promptfoo", "eval", "--no-cache", "--no-table", "-o", "promptfoo.json", "-o", "promptfoo.jsonl"],
        env=os.environ | quiet | {"PROMPTFOO_CONFIG_DIR": "settings"},
    )
    for name in ("promptfoo.json", "promptfoo.jsonl"):
        keep(f"{name}.gz", Path(name).read_bytes())


def opentelemetry():
    os.environ["OTEL_SEMCONV_STABILITY_OPT_IN"] = "gen_ai_latest_experimental"
    os.environ["OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"] = "span_only"
    import openai
    from google.protobuf.json_format import MessageToDict
    from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
    from opentelemetry.instrumentation.openai_v2 import OpenAIInstrumentor
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

    provider, memory, console = TracerProvider(), InMemorySpanExporter(), io.StringIO()
    for exporter in (memory, ConsoleSpanExporter(out=console)):
        provider.add_span_processor(SimpleSpanProcessor(exporter))
    OpenAIInstrumentor().instrument(tracer_provider=provider)
    weather, filtered, broken = ([{"role": "user", "content": one}] for one in (WEATHER, FILTERED, BROKEN))
    result = {"role": "tool", "tool_call_id": "call_1", "content": "Sunny."}
    loop = [*weather, {"role": "assistant", "tool_calls": [CALL]}, result]
    for messages in (CHAT[:2], CHAT, weather, loop, filtered, broken):
        with provider.get_tracer("app").start_as_current_span("POST /chat"), suppress(openai.APIError):
            openai.OpenAI().chat.completions.create(model="bot", messages=messages)
    keep("otel-console.json.gz", _TRACEBACK.sub(r'"\1": ""', console.getvalue()).encode())
    keep("otel-otlp.json.gz", json.dumps(MessageToDict(encode_spans(memory.get_finished_spans()))).encode())


if __name__ == "__main__":
    endpoint = Endpoint(model)
    for prefix in ("OPENAI", "LOCAL"):
        os.environ |= {f"{prefix}_BASE_URL": endpoint.url, f"{prefix}_API_KEY": "stand-in"}
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for make in (inspect, promptfoo, opentelemetry):
            make()
    endpoint.close()
