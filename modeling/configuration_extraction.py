"""What both configs share: the encoder, the labels, and what the training data showed about them."""

from dataclasses import field
from typing import Any

from transformers import AutoConfig, PretrainedConfig

FORMAT_VERSION = 3
MAX_LABELS = 400
TASK = "entity-relation-extraction"

# These name code to fetch, or describe one machine's copy of the encoder.
_UNSAVED_ENCODER_FIELDS = (
    "auto_map",
    "custom_pipelines",
    "quantization_config",
    "_name_or_path",
    "dtype",
    "torch_dtype",
)


class ExtractionConfig(PretrainedConfig):
    """
    Args:
        encoder_config: the config of any `AutoModel` encoder, kept as a plain dictionary.
        base_model_id: the encoder's name on the Hub, for the model card. None if it came from a folder.
        entity_labels, relation_labels: the labels. This order is the order of the model's outputs.
        symmetric_relations: labels whose direction means nothing; each such relation is returned once.
        relation_arguments: for a relation label, the `[head label, tail label]` pairs that it may join.
            A label that is not listed may join any.
        overlap: whether two entities may share words: `"none"`, `"nested"`, or `"any"`, which lets them cross.
        multi_label: whether one span may have several labels.
        threshold: the score that every answer must exceed. If it is None, the next two apply.
        entity_threshold, relation_threshold: what training chose on the validation data.
        entity_calibration: a slope and an offset. An entity's score is the sigmoid of slope × logit + offset.
        relation_calibration: the same for relations, and a power: the score is multiplied by its two ends' scores,
            raised to it. The defaults change nothing, which is how format 1 is read.
    """

    encoder_config: Any = None
    base_model_id: str | None = None
    entity_labels: list[str] = field(default_factory=list)
    relation_labels: list[str] = field(default_factory=list)
    symmetric_relations: list[str] = field(default_factory=list)
    relation_arguments: dict[str, list[list[str]]] = field(default_factory=dict)
    overlap: str = "any"
    multi_label: bool = True
    threshold: float | None = None
    entity_threshold: float = 0.5
    relation_threshold: float = 0.5
    entity_calibration: list[float] = field(default_factory=lambda: [1.0, 0.0])
    relation_calibration: list[float] = field(default_factory=lambda: [1.0, 0.0, 0.0])
    dropout: float = 0.1
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this hf-wordpair reads up to "
                f"{FORMAT_VERSION}. Upgrade hf-wordpair, or load the checkpoint with trust_remote_code=True."
            )
        self.format_version = FORMAT_VERSION  # what it is saved as
        if (count := len(self.entity_labels) + len(self.relation_labels)) > MAX_LABELS:
            raise ValueError(f"There are {count} labels, over the limit of {MAX_LABELS}. Merge or drop the rare ones.")
        if unknown := sorted(set(self.symmetric_relations) - set(self.relation_labels)):
            raise ValueError(f"The symmetric relations {unknown} are not among the relations {self.relation_labels}.")
        if self.overlap not in ("none", "nested", "any"):
            raise ValueError(f"overlap must be 'none', 'nested' or 'any', not {self.overlap!r}.")
        if self.encoder_config is not None:
            fields = self.encoder_config if isinstance(self.encoder_config, dict) else self.encoder_config.to_dict()
            self.encoder_config = {
                name: value
                for name, value in fields.items()
                if name not in _UNSAVED_ENCODER_FIELDS and "_implementation" not in name
            }
        pipelines = {TASK: {"impl": "pipeline_extraction.ExtractionPipeline", "pt": ["AutoModel"], "type": "text"}}
        super().__post_init__(**{**kwargs, "custom_pipelines": pipelines})

    def build_encoder_config(self) -> PretrainedConfig:
        return AutoConfig.for_model(**self.encoder_config)
