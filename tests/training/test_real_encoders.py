from pathlib import Path

import pytest
from transformers import set_seed

import hf_wordpair
from hf_wordpair.metrics import score

pytestmark = pytest.mark.slow

CORPUS = Path(__file__).parents[2] / "examples" / "corpus" / "train.jsonl"


def fit(encoder, count, folder, architecture=None, **arguments):
    """Train on the corpus's shortest labelled sentences, and return entity and relation F1 on them after a reload."""
    records = sorted((r for r in hf_wordpair.read_records(CORPUS) if r["entities"]), key=lambda r: len(r["text"]))[
        :count
    ]
    args = hf_wordpair.ExtractionArguments(str(folder), save_strategy="no", eval_strategy="no", **arguments)
    set_seed(args.seed)
    model, tokenizer = hf_wordpair.build(encoder, records, architecture)
    trainer = hf_wordpair.ExtractionTrainer(model, args, processing_class=tokenizer, train_dataset=records)
    trainer.train()
    trainer.save_model()
    scores = score(records, hf_wordpair.load(folder)(records))
    return [scores[part]["micro"]["f1"] for part in ("entities", "relations_strict")]


@pytest.mark.parametrize(
    "encoder",
    [
        "google-bert/bert-base-cased",
        "FacebookAI/roberta-base",
        "albert/albert-base-v2",
        "FacebookAI/xlm-roberta-base",
        "distilbert/distilbert-base-uncased",
        "sentence-transformers/all-mpnet-base-v2",
    ],
)
def test_each_family_of_encoders_fits_a_small_set(encoder, tmp_path):
    assert min(fit(encoder, 8, tmp_path, max_steps=70)) >= 0.95


@pytest.mark.parametrize("seed", range(3))
def test_default_settings_fit_32_short_sentences(seed, tmp_path):
    assert min(fit("sentence-transformers/all-MiniLM-L6-v2", 32, tmp_path, seed=seed)) >= 0.95


def test_mrc_fits_them_too(tmp_path):
    assert fit("sentence-transformers/all-MiniLM-L6-v2", 32, tmp_path, "mrc")[0] >= 0.95
