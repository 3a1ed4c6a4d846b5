"""Model cards, the Inference Endpoint's handler, and uploads to the Hugging Face Hub."""

from .card import render_card
from .files import files_to_publish
from .hub import prepare_repository, push

__all__ = ["files_to_publish", "prepare_repository", "push", "render_card"]
