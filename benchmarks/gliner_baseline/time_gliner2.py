"""Time GLiNER2 with untrained heads that give no answers, which flatters it. It prints a rate for each setting.

python time_gliner2.py runs/gliner texts.json
"""

import argparse
import json
import time
from contextlib import redirect_stdout
from io import StringIO
from itertools import product
from pathlib import Path

import torch
from gliner2 import BoundaryExtractor, ExtractorConfig, SpanExtractor
from worker import TASK_FILE, WARM_UP_TEXTS

ARCHITECTURES = {"span": SpanExtractor, "boundary": BoundaryExtractor}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model_dir", type=Path, help="a folder written by train.py, for its encoder and its labels")
    parser.add_argument("texts", type=Path, help="a JSON list of raw texts")
    parser.add_argument("--precisions", nargs="+", choices=["float32", "bfloat16", "int8"], default=["int8"])
    args = parser.parse_args()
    task = json.loads((args.model_dir / TASK_FILE).read_bytes())
    texts = sorted(json.loads(args.texts.read_bytes()), key=len)

    for (name, kind), precision in product(ARCHITECTURES.items(), args.precisions):
        with redirect_stdout(StringIO()):  # its banner
            model = kind(ExtractorConfig(model_name=task["settings"]["encoder"], architecture=name)).eval()
        if precision == "int8":
            torch.ao.quantization.quantize_dynamic(model.encoder, {torch.nn.Linear}, inplace=True)
        else:
            model.to(getattr(torch, precision))
        schema = model.create_schema().entities(list(task["entity_labels"])).relations(list(task["relation_labels"]))
        model.batch_extract(texts[:WARM_UP_TEXTS], schema, threshold=1.0)
        began = time.perf_counter()
        model.batch_extract(texts, schema, threshold=1.0)
        print(json.dumps({"setting": f"{name}, {precision}", "rate": len(texts) / (time.perf_counter() - began)}))


if __name__ == "__main__":
    main()
