"""Train entity and relation extractors that load with plain transformers.

The public names are imported on first use, so that commands which need no model never import torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .checkpoints.registration import register_with_auto_classes

if TYPE_CHECKING:
    from .checkpoints.loading import load as load
    from .formats import read_records as read_records
    from .formats import to_dataset as to_dataset
    from .jobs.columns import BatchExtractor as BatchExtractor
    from .jobs.columns import add_columns as add_columns
    from .modeling.configuration_mrc import MRCI2DPConfig as MRCI2DPConfig
    from .modeling.configuration_wordpair import WordPairConfig as WordPairConfig
    from .modeling.modeling_mrc import MRCI2DPForEntityExtraction as MRCI2DPForEntityExtraction
    from .modeling.modeling_wordpair import WordPairForJointExtraction as WordPairForJointExtraction
    from .modeling.pipeline_extraction import ExtractionPipeline as ExtractionPipeline
    from .tokenization.tokenization_mrc import MRCI2DPTokenizer as MRCI2DPTokenizer
    from .tokenization.tokenization_wordpair import WordPairTokenizer as WordPairTokenizer
    from .training.arguments import ExtractionArguments as ExtractionArguments
    from .training.building import build as build
    from .training.collators import MRCI2DPDataCollator as MRCI2DPDataCollator
    from .training.collators import WordPairDataCollator as WordPairDataCollator
    from .training.teaching import teach as teach
    from .training.trainer import ExtractionTrainer as ExtractionTrainer
    from .views import show as show

_HOMES = {
    "BatchExtractor": "jobs.columns",
    "ExtractionArguments": "training.arguments",
    "ExtractionPipeline": "modeling.pipeline_extraction",
    "ExtractionTrainer": "training.trainer",
    "MRCI2DPConfig": "modeling.configuration_mrc",
    "MRCI2DPDataCollator": "training.collators",
    "MRCI2DPForEntityExtraction": "modeling.modeling_mrc",
    "MRCI2DPTokenizer": "tokenization.tokenization_mrc",
    "WordPairConfig": "modeling.configuration_wordpair",
    "WordPairDataCollator": "training.collators",
    "WordPairForJointExtraction": "modeling.modeling_wordpair",
    "WordPairTokenizer": "tokenization.tokenization_wordpair",
    "add_columns": "jobs.columns",
    "build": "training.building",
    "load": "checkpoints.loading",
    "read_records": "formats",
    "show": "views",
    "teach": "training.teaching",
    "to_dataset": "formats",
}
__all__ = list(_HOMES)

register_with_auto_classes()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
