import logging
import os
import subprocess
import sys

import pytest
import torch
from datasets import Dataset
from tiny import RECORDS, found, make_trainer, nearly, record, save_encoder
from transformers import TrainingArguments

import hf_wordpair
from hf_wordpair.training.examples import EpochSampler

ARCHITECTURES = ["wordpair", "mrc"]
NO_DROPOUT = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}


def learned(trainer, records):
    trainer.train()
    return list(map(found, trainer.predict(records)))


def test_hard_cases_are_learned_and_returned(encoder, tmp_path):
    records = [
        record("[Mara|Person] runs [Zentrix|Org].", (0, "founded", 1), (0, "works_for", 1)),
        record("[Halden|Org+Place] hired [Tomas|Person].", (2, "works_for", 0)),
        record("[Lena|Person] visited [Idris|Person].", (0, "knows", 1), (1, "knows", 0)),
        record("[青川公司|Org]位于[上海|Place]", (0, "based_in", 1)),
        record("[Quill|Org] grew. It is in [Lima|Place].", (0, "based_in", 1)),
    ]
    assert learned(make_trainer(encoder, tmp_path, records), records) == list(map(found, records))


@pytest.mark.parametrize("variant", [{}, {"one_pass": False, "span_terms": "mean"}], ids=["default", "paper"])
def test_mrc_learns_entities_nested_within_and_across_labels(encoder, tmp_path, variant, caplog):
    records = [
        record("The [[Oslo|Org] Trust|Org] grew."),
        record("[Halden [Works|Org]|Org] hired [Tomas|Person].", (2, "works_for", 0)),
        record("[[Lima|Place] Labs|Org] is in [Oslo|Place]."),
    ]
    settings = {"architecture": "mrc", "dropout": 0.0, **variant}
    trainer = make_trainer(encoder, tmp_path, records, arguments={"max_steps": 800}, **settings)
    assert learned(trainer, records) == [(found(each)[0], []) for each in records]
    assert "learns the entities only" in caplog.text


def test_the_table_with_markers_learns(encoder, tmp_path):
    arguments = {"learning_rate": 3e-3, "max_steps": 600}
    trainer = make_trainer(encoder, tmp_path, RECORDS[:8], arguments=arguments, table="single", depth=1, dropout=0.0)
    assert learned(trainer, RECORDS[:8]) == list(map(found, RECORDS[:8]))


@pytest.mark.parametrize(
    ("model_type", "settings"),
    [
        ("deberta-v2", {"relative_attention": True, "position_biased_input": False, "pos_att_type": ["p2c", "c2p"]}),
        (
            "modernbert",
            {
                "num_hidden_layers": 2,
                **dict.fromkeys(["bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"], 2),
            },
        ),
        ("roberta", {}),
        ("albert", {"embedding_size": 16}),
    ],
)
def test_other_encoders_fit_and_reload(model_type, settings, tmp_path):
    trainer = make_trainer(save_encoder(tmp_path / "encoder", model_type, **settings), tmp_path)
    assert learned(trainer, RECORDS) == list(map(found, RECORDS))
    trainer.save_model()
    texts = [each["text"] for each in RECORDS]
    assert hf_wordpair.load(tmp_path)(texts, precision="float32") == nearly(trainer.predict(RECORDS))


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_accumulation_and_checkpointing_give_the_steps_of_one_batch(architecture, tmp_path):
    encoder, weights = save_encoder(tmp_path / "encoder", **NO_DROPOUT), []
    for arguments in (
        {"per_device_train_batch_size": 4},
        {"per_device_train_batch_size": 1, "gradient_accumulation_steps": 4},
        {"per_device_train_batch_size": 4, "gradient_checkpointing": True},
    ):
        plain = {"max_steps": 3, "optim": "sgd", "max_grad_norm": 0, "learning_rate": 0.05, **arguments}
        trainer = make_trainer(encoder, tmp_path, arguments=plain, architecture=architecture, dropout=0.0)
        trainer.train()
        weights.append(trainer.model.state_dict())
    assert trainer.model.is_gradient_checkpointing
    torch.testing.assert_close(weights[1], weights[0], atol=1e-5, rtol=1e-4)
    torch.testing.assert_close(weights[2], weights[0], atol=1e-5, rtol=1e-4)


def test_the_head_has_its_own_learning_rate(encoder, tmp_path):
    trainer = make_trainer(
        encoder, tmp_path, arguments={"learning_rate": 0.0, "head_learning_rate": 0.01, "max_steps": 3}
    )
    before = {name: weight.clone() for name, weight in trainer.model.named_parameters()}
    trainer.train()
    moved = {name.split(".")[0] for name, weight in trainer.model.named_parameters() if not weight.equal(before[name])}
    assert moved == {"head"}


def test_a_loss_that_is_not_a_number_stops_the_run(encoder, tmp_path):
    trainer = make_trainer(encoder, tmp_path)
    trainer.model.head.entities.bias.data.fill_(float("nan"))
    with pytest.raises(ValueError, match="loss became nan at step 1"):
        trainer.train()


def test_a_run_that_learns_nothing_says_so_and_stops_early(encoder, tmp_path, caplog):
    arguments = {"learning_rate": 0.0, "head_learning_rate": 0.0, "eval_steps": 2, "early_stopping_patience": 2}
    trainer = make_trainer(encoder, tmp_path, arguments={**arguments, "save_strategy": "steps"})
    assert trainer.train().global_step == 6
    assert "ended with F1 0" in caplog.text


def test_the_best_weights_are_kept(encoder, tmp_path):
    # With the direction reversed, the best evaluation is an early one.
    arguments = {"max_steps": 150, "eval_steps": 50, "save_strategy": "steps", "greater_is_better": False}
    trainer = make_trainer(encoder, tmp_path, arguments=arguments, threshold=0.5)
    trainer.train()
    history = [entry["eval_f1"] for entry in trainer.state.log_history if "eval_f1" in entry]
    assert trainer.evaluate()["eval_f1"] == min(history) < history[-1]


def test_gold_out_of_reach_is_named_before_training_and_stays_in_the_score(encoder, tmp_path, caplog):
    too_long = {"id": "long", **record(f"[{' '.join(['Oslo'] * 150)}|Org]")}
    records = [*RECORDS[:2] * 6, too_long, record("[Zent|Org]rix")]  # among so many, one edge inside a word is a slip
    trainer = make_trainer(encoder, tmp_path, records)
    assert "entities out of this model's reach: 2" in caplog.text
    assert "in record 'long'" in caplog.text
    assert trainer.score(records)["entities"]["micro"]["gold"] == 26


def test_a_dataset_of_tags_trains_with_stock_arguments_and_holds_out_its_own_validation(encoder, tmp_path, caplog):
    caplog.set_level(logging.INFO, "hf_wordpair")
    data = Dataset.from_list([{"tokens": ["Oslo", str(n)], "ner_tags": ["B-Place", "O"]} for n in range(20)])
    model, tokenizer = hf_wordpair.build(encoder, data)
    args = TrainingArguments(str(tmp_path), max_steps=2, eval_strategy="epoch", save_strategy="no", use_cpu=True)
    trainer = hf_wordpair.ExtractionTrainer(model, args, processing_class=tokenizer, train_dataset=data)
    assert trainer.train().global_step == 2
    assert (len(trainer.validation), len(trainer.train_dataset)) == (2, 18)
    assert "2 texts are held out" in caplog.text


def test_each_epoch_shows_every_window_once_in_a_new_order():
    lengths, epochs = [1 + n % 40 for n in range(203)], iter([0, 0, 1])
    sampler = EpochSampler(lengths, 60, 8, seed=0, epoch=lambda: next(epochs), joined_share=0.3)
    first, again, second = list(sampler), list(sampler), list(sampler)
    assert first == again != second
    assert len(first) == len(second) == len(sampler)
    assert sorted(index for item in first for index in item) == list(range(203))
    assert all(sum(lengths[index] for index in item) <= 60 for item in first)


def test_the_schema_does_not_depend_on_the_hash_seed():
    code = f"from hf_wordpair.data.schema import learn_schema; print(learn_schema({RECORDS!r}))"
    runs = [
        subprocess.Popen(
            [sys.executable, "-c", code], env={**os.environ, "PYTHONHASHSEED": seed}, stdout=subprocess.PIPE
        )
        for seed in "12"
    ]
    first, second = (run.communicate()[0] for run in runs)
    assert first == second
    assert b"['Org', 'Person', 'Place']" in first
