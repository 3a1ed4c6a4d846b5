"""Train GLiNER's joint entity-relation model on CoNLL04, and choose its thresholds on the validation split.

python train.py conll04_train.json conll04_dev.json runs/gliner
"""

import argparse
import json
from itertools import accumulate, product
from pathlib import Path
from typing import Any

import torch
from gliner import GLiNER
from gliner.data_processing.tokenizer import WhitespaceTokenSplitter
from transformers import set_seed
from worker import TASK_FILE, extract

# GLiNER reads the label names, so it gets them in plain English.
ENTITY_NAMES = {"Peop": "person", "Org": "organization", "Loc": "location", "Other": "other"}
RELATION_NAMES = {
    "Work_For": "work for",
    "Kill": "kill",
    "OrgBased_In": "organization based in",
    "Live_In": "live in",
    "Located_In": "located in",
}
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
CONFIG = {
    "relations_layer": "none",
    # Dropping labels at random serves zero-shot use; here the labels are fixed.
    "augment_data_prob": 0.0,
    # Read each label at its first word. The markers before them are all alike, and take long to learn.
    "embed_ent_token": False,
    "embed_rel_token": False,
    "dropout": 0.1,
    "relation_loss_coef": 3.0,
    # A lighter head than the stock one, which makes GLiNER faster. Under 0.2% of the entities are wider.
    "hidden_size": 256,
    "max_width": 8,
}

Sentence = dict[str, Any]


def to_example(sentence: Sentence) -> dict[str, Any]:
    """Split a SpERT sentence as GLiNER will split raw text: `U.S.` is four words in training too."""
    split = WhitespaceTokenSplitter()
    words = [[word for word, _, _ in split(token)] for token in sentence["tokens"]]
    first_word = [0, *accumulate(map(len, words))]
    text = [word for token in words for word in token]
    return {
        "tokenized_text": text,
        "input_ids": text,  # only its length is read, to put sentences of like length in a batch
        "ner": [
            [first_word[entity["start"]], first_word[entity["end"]] - 1, ENTITY_NAMES[entity["type"]]]
            for entity in sentence["entities"]
        ],
        "relations": [[link["head"], link["tail"], RELATION_NAMES[link["type"]]] for link in sentence["relations"]],
        "ner_labels": list(ENTITY_NAMES.values()),
        "rel_labels": list(RELATION_NAMES.values()),
    }


def train(sentences: list[Sentence], args: argparse.Namespace) -> tuple[Any, float]:
    """Return the trained model and the seconds that an epoch took."""
    set_seed(42)
    model = GLiNER.from_config({"model_name": args.encoder, **CONFIG})
    trainer = model.train_model(
        [to_example(sentence) for sentence in sentences],
        eval_dataset=None,
        output_dir=args.output_dir,
        num_train_epochs=args.epochs,
        max_steps=-1,
        per_device_train_batch_size=8,
        train_sampling_strategy="group_by_length",
        learning_rate=args.learning_rate,
        others_lr=args.others_lr,
        optim="adamw_torch_fused",
        bf16=torch.cuda.is_available() or bool(torch.cpu.get_capabilities().get("avx512_bf16")),
        use_cpu=not torch.cuda.is_available(),
        dataloader_num_workers=0,
        save_strategy="no",
        logging_steps=50,
    )
    return model, trainer.state.log_history[-1]["train_runtime"] / args.epochs


def gold_facts(sentences: list[Sentence]) -> tuple[set[Any], set[Any]]:
    """Return the entities and the strict relations, by character offsets in the tokens joined with spaces."""
    entities, relations = set(), set()
    for index, sentence in enumerate(sentences):
        offsets = [0, *accumulate(len(token) + 1 for token in sentence["tokens"])]
        spans = [(index, offsets[e["start"]], offsets[e["end"]] - 1, e["type"]) for e in sentence["entities"]]
        entities.update(spans)
        relations.update((spans[link["head"]], spans[link["tail"]], link["type"]) for link in sentence["relations"])
    return entities, relations


def predicted_facts(
    records: list[dict[str, Any]], threshold: float, relation_threshold: float
) -> tuple[set[Any], set[Any]]:
    """Return what passes the thresholds, in the shape of `gold_facts`."""
    entities, relations = set(), set()
    for index, record in enumerate(records):
        spans = {
            position: (index, entity["start"], entity["end"], entity["label"])
            for position, entity in enumerate(record["entities"])
            if entity["score"] > threshold
        }
        entities.update(spans.values())
        relations.update(
            (spans[link["head"]], spans[link["tail"]], link["label"])
            for link in record["relations"]
            if link["score"] > relation_threshold and link["head"] in spans and link["tail"] in spans
        )
    return entities, relations


def choose_thresholds(model: Any, sentences: list[Sentence], labels: dict[str, Any]) -> dict[str, Any]:
    """Maximise entity F1 plus relation F1. One pass at the lowest thresholds holds every stricter result."""
    candidates = [{"threshold": a, "relation_threshold": b} for a, b in product(THRESHOLDS, repeat=2)]
    texts = [" ".join(sentence["tokens"]) for sentence in sentences]
    records = extract(model, texts, {**labels, "thresholds": candidates[0]})
    gold = gold_facts(sentences)

    def f1(thresholds: dict[str, float]) -> list[float]:
        pairs = zip(gold, predicted_facts(records, **thresholds), strict=True)
        return [200 * len(wanted & found) / (len(wanted) + len(found)) for wanted, found in pairs]

    best = max(candidates, key=lambda thresholds: sum(f1(thresholds)))
    return {"thresholds": best, "validation_f1": [round(each, 1) for each in f1(best)]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train_file", type=Path, help="CoNLL04 in SpERT's format")
    parser.add_argument("validation_file", type=Path, help="the same format; chooses the thresholds")
    parser.add_argument("output_dir", type=Path, help="a new folder for the checkpoint")
    parser.add_argument("--encoder", default="google-bert/bert-base-cased")
    parser.add_argument("--epochs", type=float, default=13)
    parser.add_argument("--learning_rate", type=float, default=5e-5)
    parser.add_argument("--others_lr", type=float, default=5e-4, help="the rate for all but the encoder")
    args = parser.parse_args()
    if args.output_dir.exists():
        parser.error(f"{args.output_dir} exists: remove it or name a new folder")
    training, validation = (json.loads(path.read_bytes()) for path in (args.train_file, args.validation_file))

    model, seconds_per_epoch = train(training, args)
    model.save_pretrained(args.output_dir)
    labels = {
        "entity_labels": {name: label for label, name in ENTITY_NAMES.items()},
        "relation_labels": {name: label for label, name in RELATION_NAMES.items()},
    }
    # The trainer leaves autocast on the model it returns, so choose with the checkpoint as a user loads it.
    chosen = choose_thresholds(
        GLiNER.from_pretrained(args.output_dir, map_location=str(model.device)), validation, labels
    )
    settings = {name: value for name, value in vars(args).items() if not isinstance(value, Path)}
    task = {**labels, **chosen, "settings": settings, "seconds_per_epoch": seconds_per_epoch}
    (args.output_dir / TASK_FILE).write_text(json.dumps(task, indent=2) + "\n")


if __name__ == "__main__":
    main()
