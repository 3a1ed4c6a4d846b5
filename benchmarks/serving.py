"""The server beside direct calls, on ADE's sentences. The clients share this machine's cores with it.

python benchmarks/serving.py MODEL [MODEL ...] --data DATA
"""

import argparse
import http.client
import json
import re
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from measuring import Row, best_time, save_rows

import hf_wordpair

CLIENTS, REQUESTS = 32, 100_000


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


def memory(port: int, process: int, texts: list[str]) -> str:
    """The server's size before REQUESTS short requests, and after each quarter of them."""
    short, sizes = cycle(text[:30] for text in texts), [resident_mib(process)]
    for _ in range(4):
        together(port, list(islice(short, REQUESTS // 4)))
        sizes.append(resident_mib(process))
    return ", ".join(map(str, sizes))


def measure(model: str, texts: list[str], with_memory: bool) -> Row:
    extract = hf_wordpair.load(model)
    direct, wait = len(texts) / best_time(lambda: extract(texts))[0], latency(extract, texts[:200])
    command = [sys.executable, "-m", "hf_wordpair", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(next(line for line in server.stderr if line.startswith("Serving")).rpartition(":")[2])
            served = len(texts) / best_time(lambda: together(port, texts))[0]
            return {
                "Encoder": extract.model.config.base_model_id.split("/")[-1],
                "One sentence, ms: direct, served": f"{wait}, {latency(client(port), texts[:200])}",
                "Sentences a second: direct, served": f"{direct:.0f}, {served:.0f} ({served / direct:.0%})",
                f"MiB over {REQUESTS:,} short requests": memory(port, server.pid, texts) if with_memory else "",
            }
        finally:
            server.terminate()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+", help="memory is measured for the first")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    args = parser.parse_args()
    records = hf_wordpair.read_records(*(args.data / f"ade/ade_split_{fold}_test.json" for fold in range(2)))
    sentences = [record["text"] for record in records]
    save_rows("serving", (measure(model, sentences, model == args.models[0]) for model in args.models))
