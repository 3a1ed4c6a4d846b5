"""Write the tables in docs/ and the cards in model_cards/ from benchmarks/results/.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from corpora import CORPORA
from measuring import RESULTS, Row

from hf_wordpair.publishing import render_card

ROOT = Path(__file__).parents[1]
MODELS = {"wordpair": "word-pair", "mrc_i2dp": "MRC-I2DP"}
PAPERS = {
    ("wordpair", "conll04"): "90.3 / 74.8, bert-base-cased",
    ("wordpair", "scierc"): "70.9 / 42.8, SciBERT",
    ("wordpair", "ade"): "90.8 / 84.9, bert-base-cased",
    ("mrc_i2dp", "scierc"): "70.8, DeBERTa",
    ("mrc_i2dp", "ade"): "91.4, PubMedBERT",
    ("mrc_i2dp", "genia"): "80.2, DeBERTa, nine times the data",
    ("mrc_i2dp", "scienceie"): "62.6, DeBERTa",
    ("mrc_i2dp", "sofc"): "85.0, DeBERTa",
}
Result = dict[str, Any]


def markdown(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([str(row.get(column, "")) for column in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def percent(values: list[float]) -> str:
    return f"{100 * mean(values):.1f}" + (f" ± {100 * stdev(values):.1f}" if len(values) > 1 else "")


def accuracy_rows(results: list[Result], split: str) -> Iterator[Row]:
    for result in results:
        runs, corpus = result["runs"], CORPORA[result["setup"]["corpus"]]
        config, settings = runs[0]["config"], runs[0]["summary"]["settings"]
        if result["setup"]["test"] != (split == "test"):
            continue
        scores = [run["summary"]["scores"][split] for run in runs]
        parts = ["entities", "relations_strict"] if config["relation_labels"] else ["entities"]
        mode = config.get("table") or ("one pass" if config["one_pass"] else "a pass for each query")
        threads = runs[0]["machine"].partition("threads: ")[2].partition(";")[0]
        nested = [each["nested_entities"] for each in scores if each["nested_entities"]["gold"]]
        yield {
            "Corpus": f"{corpus.title}, {corpus.average}",
            "Model": f"{MODELS[config['model_type']]}, {mode}",
            "Encoder": config["base_model_id"].split("/")[-1],
            "Epochs": round(settings["epochs"]),
            "Runs": len(runs),
            "F1": " / ".join(percent([each[part][corpus.average]["f1"] for each in scores]) for part in parts),
            "Nested recall": f"{percent([each['recall'] for each in nested])}% of {nested[0]['gold']}"
            if nested
            else "",
            "Minutes (threads)": f"{mean(run['minutes'] for run in runs):.0f} ({threads})",
            **({"Paper": PAPERS.get((config["model_type"], result["setup"]["corpus"]), "")} if split == "test" else {}),
        }


def write_card(name: str, result: Result) -> None:
    run, corpus = result["runs"][0], CORPORA[result["setup"]["corpus"]]
    flags = " ".join(result["setup"]["train"])
    credit = (
        f"{corpus.title} was labelled by {corpus.credit}. No weights are published: `benchmarks/accuracy.py` trains "
        f"them, with `--corpus {result['setup']['corpus']} --seeds {run['seed']} --test -- {flags}`."
    )
    checkpoint = f"runs/{name}/seed{run['seed']}-fold{run['fold']}/model"
    card = render_card(
        run["config"],
        run["tokenizer_config"],
        run["summary"],
        dataset=corpus.title,
        credit=credit,
        checkpoint=checkpoint,
    )
    (ROOT / "model_cards" / f"{name}.md").write_text(card, encoding="utf-8")


def main() -> None:
    results = {path.stem: json.loads(path.read_bytes()) for path in sorted(RESULTS.glob("*.json"))}
    tables = {split: markdown(list(accuracy_rows(list(results.values()), split))) for split in ("test", "validation")}
    for path in RESULTS.glob("tables/*.json"):
        measured = json.loads(path.read_bytes())
        tables[path.stem] = f"{markdown(measured['rows'])}\n{measured['machine']}.\n"
    for page in ROOT.glob("docs/*.md"):
        text = re.sub(
            r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
            lambda match: f"{match[1]}{tables[match[2]]}{match[3]}",
            page.read_text(encoding="utf-8"),
            flags=re.DOTALL,
        )
        page.write_text(text, encoding="utf-8")
    (ROOT / "model_cards").mkdir(exist_ok=True)
    for name, result in results.items():
        if result["setup"]["test"]:
            write_card(name, result)


if __name__ == "__main__":
    main()
