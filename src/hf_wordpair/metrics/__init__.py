"""Precision, recall and F1 of entities and relations, and where the errors are."""

from pathlib import Path

from .scoring import Scores, score
from .table import format_scores

EVALUATE_MODULE = str(Path(__file__).resolve().parent / "wordpair_f1")

__all__ = ["EVALUATE_MODULE", "Scores", "format_scores", "score"]
