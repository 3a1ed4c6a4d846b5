"""Precision, recall and F1 of entities and relations, and where the errors are."""

from pathlib import Path

from .comparing import compare
from .formatting import format_scores
from .scoring import Scores, score

EVALUATE_MODULE = str(Path(__file__).resolve().parent / "wordpair_f1")

__all__ = ["EVALUATE_MODULE", "Scores", "compare", "format_scores", "score"]
