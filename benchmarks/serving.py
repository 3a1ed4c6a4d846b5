"""The server beside direct calls, on ADE's sentences. The clients share this machine's cores with it.

python benchmarks/serving.py MODEL --data DATA
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

from measuring import Row, best_time, save_rows

import hf_wordpair

CLIENTS = 32


def client(port: int) -> Callable[[str], Any]:
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def ask(text: str) -> Any:
        connection.request("POST", "/", json.dumps({"inputs": text}).encode(), {"Content-Type": "application/json"})
        return json.load(connection.getresponse())["entities"]

    return ask


def latency(ask: Callable[[str], Any], texts: list[str]) -> float:
    times = []
    for text in texts:
        began = time.perf_counter()
        ask(text)
        times.append(time.perf_counter() - began)
    return round(1000 * median(times), 1)


def together(port: int, texts: list[str]) -> None:
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(lambda at: list(map(client(port), texts[at::CLIENTS])), range(CLIENTS)))


def resident_mib(process: int) -> int:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[0]) // 1024


def rows(model: str, texts: list[str], requests: int) -> Iterator[Row]:
    extract = hf_wordpair.load(model)
    rate = round(len(texts) / best_time(lambda: extract(texts))[0])
    yield {"Way in": "Direct calls", "One sentence, ms": latency(extract, texts[:300]), "Sentences a second": rate}
    command = [sys.executable, "-m", "hf_wordpair", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(next(line for line in server.stderr if line.startswith("Serving")).rpartition(":")[2])
            rate = round(len(texts) / best_time(lambda: together(port, texts))[0])
            yield {
                "Way in": "`serve`",
                "One sentence, ms": latency(client(port), texts[:300]),
                "Sentences a second": rate,
            }
            before = resident_mib(server.pid)
            together(port, [text[:30] for text in texts * (requests // len(texts) + 1)][:requests])
            yield {"Way in": f"`serve`, {requests:,} short requests", "MiB": f"{before} to {resident_mib(server.pid)}"}
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--requests", type=int, default=100_000)
    args = parser.parse_args()
    records = hf_wordpair.read_records(*(args.data / f"ade/ade_split_{fold}_test.json" for fold in range(4)))
    save_rows("serving", rows(args.model, [record["text"] for record in records], args.requests))
