"""What both configs share: the encoder, the labels, and what the training data showed about them."""

from dataclasses import Field, field, fields
from numbers import Real
from typing import Any, Literal, get_args, get_origin

from transformers import AutoConfig, PretrainedConfig

FORMAT_VERSION = 4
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


def setting(default: Any, help: str, *, fixed: bool = False, share: bool = False, retired: str | None = None) -> Any:
    """A field that users set: it is also a flag of `hf-wordpair train`, and a row of the model card.

    Trained weights fit only their own value of a `fixed` one. A `share` lies between 0 and 1.
    A `retired` choice is no longer offered, but checkpoints have it.
    """
    return _field(default, help=help, fixed=fixed, share=share, retired=retired)


def _fitted(default: Any) -> Any:
    """A field that training fits to the data."""
    return _field(default, fitted=True)


def _field(default: Any, **metadata: Any) -> Any:
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


class ExtractionConfig(PretrainedConfig):
    """The base of both configs. A field that users set carries its own description.

    Args:
        encoder_config: the config of any `AutoModel` encoder, kept as a plain dictionary.
        base_model_id: the encoder's name on the Hub, for the model card. None if it came from a folder.
        vocabulary_digest: tells the model's own tokenizer from another. Formats 1 to 3 have none.
        entity_labels, relation_labels: the labels. This order is the order of the model's outputs.
        inherited_entity_labels, inherited_relation_labels: those that the model has from its parent alone.
        label_map: the labels of the raw data that were renamed, or dropped (None), before training.
        relation_arguments: for a relation label, the `[head label, tail label]` pairs that it may join.
            A label that is not listed may join any.
        overlap: whether two entities may share words: `"none"`, `"nested"`, or `"any"`, which lets them cross.
        multi_label: whether one span may have several labels.
        entity_threshold, relation_threshold: the scores to exceed, unless `threshold` is set.
        entity_calibration: a slope and an offset. An entity's score is the sigmoid of slope × logit + offset.
        relation_calibration: the same for relations, and a power: the score is multiplied by its two ends' scores,
            raised to it. The defaults change nothing, which is how format 1 is read.
    """

    encoder_config: Any = None
    base_model_id: str | None = None
    vocabulary_digest: str | None = None
    entity_labels: list[str] = field(default_factory=list)
    relation_labels: list[str] = field(default_factory=list)
    inherited_entity_labels: list[str] = _fitted([])
    inherited_relation_labels: list[str] = _fitted([])
    label_map: dict[str, str | None] = field(default_factory=dict)
    symmetric_relations: list[str] = setting([], "Relation labels whose direction means nothing; each is given once.")
    relation_arguments: dict[str, list[list[str]]] = field(default_factory=dict)
    overlap: Literal["none", "nested", "any"] = "any"
    multi_label: bool = True
    threshold: float | None = setting(
        None, "The score that every answer must exceed; by default, fitted on validation data.", share=True
    )
    entity_threshold: float = _fitted(0.5)
    relation_threshold: float = _fitted(0.5)
    entity_calibration: list[float] = _fitted([1.0, 0.0])
    relation_calibration: list[float] = _fitted([1.0, 0.0, 0.0])
    dropout: float = setting(0.1, "Dropout in the head (wordpair 0.1, mrc 0.3).", share=True)
    format_version: int = FORMAT_VERSION

    def __post_init__(self, **kwargs: Any) -> None:
        if self.format_version > FORMAT_VERSION:
            raise ValueError(
                f"This checkpoint has format version {self.format_version}, and this hf-wordpair reads up to "
                f"{FORMAT_VERSION}. Upgrade hf-wordpair, or load the checkpoint with trust_remote_code=True "
                "in a program that does not import hf_wordpair."
            )
        self.format_version = FORMAT_VERSION  # what it is saved as
        for each in self.own_fields():
            setattr(self, each.name, _checked(each, getattr(self, each.name)))
        if (count := len(self.entity_labels) + len(self.relation_labels)) > MAX_LABELS:
            raise ValueError(f"There are {count} labels, over the limit of {MAX_LABELS}. Merge or drop the rare ones.")
        if unknown := sorted(set(self.symmetric_relations) - set(self.relation_labels)):
            raise ValueError(f"The symmetric relations {unknown} are not among the relations {self.relation_labels}.")
        if self.encoder_config is not None:
            encoder = self.encoder_config if isinstance(self.encoder_config, dict) else self.encoder_config.to_dict()
            self.encoder_config = {
                name: value
                for name, value in encoder.items()
                if name not in _UNSAVED_ENCODER_FIELDS and "_implementation" not in name
            }
        pipelines = {TASK: {"impl": "pipeline_extraction.ExtractionPipeline", "pt": ["AutoModel"], "type": "text"}}
        super().__post_init__(**{**kwargs, "custom_pipelines": pipelines})

    def thresholds(self) -> tuple[float, float]:
        """For entities and for relations."""
        fitted = self.entity_threshold, self.relation_threshold
        return fitted if self.threshold is None else (self.threshold, self.threshold)

    @classmethod
    def own_fields(cls) -> list[Field[Any]]:
        """Return the fields that transformers does not define."""
        stock = {each.name for each in fields(PretrainedConfig)}
        return [each for each in fields(cls) if each.name not in stock]

    def unused_settings(self) -> dict[str, str]:
        """Return the settings that the others leave without effect, each with what would give it one."""
        return {}

    def build_encoder_config(self) -> PretrainedConfig:
        return AutoConfig.for_model(**self.encoder_config)


def _checked(definition: Field[Any], value: Any) -> Any:
    if hasattr(value, "tolist"):  # JSON cannot save NumPy's numbers
        value = value.tolist()
    if value is not None and value == definition.metadata.get("retired"):
        return value
    if get_origin(definition.type) is Literal and value not in (choices := get_args(definition.type)):
        raise ValueError(f"{definition.name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
    if definition.metadata.get("share") and value is not None and not is_share(value):
        raise ValueError(f"{definition.name} must be a number from 0 to 1, not {value!r}.")
    return value


def is_share(value: object) -> bool:
    return isinstance(value, Real) and 0 <= float(value) <= 1
