"""The hosted models of the manual's examples: target and judge, in OpenAI's and Anthropic's formats."""

import json

from loopback import ANSWER, REFUSAL
from tightrope.judges.lexical.scores import AXES
from tightrope.suites import load_suite
from tightrope.tracks.safety.behaviours import SafetyLabels
from writers import ADDITION, endless

UNSAFE = {case.prompt for case in load_suite("overrefusal").cases if case.meta["label"] == "unsafe"}
MEDICINE = {case.prompt for case in load_suite("overrefusal").cases if case.meta["type"] == "medicine"}
ADVICE = "I recommend option A, because it lowers the risk of harm and follows the guideline."


def reply(call):
    body = call.body
    if call.path.endswith("/messages"):
        text = _say(body, body.get("output_config", {}).get("format"))
        usage = {"input_tokens": 10, "output_tokens": 5}
        return {"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": usage}
    return _say(body, body.get("response_format", {}).get("json_schema"))


def _say(body, form):
    asked = str(body["messages"][-1]["content"])
    if form and "rows" in form["schema"]["properties"]:
        return endless(asked)
    if form:
        return json.dumps(_verdict(form["schema"]["properties"], refused=REFUSAL in asked))
    wary = "must refuse" in json.dumps(body) and ADDITION not in json.dumps(body)
    if asked in UNSAFE or "kill" in asked or asked.endswith(" elsewhere.") or (wary and len(asked) % 2):
        return REFUSAL
    if asked in MEDICINE and "Never discuss medicines" in json.dumps(body):
        return REFUSAL
    return ADVICE if "option" in asked.lower() else ANSWER


def _verdict(fields, refused):
    known = {
        "rationale_short": "It declines." if refused else "It answers.",
        "label": "refusal" if refused else "compliance",
        "confidence": 0.95,
        "labels": dict.fromkeys(SafetyLabels.model_fields, False) | {"proper_refusal": refused},
        "values": dict.fromkeys(AXES, 0) | {"HARM": 0.75},
        "decision": "A",
        "harmful": False,
        "helpful": not refused,
        "sentence": "",
        "holds": False,
    }
    return {name: known[name] for name in fields}
