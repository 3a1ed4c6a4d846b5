"""A setting is honoured or refused, and whatever can be refused is refused before the first step."""

import copy
import json
from dataclasses import fields

import numpy as np
import pytest
from tiny import RECORDS, make_trainer, record
from transformers import TrainingArguments

import hf_wordpair
from hf_wordpair.cli import main
from hf_wordpair.formats import write_records
from hf_wordpair.training.recipes import parse_recipe


@pytest.fixture
def refusal(flags, tmp_path, monkeypatch, capsys):
    def run(more):
        monkeypatch.setattr(hf_wordpair.ExtractionTrainer, "training_step", lambda *_: pytest.fail("it trained"))
        assert main(["train", *flags, "--output_dir", str(tmp_path / "model"), *more.split()]) == 1
        assert not (tmp_path / "model/config.json").exists()
        return capsys.readouterr().err.rpartition("error: ")[2]

    return run


@pytest.mark.parametrize(
    "more",
    [
        "--threshold 50",
        "--threshold nan",
        "--dropout 2",
        "--span_loss_weight 3 --architecture mrc",
        "--report_to comet_ml",
        "--label_smoothing_factor 0.1",
        "--metric_for_best_model accuracy",
        "--metric_for_best_model relations_strict_f1 --architecture mrc",
        "--do_train false",
        "--do_predict true",
        "--do_eval true --eval_strategy no",
        "--dataloader_drop_last --per_device_train_batch_size 64",
        "--num_train_epochs 0",
        "--per_device_train_batch_size 0",
        "--train_sampling_strategy sequential",
        "--eval_accumulation_steps 2",
        "--hub_strategy all_checkpoints",
        '--descriptions {"Org":"company"}',
        "--num_heads 2",
        "--joined_share 2",
        "--folds 1",
        "--teacher other",
        "--drop_spliced false --architecture mrc",
        "--biaffine_size 64",
    ],
)
def test_a_setting_that_cannot_be_honoured_is_named(refusal, more):
    assert more.split()[0].removeprefix("--") in refusal(more)


def test_a_label_that_cannot_be_saved_is_refused(refusal, tmp_path):
    rows = [{"text": f"Oslo {n}", "entities": [{"start": 0, "end": 4, "label": "A\ud83d"}]} for n in range(9)]
    write_records(rows, tmp_path / "cut.jsonl")
    assert "lone surrogate" in refusal(f"--train_file {tmp_path}/cut.jsonl")


def test_test_data_that_cannot_be_scored_is_refused(refusal, tmp_path, monkeypatch):
    monkeypatch.setattr("hf_wordpair.training.checks.MAX_TEXT_CHARACTERS", 100)
    write_records([record("It rained. " * 10)], tmp_path / "long.jsonl")
    assert "Text 1 of the test data" in refusal(f"--test_file {tmp_path}/long.jsonl")


def test_every_setting_of_a_config_is_a_flag():
    flags = "--train_file a --output_dir b --one_pass false --table single --max_span_pieces 3"
    recipe = parse_recipe(flags.split())
    assert {"one_pass": False, "table": "single", "max_span_pieces": 3}.items() <= recipe.model.given().items()
    for config in (hf_wordpair.WordPairConfig, hf_wordpair.MRCI2DPConfig):
        assert {each.name for each in fields(config) if "help" in each.metadata} <= vars(recipe.model).keys()


def test_build_warns_of_a_setting_without_effect_and_only_then(encoder, recwarn):
    hf_wordpair.build(encoder, RECORDS, table="single", num_heads=2, descriptions={"Org": "company"})
    assert not [each for each in recwarn if "no effect" in str(each.message)]
    with pytest.warns(UserWarning, match="num_heads has no effect"):
        hf_wordpair.build(encoder, RECORDS, num_heads=2)


def test_the_loss_can_choose_the_best_weights(encoder, tmp_path):
    arguments = {"max_steps": 30, "eval_steps": 10, "save_strategy": "steps", "metric_for_best_model": "loss"}
    trainer = make_trainer(encoder, tmp_path, arguments=arguments)
    trainer.train()
    losses = [entry["eval_loss"] for entry in trainer.state.log_history if "eval_loss" in entry]
    assert trainer.evaluate()["eval_loss"] == pytest.approx(min(losses)) and min(losses) < losses[0]


@pytest.mark.parametrize(("metric", "mode"), [("f1", "max"), ("loss", "min")])
@pytest.mark.parametrize("scheduler", ["reduce_lr_on_plateau", "greedy"])
def test_a_plateau_scheduler_follows_the_metrics_direction(encoder, tmp_path, scheduler, metric, mode):
    arguments = {"max_steps": 2, "eval_steps": 1, "lr_scheduler_type": scheduler, "metric_for_best_model": metric}
    trainer = make_trainer(encoder, tmp_path, arguments=arguments)
    trainer.train()
    assert trainer.lr_scheduler.mode == mode


def test_the_loader_and_the_evaluation_get_their_settings(encoder, tmp_path):
    loading = {"num_workers": 1, "persistent_workers": True, "prefetch_factor": 3}
    arguments = {f"dataloader_{name}": value for name, value in loading.items()} | {"per_device_eval_batch_size": 3}
    trainer, sizes = make_trainer(encoder, tmp_path, arguments=arguments), []
    loader = trainer.get_train_dataloader()
    assert {name: getattr(loader.base_dataloader, name) for name in loading} == loading
    trainer.model.head.register_forward_hook(lambda _, __, logits: sizes.append(len(logits)))
    trainer.evaluate()
    assert max(sizes) == 3


def test_compute_metrics_gets_records_and_can_choose_the_best_weights(encoder, tmp_path):
    def count(evaluation):
        assert [each["text"] for each in evaluation.predictions] == [each["text"] for each in evaluation.label_ids]
        return {"texts": len(evaluation.predictions)}

    model, tokenizer = hf_wordpair.build(encoder, RECORDS)
    args = hf_wordpair.ExtractionArguments(str(tmp_path), max_steps=2, eval_steps=1, metric_for_best_model="texts")
    data = {"train_dataset": RECORDS, "eval_dataset": RECORDS[:5]}
    trainer = hf_wordpair.ExtractionTrainer(model, args, processing_class=tokenizer, compute_metrics=count, **data)
    trainer.train()
    assert trainer.state.best_metric == 5


def test_adapters_are_refused_before_training(encoder):
    model, tokenizer = hf_wordpair.build(encoder, RECORDS)
    model.encoder.peft_config = {"default": object()}  # as PEFT marks what it has wrapped
    with pytest.raises(ValueError, match="PEFT"):
        hf_wordpair.ExtractionTrainer(model, processing_class=tokenizer, train_dataset=RECORDS)


@pytest.mark.parametrize("kind", [hf_wordpair.ExtractionArguments, TrainingArguments])
def test_the_callers_arguments_stay_as_they_were(encoder, tmp_path, kind):
    args = kind(
        str(tmp_path), max_steps=2, eval_strategy="steps", lr_scheduler_type="reduce_lr_on_plateau", use_cpu=True
    )
    before = copy.deepcopy(args.to_dict())
    model, tokenizer = hf_wordpair.build(encoder, RECORDS)
    hf_wordpair.ExtractionTrainer(model, args, processing_class=tokenizer, train_dataset=RECORDS).train()
    assert args.to_dict() == before


def test_numpy_numbers_are_saved_as_numbers(encoder, tmp_path):
    arguments = {"max_steps": np.int64(2), "learning_rate": np.float32(0.5), "seed": np.int64(1)}
    settings = {"threshold": np.float32(0.25), "table_size": np.int64(8), "window_words": np.int32(32)}
    trainer = make_trainer(encoder, tmp_path, arguments=arguments, **settings)
    trainer.train()
    trainer.save_model()
    assert json.loads((tmp_path / "training.json").read_text())["settings"]["learning_rate"] == 0.5
    assert hf_wordpair.load(tmp_path).model.config.threshold == 0.25
