"""Write the tables in docs/ and the cards in model_cards/ from benchmarks/results/.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`.
"""

import json
import re
from collections import defaultdict
from operator import itemgetter
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from corpora import CORPORA
from measuring import RESULTS, Row
from report_labelling import audit_rows, few_label_rows, plot_suggestions, suggestion_rows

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
COLUMNS = {
    "test": (
        *("Corpus", "Model", "Settings", "Encoder", "Training texts", "Epochs", "Seeds × folds"),
        *("F1", "Nested recall", "Minutes (threads)", "Paper"),
    ),
    "modes": ("Corpus", "Model", "F1", "Nested recall", "Minutes (threads)"),
    "curve": ("Training texts", "Epochs", "F1", "Minutes (threads)"),
    "inside": ("Corpus", "Encoder", "Training texts", "Epochs", "F1", "Minutes (threads)"),
    "labelled": ("Corpus", "Training texts", "Seeds × folds", "F1", "Minutes (threads)"),
    "scale": ("Settings", "F1"),
    "ablation": ("Corpus", "Model", "Ablation", "F1"),
}
Result = dict[str, Any]


def markdown(rows: list[Row]) -> str:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    lines = [columns, ["---"] * len(columns), *([str(row.get(column, "")) for column in columns] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def percent(values: list[float]) -> str:
    return f"{100 * mean(values):.1f}" + (f" ± {100 * stdev(values):.1f}" if len(values) > 1 else "")


def f1_cell(result: Result) -> str:
    """The mean and the standard deviation over a result's runs."""
    setup, runs, scores = result["setup"], result["runs"], scores_of(result)
    parts = ["entities", "relations_strict"] if runs[0]["config"]["relation_labels"] else ["entities"]
    return " / ".join(
        percent([each[part][CORPORA[setup["corpus"]].average]["f1"] for each in scores]) for part in parts
    )


def describe_model(config: dict[str, Any]) -> str:
    if config["model_type"] == "wordpair":
        return f"word-pair, {config['table']} table, depth {config['depth']}"
    return f"MRC-I2DP, {'one pass' if config['one_pass'] else 'a pass for each query'}, {config['span_terms']} of terms"


def describe_settings(flags: list[str]) -> str:
    if not any("-paper-" in flag for flag in flags):
        return "ours"
    return "the paper's, but scaled" if "--scaled_table" in flags else "the paper's"


def scores_of(result: Result) -> list[dict[str, Any]]:
    """Each run's scores: on the test split if that was scored."""
    return [run["summary"]["scores"]["test" if result["setup"]["test"] else "validation"] for run in result["runs"]]


def minutes_cell(runs: list[dict[str, Any]]) -> str:
    """A mean for each kind of machine. A run that was resumed has no time."""
    minutes = defaultdict(list)
    for run in filter(itemgetter("minutes"), runs):
        threads = run["machine"].partition("threads: ")[2].partition(";")[0]
        kind = f"({threads})" + ", no bfloat16" * ("without native" in run["machine"])
        minutes[kind if threads else "on a GPU"].append(run["minutes"])
    return "; ".join(f"{mean(each):.0f} {kind}" for kind, each in minutes.items())


def accuracy_row(result: Result) -> Row:
    setup, runs = result["setup"], result["runs"]
    corpus, config, summary = CORPORA[setup["corpus"]], runs[0]["config"], runs[0]["summary"]
    seeds, folds = (len({run[key] for run in runs}) for key in ("seed", "fold"))
    nested = [scores["nested_entities"] for scores in scores_of(result)]
    return {
        "Corpus": f"{corpus.title}, {corpus.average}",
        "Model": describe_model(config),
        "Settings": describe_settings(setup["train"]),
        "Ablation": setup.get("ablation", "").replace("_", " "),
        "Encoder": config["base_model_id"].split("/")[-1],
        "Training texts": summary["training_records"],
        "Epochs": round(summary["settings"]["epochs"]),
        "Seeds × folds": f"{seeds} × {folds}",
        "F1": f1_cell(result),
        "Nested recall": f"{percent([each['recall'] for each in nested])}%" if nested[0]["gold"] else "",
        "Minutes (threads)": minutes_cell(runs),
        "Paper": PAPERS.get((config["model_type"], setup["corpus"]), ""),
    }


def accuracy_tables(results: dict[str, Result]) -> dict[str, str]:
    """A result goes to the table that its name starts with, or else to the one for its split."""
    rows: dict[str, list[Row]] = {name: [] for name in COLUMNS}
    for name, result in results.items():
        table = next(
            (each for each in COLUMNS if name.startswith(each)), "test" if result["setup"]["test"] else "modes"
        )
        row = accuracy_row(result)
        rows[table].append({column: row[column] for column in COLUMNS[table]})
    return {name: markdown(each) for name, each in rows.items()}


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
    results = {
        path.stem: json.loads(path.read_bytes()) for path in sorted(RESULTS.glob("*.json"), key=lambda path: path.stem)
    }
    tables = accuracy_tables(results)
    tables |= {
        "few": markdown(list(few_label_rows())),
        "audit": markdown(list(audit_rows())),
        "suggest": markdown(list(suggestion_rows())),
    }
    plot_suggestions(ROOT / "docs/images/suggest.png")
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
        is_picked = "-paper" not in name and not name.endswith("-mean")
        if result["setup"]["test"] and is_picked and not name.startswith("inside"):
            write_card(name, result)


if __name__ == "__main__":
    main()
