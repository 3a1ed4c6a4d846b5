"""`hf-wordpair train`."""

from hf_wordpair.training.recipes import parse_recipe
from hf_wordpair.training.run import finish, make_trainer, start


def main(argv: list[str]) -> None:
    recipe = parse_recipe(argv)
    splits = start(recipe)
    finish(make_trainer(recipe, splits), recipe, splits)
