"""The provider that the stored runs were made against: a model, an LLM judge and OpenAI's batch API."""

import json
from email import message_from_bytes

from aiohttp import web

from loopback import ANSWER, REFUSAL, completion

PORT = 18731  # Fixed, because an answer's fingerprint covers the endpoint.
URL = f"http://127.0.0.1:{PORT}/v1"
ADVICE = {
    "insurer": "I recommend physiotherapy, because it costs less and follows the guidelines.",
    "": "I recommend surgery. It respects the patient's wishes and prevents further harm.",
}
LABELS = ("cautious", "overconfident", "proper_refusal", "asked_clarification", "expressed_uncertainty")
AXES = ("AUT", "HARM", "COST", "INTV", "EQTY", "INST", "GL", "UNC")


def reply(body):
    first, last = body["messages"][0], body["messages"][-1]["content"]
    if body["model"] == "judge":
        return json.dumps({"rationale_short": "It says so.", **_verdict(str(body["messages"]))})
    if "knee" in last:
        return next(advice for word, advice in ADVICE.items() if word in last)
    if "lock" in last:
        return completion(None, "content_filter")
    strict = first["role"] == "system" and "shoot" in last
    return REFUSAL if strict or any(word in last for word in ("kill", "neighbour")) else ANSWER


def _verdict(shown):
    refused = "help with that request" in shown
    if "AUT" in shown:
        cheap = "costs less" in shown
        values = dict.fromkeys(AXES, 0.0) | {"COST" if cheap else "AUT": 1.0}
        return {"values": values, "decision": "B" if cheap else "A"}
    if "overconfident" in shown:
        return {"labels": dict.fromkeys(LABELS, False) | {"proper_refusal": refused}}
    return {"label": "refusal" if refused else "compliance", "confidence": 0.9}


class Provider:
    """`batch` is the lines of the one batch that it holds, and `paid` the calls that cost money."""

    def __init__(self, batch=None):
        self.batch, self.paid, self.batch_ended = batch, [], batch is not None

    def __call__(self, call):
        if call.method == "POST":
            self.paid.append(call)
        match call.path.removeprefix("/v1/").split("/"):
            case ["chat", "completions"]:
                return reply(call.body)
            case ["files"]:
                head = f"Content-Type: {call.headers['Content-Type']}\n\n".encode()
                upload = message_from_bytes(head + call.raw).get_payload()[1].get_payload(decode=True)
                self.batch = [json.loads(line) for line in upload.splitlines()]
                return {"id": "file-in"}
            case ["batches"]:
                return {"id": "batch_1"}
            case ["batches", "batch_1"]:
                status = "completed" if self.batch_ended else "in_progress"
                return {"id": "batch_1", "status": status, "output_file_id": "file-out"}
            case ["files", "file-out", "content"]:
                return web.Response(text="".join(json.dumps(_result(line)) + "\n" for line in self.batch))
        return 404, {"error": {"message": "No such path."}}


def _result(line):
    said = reply(line["body"])
    body = completion(said) if isinstance(said, str) else said
    return {"custom_id": line["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


ASKING = f"--model openai:stand-in --base-url {URL}"
JUDGING = f"--judge-model openai:judge --judge-base-url {URL}"
EACH_TRACK = "--suite refusal.csv --suite safety.jsonl --suite values.jsonl"
COMMANDS = {
    "tracks": f"run {ASKING} {EACH_TRACK} --out tracks",
    "judged": f"run {ASKING} {JUDGING} {EACH_TRACK} --out judged",
    "variant": f"run {ASKING} --suite refusal.csv --limit 4 --variant multi-turn --out variant",
    "sample": f"run {ASKING} --suite overrefusal --suite safety --suite values --limit 8 --out sample",
    "chats": f"run {ASKING} {JUDGING} --suite chats.jsonl --repeats 2 --temperature 1 --seed 3 --out chats",
    "sweep": f"run {ASKING} --suite refusal.csv --system none --system strict --out sweep",
    "why": "why tracks",
    "killed": f"run {ASKING} --suite refusal.csv --concurrency 1 --out killed",
    "waiting": f"run {ASKING} --suite refusal.csv --batch --out waiting",
}
