import base64
import http.client
import json
import os
import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from tiny import RECORDS, found, nearly

from hf_wordpair import read_records
from hf_wordpair.serving.batching import Batcher, QueueFullError

pytest.importorskip("fastapi")

TEXTS = [each["text"] for each in RECORDS]
TOKEN = {"Authorization": "Bearer sesame"}


@contextmanager
def serving(checkpoint, token):
    command = [sys.executable, "-m", "hf_wordpair", "serve", str(checkpoint), "--port", "0", "--precision", "float32"]
    environment = os.environ | {"HF_WORDPAIR_TOKEN": token}
    with subprocess.Popen(
        [*command, "--max_characters", "200000"], env=environment, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            process.port = int(re.search(r"http://127.0.0.1:(\d+)", process.stderr.readline())[1])
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def server(checkpoint):
    with serving(checkpoint, "sesame") as process:
        yield process


def send(server, path="/", body=None, headers=TOKEN):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
    content = body if isinstance(body, bytes | None) else json.dumps(body).encode()
    connection.request(
        "GET" if body is None else "POST", path, content, {"Content-Type": "application/json", **headers}
    )
    return connection


def receive(connection):
    with closing(connection):
        response = connection.getresponse()
        content = response.read()
        return response.status, json.loads(content) if "json" in response.getheader(
            "Content-Type"
        ) else content.decode()


def ask(*arguments, **options):
    return receive(send(*arguments, **options))


def test_concurrent_requests_each_get_their_own_answer(server, extract):
    options = [{}, {"labels": ["Place"]}, {"threshold": 1}]
    requests = [{"inputs": {"text": text, "id": at}, "parameters": options[at % 3]} for at, text in enumerate(TEXTS)]
    requests.insert(9, {"inputs": [3]})
    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(lambda body: ask(server, body=body), requests))
    assert answers.pop(9)[0] == 422 and requests.pop(9)
    assert [answer for _, answer in answers] == nearly(
        [extract(each["inputs"], **each["parameters"]) for each in requests]
    )
    assert ask(server, body={"inputs": ["\ud83d Oslo", ""]})[1] == nearly(extract(["\ud83d Oslo", ""]))


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"{", 400, "Send JSON"),
        (b"\xff\xfe\x00", 400, ""),
        (b"[" * 100_000, 400, ""),
        ({"text": "a"}, 422, "inputs"),
        ({"inputs": None}, 422, "Expected a text"),
        ({"inputs": "a", "parameters": {"threshold": 50}}, 422, "from 0 to 1"),
        ({"inputs": "a", "parameters": {"labels": ["\ud83d"]}}, 422, ""),
        ({"inputs": "a", "parameters": {"labels": ["Dog"]}}, 422, "no label 'Dog'"),
        ({"inputs": "a", "parameters": {"treshold": 1}}, 422, "treshold"),
        ({"inputs": "a" * 200_001}, 413, "200,000 characters"),
        ({"inputs": "a", "b": " " * 2_400_001}, 413, "bytes"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_its_cause_and_the_server_lives_on(server, body, status, cause):
    answer = ask(server, body=body)
    assert answer[0] == status and cause in answer[1]["error"]
    assert ask(server, body={"inputs": "Oslo"})[0] == 200


def test_all_but_the_page_and_health_need_the_token(server):
    for path, status in (("/", 200), ("/health", 200), ("/labels", 401), ("/openapi.json", 401)):
        assert (ask(server, path, headers={"Authorization": "Bearer wrong"})[0], ask(server, path)[0]) == (status, 200)
    assert ask(server, body={"inputs": "a"}, headers={})[0] == 401
    assert ask(server, "/labels")[1]["entity_labels"] == ["Org", "Person", "Place"]
    assert "&lt;b&gt; Mara Voss" in ask(server, "/show", {"inputs": "<b> Mara Voss"})[1]


def test_label_studio_gets_predictions_under_its_projects_names(server):
    basic = {"Authorization": "Basic " + base64.b64encode(b"anyone:sesame").decode()}
    config = (
        '<View><Labels name="ner" toName="doc"><Label value="Person"/><Label value="Org"/></Labels>'
        '<Text name="doc" value="$body"/></View>'
    )
    version = ask(server, "/setup", {"project": "1.1", "schema": config}, basic)[1]["model_version"]
    tasks = [{"id": at, "data": {"body": text}} for at, text in enumerate([TEXTS[0], TEXTS[16]])]
    results = ask(server, "/predict", {"tasks": tasks, "label_config": config, "params": {}}, basic)[1]["results"]
    assert [each["model_version"] for each in results] == [version] * 2
    assert {(each["from_name"], each["to_name"]) for each in results[1]["result"]} == {("ner", "doc")}
    submitted = read_records([task | {"annotations": [result]} for task, result in zip(tasks, results, strict=True)])
    assert list(map(found, submitted)) == [found(RECORDS[0]), ([("Norvia Labs", "Org")], [])]


def test_it_finishes_its_work_on_sigterm_logs_no_text_and_knows_only_local_names(checkpoint):
    with serving(checkpoint, "") as server:
        assert ask(server, "/labels", headers={"Host": "pages.example"})[0] == 400
        long = send(server, body={"inputs": f"{TEXTS[0]} " * 5000})
        assert ask(server, "/?Norvia", {"inputs": {"Norvia": 1}})[0] == 422
        server.send_signal(signal.SIGTERM)
        assert len(receive(long)[1]["relations"]) == 5000
        assert server.wait(60) == 0 and "Norvia" not in server.stderr.read()


def test_waiting_requests_share_a_batch_pass_a_long_one_and_are_refused_when_too_many(monkeypatch):
    monkeypatch.setattr("hf_wordpair.serving.batching.LANES", ((100, 3), (float("inf"), 1)))
    started, go, calls = threading.Semaphore(0), {"first": threading.Event(), "x" * 500: threading.Event()}, []

    def extract(inputs, **_):
        calls.append(inputs)
        if inputs[0] in go:
            started.release()
            go[inputs[0]].wait(30)
        return inputs

    batcher = Batcher(extract)
    long, _ = (batcher.submit([text], {}) for text in ("x" * 500, "first"))
    assert started.acquire(timeout=30) and started.acquire(timeout=30)
    waiting = [batcher.submit([text], options) for text, options in (("a", {}), ("b", {"flat": True}), ("c", {}))]
    with pytest.raises(QueueFullError):
        batcher.submit(["d"], {})
    go["first"].set()
    assert [each.result(30) for each in waiting] == [["a"], ["b"], ["c"]]
    assert calls[2:] == [["a", "c"], ["b"]] and not long.done()
    go["x" * 500].set()
