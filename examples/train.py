"""Train a model with the arguments of `hf-wordpair train`. Copy this script to change any step.

accelerate launch examples/train.py examples/recipes/demo.yaml --output_dir runs/mine
"""

import sys

from hf_wordpair.cli import run
from hf_wordpair.training.recipes import parse_recipe
from hf_wordpair.training.run import finish, make_trainer, start


def main(argv: list[str]) -> None:
    recipe = parse_recipe(argv)
    splits = start(recipe)  # {"train": records, "validation": records, "test": records}, to filter or extend
    trainer = make_trainer(recipe, splits)  # a transformers.Trainer, to which callbacks can be added
    finish(trainer, recipe, splits)


if __name__ == "__main__":
    sys.exit(run(main, sys.argv[1:]))
