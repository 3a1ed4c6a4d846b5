"""Cross-validation: each text is answered by a model that has not trained on it."""

from functools import partial

from hf_wordpair.modeling.records import Record
from hf_wordpair.splits import Folds, cut_folds

from .arguments import without_evaluation
from .recipes import Recipe, build_model
from .sides import fair_folds
from .stages import Stages, set_up_process
from .trainer import ExtractionTrainer


def plan_folds(stages: Stages, count: int, answers_all_unseen: bool = False) -> Folds:
    trainer, records, seed = stages.trainer, stages.trainer.gold, stages.trainer.args.data_seed or 0
    trainer.infer_history(records)
    if answers_all_unseen:
        return cut_folds(records, count, seed, trainer.history.trained.__contains__)
    return fair_folds(records, trainer.history, count, seed)


def probe_out_of_fold(stages: Stages, folds: Folds) -> tuple[list[Record], list[Record]]:
    """Return the gold of all folds, and the answers to it as `calibrate` reads them."""

    def probe(train: list[Record], validation: list[Record]) -> list[Record]:
        return stages.train(train).probe(validation)[1]

    gold = [record for _, validation in folds for record in validation]
    if not stages.trainer.model.config.relation_labels:
        gold = [{**record, "relations": []} for record in gold]
    probed = []
    for number, fold in enumerate(folds, 1):
        probed += stages.once(f"Fold {number} of {len(folds)}", partial(probe, *fold))
    return gold, probed


def answer_out_of_fold(recipe: Recipe, records: list[Record]) -> tuple[list[Record], list[Record]]:
    """Return gold and calibrated answers for every text that the recipe's model has not seen, and keep no model."""
    set_up_process(recipe.training.seed)
    without_evaluation(recipe.training)
    model, tokenizer = build_model(recipe, records)
    trainer = ExtractionTrainer(model, recipe.training, processing_class=tokenizer, train_dataset=records)
    stages = Stages(trainer, recipe, records)
    with trainer.locked_output():
        folds = plan_folds(stages, recipe.data.folds or 0, answers_all_unseen=True)
        trainer.pool_folds(*probe_out_of_fold(stages, folds))
        stages.clear()
    return trainer.held_out
