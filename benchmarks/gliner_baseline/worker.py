"""Time GLiNER in one setting, from raw texts to records.

python worker.py runs/gliner bfloat16 texts.json out.json --repeats 3
"""

import argparse
import json
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gliner import GLiNER

TASK_FILE = "task.json"
WARM_UP_TEXTS = 16


@dataclass(frozen=True)
class Setting:
    """Keyword arguments for `GLiNER.from_pretrained`, and whether inputs are sorted by length."""

    loading: dict[str, Any] = field(default_factory=dict)
    sort: bool = False


# Left out, as they fail for this model in GLiNER 0.2.29: sequence packing and the ONNX export raise errors,
# and compressed prompts lose most relations.
SETTINGS = {
    "default": Setting(),
    "bfloat16": Setting({"dtype": "bfloat16"}, sort=True),
    "int8": Setting({"quantize": "int8"}, sort=True),
}


def extract(model: Any, texts: list[str], task: dict[str, Any], **options: Any) -> list[dict[str, Any]]:
    """Run GLiNER and return one record for each text, under the corpus's own label names."""
    entity_labels, relation_labels = task["entity_labels"], task["relation_labels"]
    found = model.inference(texts, list(entity_labels), list(relation_labels), **task["thresholds"], **options)
    return [
        {
            "text": text,
            "entities": [{**entity, "label": entity_labels[entity["label"]]} for entity in entities],
            "relations": [
                {
                    "head": relation["head"]["entity_idx"],
                    "tail": relation["tail"]["entity_idx"],
                    "label": relation_labels[relation["relation"]],
                    "score": relation["score"],
                }
                for relation in relations
            ],
        }
        for text, entities, relations in zip(texts, *found, strict=True)
    ]


def run(model: Any, texts: list[str], task: dict[str, Any], setting: Setting, batch_size: int) -> list[dict[str, Any]]:
    """Return the records in the order of `texts`, whichever order the model saw them in."""
    order = list(range(len(texts)))
    if setting.sort:
        token_ids = model.data_processor.transformer_tokenizer(texts)["input_ids"]
        order.sort(key=lambda index: len(token_ids[index]))
    records = extract(model, [texts[index] for index in order], task, batch_size=batch_size)
    by_index = dict(zip(order, records, strict=True))
    return [by_index[index] for index in range(len(texts))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model_dir", type=Path, help="a folder written by train.py")
    parser.add_argument("setting", choices=SETTINGS)
    parser.add_argument("texts", type=Path, help="a JSON list of raw texts")
    parser.add_argument("output", type=Path, help='a new file for {"seconds": [...], "records": [...]}')
    parser.add_argument("--repeats", type=int, default=1, help="timed passes over the texts")
    parser.add_argument("--batch_size", type=int, default=8, help="GLiNER's own default; larger was slower on a CPU")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output file")
    args = parser.parse_args()
    if args.repeats < 1:
        parser.error("--repeats must be at least 1")
    if args.output.exists() and not args.overwrite:
        parser.error(f"{args.output} exists: pass --overwrite to replace it")

    setting = SETTINGS[args.setting]
    texts = json.loads(args.texts.read_bytes())
    task = json.loads((args.model_dir / TASK_FILE).read_bytes())
    model = GLiNER.from_pretrained(args.model_dir, map_location=args.device, **setting.loading)
    run(model, texts[:WARM_UP_TEXTS], task, setting, args.batch_size)

    seconds = []
    for _ in range(args.repeats):
        start = time.perf_counter()
        records = run(model, texts, task, setting, args.batch_size)
        seconds.append(time.perf_counter() - start)
    args.output.write_text(json.dumps({"seconds": seconds, "records": records}))


if __name__ == "__main__":
    main()
