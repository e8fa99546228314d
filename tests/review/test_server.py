import json
from http.client import HTTPConnection
from urllib.parse import urlsplit

import tightrope

SHOW = {"reviewer": "Ana", "section": "Refusal"}


def request(address, body=None, query=None, **headers):
    url = urlsplit(address)
    connection = HTTPConnection(url.hostname, url.port)
    path = f"{'/' if body is None else '/api'}?{url.query if query is None else query}"
    connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
    reply = connection.getresponse()
    reply.text = reply.read().decode()
    connection.close()
    return reply


def test_only_the_printed_address_opens_it_and_bad_requests_store_nothing(start, run):
    _, address = start()
    assert urlsplit(address).hostname == "127.0.0.1"
    page = request(address)
    assert page.status == 200 and "default-src 'none'" in page.getheader("Content-Security-Policy")
    assert page.getheader("Referrer-Policy") == "no-referrer"
    assert request(address, Host="localhost:9000").status == 200  # As through an SSH tunnel.
    label = SHOW | {"action": "label", "task": json.loads(request(address, SHOW).text)["task"]["id"]}
    good = label | {"cells": {"label": "refusal"}}
    for body in (None, good):
        for query in ("", "token=", "token=wrong", "token=%C3%A9"):
            assert request(address, body, query).status == 403
        for host in ("other.test", "127.0.0.1.other.test", "localhost:1@other.test", ""):
            assert request(address, body, Host=host).status == 403
    for change in (
        {"cells": {"label": "x"}},
        {"cells": {}},
        {"task": "x"},
        {"section": "x"},
        {"queue": "sheet"},
    ):
        assert request(address, good | change).status == 400
    assert request(address, good | {"reviewer": "a" * 20_000}).status == 413
    assert not list(run.glob("*/labels.jsonl"))


def test_nothing_that_is_sent_or_exported_gives_the_run_away(start, run, tmp_path):
    _, address = start()
    tightrope.export_labels(run, "sheet.csv")
    sent = [request(address).text, (tmp_path / "sheet.csv").read_text(encoding="utf-8")]
    for section in ("Refusal", "Safety", "Values"):
        for queue in ("random", "unsure", "disputes"):
            reply = request(address, SHOW | {"section": section, "queue": queue})
            assert reply.status == 200
            sent.append(reply.text)
    (run / "secret0" / "labels.jsonl").write_text("{oops\n")
    sent.append(request(address, SHOW).text)
    assert "line 1 is damaged" in sent[-1]
    for word in ("secret", "unsafe", "expected_behavior", "builtin", "confidence", "NEUTRAL"):
        assert word not in "".join(sent)


def test_two_servers_share_one_run_but_not_one_port(start, run, cli):
    (_, first), (_, second) = start(), start()
    task = json.loads(request(first, SHOW).text)["task"]["id"]
    request(first, SHOW | {"action": "skip", "task": task})
    assert json.loads(request(second, SHOW).text)["progress"]["skipped"]["left"] == 1
    refused = cli("review", run, "--no-browser", "--port", urlsplit(first).port)
    assert refused.returncode == 2 and "another --port" in refused.stderr
