"""Time extraction, text in to records out, and keep the figures in benchmarks/results/tables/JOB.json.

Run on a quiet machine. docs/speed.md gives the commands and the results.
"""

import argparse
import gzip
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import batched
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from corpora import CORPORA
from layouts import LAYOUTS
from measuring import REPEATS, Row, best_time, f1, save_rows
from transformers import AutoModel, AutoTokenizer, pipeline

import hf_wordpair
from hf_wordpair.checkpoints.loading import quiet_transformers, read_config
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import InputOptions
from hf_wordpair.modeling import batches
from hf_wordpair.modeling.decoding import Decoder
from hf_wordpair.modeling.pipeline_extraction import CHUNK_TEXTS
from hf_wordpair.modeling.precision import has_native_bfloat16
from hf_wordpair.modeling.records import Record

HERE = Path(__file__).parent


def time_ours(name: str, checkpoint: str, gold: list[Record]) -> Row:
    extract, texts = hf_wordpair.load(checkpoint), [record["text"] for record in gold]
    extract(texts[:16])
    seconds, found = best_time(lambda: extract(texts))
    outside = time_without_network(extract, texts) / seconds
    rate = round(len(texts) / seconds, 1)
    return {"System": name, "Sentences a second": rate, "F1": f1(gold, found), "Outside the network": f"{outside:.1%}"}


def time_without_network(extract: Any, texts: list[str]) -> float:
    repeat_outputs(extract.network("auto"))
    return best_time(lambda: extract(texts), 5)[0]  # the first fills the outputs, and the rest are brief


def repeat_outputs(network: Any) -> None:
    """Make the network give, for inputs that it has seen, the outputs that it gave before."""
    forward, outputs = network.forward, {}

    def repeat(**inputs: Any) -> Any:
        key = inputs["input_ids"].numpy(force=True).tobytes()
        if key not in outputs:
            outputs[key] = forward(**inputs)
        return outputs[key]

    network.forward = repeat


def time_gliner(
    python: str, model: str, gold: list[Record], setting: str, batch_sizes: tuple[int, ...], device: str = "cpu"
) -> Row:
    """Return the row of the best batch size."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        texts, output = Path(folder, "texts.json"), Path(folder, "output.json")
        texts.write_text(json.dumps([record["text"] for record in gold]))
        worker = [python, HERE / "gliner_baseline/worker.py", model, setting, texts, output, f"--device={device}"]
        for size in batch_sizes:
            subprocess.run([*worker, "--overwrite", f"--repeats={REPEATS}", f"--batch_size={size}"], check=True)
            result = json.loads(output.read_bytes())
            name = "GLiNER as it comes" if setting == "default" else f"GLiNER, {setting}, sorted"
            rate = round(len(gold) / min(result["seconds"]), 1)
            rows.append(
                {"System": f"{name}, batch {size}", "Sentences a second": rate, "F1": f1(gold, result["records"])}
            )
    return max(rows, key=lambda row: row["Sentences a second"])


def time_gliner2(python: str, model: str, gold: list[Record], precisions: list[str]) -> Row:
    """Return the row of the fastest architecture and precision."""
    with tempfile.TemporaryDirectory() as folder:
        (texts := Path(folder, "texts.json")).write_text(json.dumps([record["text"] for record in gold]))
        command = [python, HERE / "gliner_baseline/time_gliner2.py", model, texts, "--precisions", *precisions]
        lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    best = max(map(json.loads, lines), key=lambda each: each["rate"])
    return {"System": f"GLiNER2, untrained, {best['setting']}, sorted", "Sentences a second": round(best["rate"], 1)}


def time_encoder(checkpoint: str, gold: list[Record]) -> Row:
    """SpERT runs the stock encoder over the same tokens, and then its head, so it can be no faster than this."""
    name = read_config(checkpoint)["base_model_id"]
    encoder, tokenizer = AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    texts = sorted((record["text"] for record in gold), key=lambda text: len(tokenizer.tokenize(text)))
    inputs = [tokenizer(list(batch), padding=True, return_tensors="pt") for batch in batched(texts, 8, strict=False)]
    with torch.inference_mode():
        seconds, _ = best_time(lambda: [encoder(**batch) for batch in inputs])
    return {"System": "The stock encoder alone, float32, sorted", "Sentences a second": round(len(gold) / seconds, 1)}


def gliner(args: argparse.Namespace) -> Iterator[Row]:
    """GLiNER's folder, then ours as NAME=MODEL, in turn on CoNLL04's test sentences."""
    gold = CORPORA["conll04"].read(args.data, 0)["test"]
    theirs, *ours = args.models
    fast = ["bfloat16", "int8"] if has_native_bfloat16(torch.device("cpu")) else ["int8"]
    yield time_gliner(args.gliner_python, theirs, gold, "default", (8,))
    for precision in fast:
        yield time_gliner(args.gliner_python, theirs, gold, precision, (4, 8, 16))
    yield time_gliner2(args.gliner_python, theirs, gold, fast)
    yield time_encoder(ours[0].split("=")[1], gold)
    for name, checkpoint in (model.split("=") for model in ours):
        yield time_ours(name, checkpoint, gold)


def precisions(args: argparse.Namespace) -> Iterator[Row]:
    """Runs of `few_labels.py`, on the sentences that they are scored on. One pass each."""
    other = "int8" if has_native_bfloat16(torch.device("cpu")) else "float32"
    for run in map(Path, args.models):
        gold, extract = hf_wordpair.read_records(run / "scored.jsonl"), hf_wordpair.load(run / "model")
        encoder, corpus = extract.model.config.base_model_id.split("/")[-1], CORPORA[run.name.split("-")[0]].title
        row: Row = {"Encoder": encoder, "Corpus": corpus}
        for precision in ("auto", other):
            extract(gold[:8], precision=precision)
            seconds, found = best_time(partial(extract, gold, precision=precision), 1)
            row |= {
                f"`{precision}`: sentences a second": round(len(gold) / seconds),
                f"`{precision}`: F1": f1(gold, found),
            }
        yield row


def replay(args: argparse.Namespace) -> Iterator[Row]:
    """A stand-in for a GPU: its batches, and a network that repeats its outputs some time after it was called."""
    folds = (args.data / f"ade/ade_split_{fold}_test.json" for fold in range(3))
    texts = 8 * [record["text"] for record in hf_wordpair.read_records(*folds)][:CHUNK_TEXTS]
    extract = hf_wordpair.load(*args.models)
    network, decode = extract.network("auto"), Decoder.__call__
    batches.CPU_BATCH_TOKENS, batches.MAX_WORKERS = batches.GPU_BATCH_TOKENS, 1
    repeat_outputs(network)
    extract(texts[:CHUNK_TEXTS])
    repeat, device = network.forward, SimpleNamespace(seconds_a_window=0.0, ready=0.0, overlaps=True)

    def wait() -> None:
        time.sleep(max(device.ready - time.perf_counter(), 0))

    def launch(**inputs: Any) -> Any:
        device.ready = time.perf_counter() + device.seconds_a_window * len(inputs["input_ids"])
        if not device.overlaps:
            wait()
        return repeat(**inputs)

    def decode_when_ready(*arguments: Any) -> Any:
        wait()
        return decode(*arguments)

    network.forward, Decoder.__call__ = launch, decode_when_ready
    for microseconds in (0, 30, 100):
        row: Row = {"The device's µs a sentence": microseconds}
        for name, overlaps in (("Stages in turn", False), ("Overlapped", True)):
            device.seconds_a_window, device.overlaps = microseconds / 1e6, overlaps
            row[name] = round(len(texts) / best_time(lambda: extract(texts), 4)[0])
        yield row


def mrc(args: argparse.Namespace) -> Iterator[Row]:
    """One pass, then the paper's pass for each query, on SciERC's validation sentences."""
    gold = CORPORA["scierc"].read(args.data, 0)["validation"]
    for name, checkpoint in zip(("All queries in one pass", "A pass for each query"), args.models, strict=True):
        yield time_ours(name, checkpoint, gold)


def interfaces(args: argparse.Namespace) -> Iterator[Row]:
    """Each way in to each model, on ADE's sentences and SOFC's articles, which no setting was chosen on."""
    sentences = hf_wordpair.read_records(args.data / "ade/ade_split_0_test.json")
    texts = [record["text"] for record in sentences]
    articles = [path.read_text(encoding="utf-8") for path in sorted(args.data.glob("sofc/texts/*.txt"))[:3]]
    words = sum(len(article.split()) for article in articles)

    def measure(name: str, extract: Callable[..., Any]) -> Row:
        extract(texts[:16])
        return {
            "Model and way in": name,
            "One sentence, ms": round(1000 * best_time(lambda: extract(texts[0]), 10)[0], 1),
            "Sentences a second": round(len(texts) / best_time(lambda: extract(texts))[0]),
            "Words of articles a second": round(words / best_time(lambda: extract(articles))[0]),
        }

    def command_line(checkpoint: str, inputs: list[str]) -> float:
        rows = "".join(json.dumps({"text": text}) + "\n" for text in inputs).encode()
        command = [sys.executable, "-m", "hf_wordpair", "extract", checkpoint, "-"]
        return best_time(lambda: subprocess.run(command, input=rows, stdout=subprocess.DEVNULL, check=True), 1)[0]

    for name, checkpoint in (model.split("=") for model in args.models):
        yield measure(f"{name}, `load`", hf_wordpair.load(checkpoint))
        if Path(checkpoint, "encoder.onnx").exists():
            continue
        yield measure(f"{name}, remote code", pipeline(model=checkpoint, trust_remote_code=True))
        yield {
            "Model and way in": f"{name}, command line, with its start",
            "One sentence, ms": round(1000 * command_line(checkpoint, texts[:1])),
            "Sentences a second": round(10 * len(texts) / command_line(checkpoint, 10 * texts)),
            "Words of articles a second": round(10 * words / command_line(checkpoint, 10 * articles)),
        }
        yield measure(f"{name}, grown to 50 labels", with_50_labels(checkpoint))


def reading(args: argparse.Namespace) -> Iterator[Row]:
    """The time to read ADE's sentences from each kind of file, beside the time to extract from what was read."""
    sentences = hf_wordpair.read_records(args.data / "ade/ade_split_0_test.json")
    extract = hf_wordpair.load(*args.models)

    def write_gzipped(records: list[Record], path: Path) -> None:
        path.write_bytes(gzip.compress("".join(json.dumps({"text": each["text"]}) + "\n" for each in records).encode()))

    def share(path: Path) -> str:
        seconds, texts = best_time(lambda: [row.fields for row in Inputs([str(path)], InputOptions())], 3)
        return f"{seconds / best_time(lambda: extract(texts), 3)[0]:.1%}"

    kinds = {name: LAYOUTS[name] for name in ("HTML", "PDF", "DOCX", "E-mail in Base64", "XLSX")}
    with tempfile.TemporaryDirectory() as folder:
        for name, (suffix, write) in (kinds | {"Gzipped JSON Lines": (".jsonl.gz", write_gzipped)}).items():
            row = {"File": name}
            for size in (20, len(sentences)):
                write(sentences[:size], path := Path(folder, f"{size}{suffix}"))
                row[f"Of {size} sentences"] = share(path)
            yield row


def with_50_labels(checkpoint: str) -> Callable[..., Any]:
    """Add untrained labels: they cost what trained ones do, short of decoding their answers."""
    config = hf_wordpair.load(checkpoint).model.config
    relations = 20 - len(config.relation_labels) if config.relation_labels else 0
    entities = 50 - relations - len(config.relation_labels) - len(config.entity_labels)
    record = {
        "text": "x " * entities,
        "entities": [{"start": 2 * n, "end": 2 * n + 1, "label": f"kind {n}"} for n in range(entities)],
        "relations": [{"head": n, "tail": n + 1, "label": f"link {n}"} for n in range(relations)],
    }
    return hf_wordpair.ExtractionPipeline(*hf_wordpair.build(checkpoint, [record]))


def training(args: argparse.Namespace) -> Iterator[Row]:
    """One epoch over CoNLL04's training split, with bert-base-cased and batches of 8."""
    train = CORPORA["conll04"].read(args.data, 0)["train"]
    with tempfile.TemporaryDirectory() as folder:
        files = [args.data / f"conll04/conll04_{split}.json" for split in ("train", "dev")]
        command = [args.gliner_python, HERE / "gliner_baseline/train.py", *files, f"{folder}/gliner", "--epochs=1"]
        subprocess.run(command, check=True)
        seconds = json.loads(Path(folder, "gliner/task.json").read_bytes())["seconds_per_epoch"]
        yield {"System": "GLiNER", "Seconds an epoch": round(seconds)}

        model, tokenizer = hf_wordpair.build("google-bert/bert-base-cased", train)
        settings = hf_wordpair.ExtractionArguments(folder, num_train_epochs=1, eval_strategy="no", save_strategy="no")
        trainer = hf_wordpair.ExtractionTrainer(model, settings, processing_class=tokenizer, train_dataset=train)
        yield {"System": "hf-wordpair", "Seconds an epoch": round(trainer.train().metrics["train_runtime"])}


def main() -> None:
    jobs = {job.__name__: job for job in (gliner, precisions, replay, mrc, interfaces, reading, training)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--data", type=Path, required=True, help="the folder of corpora")
    parser.add_argument("--gliner_python", default=".venv-gliner/bin/python")
    args = parser.parse_args()
    quiet_transformers()
    is_kept_apart = args.job in ("gliner", "precisions", "training") and not has_native_bfloat16(torch.device("cpu"))
    save_rows(args.job + "_avx2" * is_kept_apart, jobs[args.job](args))


if __name__ == "__main__":
    main()
