"""Pictures of why a model answered as it did, as the papers draw them. They need the `plots` extra."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from torch import Tensor
from transformers import PreTrainedModel

from hf_wordpair.modeling.decoding import check_labels
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.precision import inference_copy

MAX_WORDS = 60
MAX_PANELS = 24
_INCHES_PER_WORD = 0.2
_MARGIN_INCHES = 1.6


def plot_table(extract: ExtractionPipeline, text: str, labels: Sequence[str] | None = None) -> Figure:
    """Draw a word-pair model's table for one sentence: a panel for each channel, or the paper's single table."""
    words, inputs = _read(extract, text, "wordpair")
    config = extract.model.config
    tables = inference_copy(extract.model, "float32")(**inputs).logits[0].sigmoid()
    if config.table == "single":
        names = [*words, *config.entity_labels, *config.relation_labels]
        return _panels([("words and markers", tables[0], names, names)])
    channels = [(label, "first word × last word") for label in config.entity_labels]
    channels += [
        (label, f"head × tail, {edge} words") for label in config.relation_labels for edge in ("first", "last")
    ]
    chosen = _chosen(labels, extract)
    panels = zip(channels, tables, strict=True)
    return _panels([(f"{label}\n{axes}", table, words, words) for (label, axes), table in panels if label in chosen])


def plot_spans(extract: ExtractionPipeline, text: str, labels: Sequence[str] | None = None) -> Figure:
    """Draw MRC-I2DP's masked span probabilities for each label, under its start and end probabilities."""
    words, inputs = _read(extract, text, "mrc_i2dp")
    output = inference_copy(extract.model, "float32")(**inputs)
    known = extract.model.config.entity_labels
    pointers = torch.stack([output.start_probabilities[0], output.end_probabilities[0]], dim=1)
    tables = torch.cat([pointers, output.logits[0].sigmoid()], dim=1)
    rows = ["(start)", "(end)", *words]
    return _panels([(label, tables[known.index(label)], rows, words) for label in _chosen(labels, extract)])


def plot_attention(extract: ExtractionPipeline, text: str, labels: Sequence[str] | None = None) -> Figure:
    """Draw how the tokens of each MRC-I2DP query attend to the words: the last layer, averaged over its heads."""
    words, inputs = _read(extract, text, "mrc_i2dp")
    if not isinstance(extract.model.encoder, PreTrainedModel):
        raise ValueError("An exported encoder does not show its attention. Load the original checkpoint.")
    encoder: Any = inference_copy(extract.model.encoder, "float32")
    encoder.set_attn_implementation("eager")  # the fast kernels do not return their weights
    output = encoder(input_ids=inputs["input_ids"], attention_mask=inputs["attention_mask"], output_attentions=True)
    attention = output.attentions[-1].mean(1)  # (row, token, token)
    known = extract.model.config.entity_labels
    tokenizer: Any = extract.tokenizer
    panels = []
    for label in _chosen(labels, extract):
        row, query = (inputs["query_index"] == known.index(label)).nonzero(as_tuple=True)
        in_word = inputs["word_index"][row[0], :, None] == torch.arange(len(words), device=row.device)
        weights = attention[row, query] @ in_word.float()
        tokens = [tokenizer.decode([piece]).strip() for piece in inputs["input_ids"][row, query].tolist()]
        panels.append((label, weights / weights.sum(-1, keepdim=True), tokens, words))
    return _panels(panels, top=max(float(panel[1].max()) for panel in panels))


def _read(extract: ExtractionPipeline, text: str, model_type: str) -> tuple[list[str], dict[str, Tensor]]:
    if extract.model.config.model_type != model_type:
        raise ValueError("plot_table draws word-pair models; plot_spans and plot_attention draw MRC-I2DP.")
    (windows,) = extract.tokenizer.split_windows([text])
    if len(windows) != 1 or len(windows[0][0]) > MAX_WORDS:
        raise ValueError(f"A picture shows one window: give one sentence of 1 to {MAX_WORDS} words.")
    offsets, pieces = windows[0]
    inputs = {name: values.to(extract.device) for name, values in extract.tokenizer.collate([pieces]).items()}
    return [text[start:end] for start, end in offsets], inputs


def _chosen(labels: Sequence[str] | None, extract: ExtractionPipeline) -> Sequence[str]:
    config = extract.model.config
    check_labels(config, labels or ())
    return labels or config.entity_labels + config.relation_labels


def _panels(panels: Sequence[tuple[str, Tensor, list[str], list[str]]], top: float = 1.0) -> Figure:
    """Draw (title, values, row names, column names) side by side, on one colour scale."""
    if len(panels) > MAX_PANELS:
        raise ValueError(f"That would be {len(panels)} panels, over the limit of {MAX_PANELS}. Choose some `labels`.")
    across = min(len(panels), 4)
    down = math.ceil(len(panels) / across)
    height, width = (max(len(panel[side]) for panel in panels) * _INCHES_PER_WORD + _MARGIN_INCHES for side in (2, 3))
    figure = Figure(figsize=(across * width + 1, down * height), layout="constrained")
    for number, (title, values, rows, columns) in enumerate(panels, start=1):
        axes: Axes = figure.add_subplot(down, across, number)
        image = axes.imshow(values.numpy(force=True), vmin=0, vmax=top, cmap="Blues")
        # A dollar sign in a user's text is not mathematics.
        axes.set_title(title, fontsize=10, parse_math=False)
        axes.set_yticks(range(len(rows)), rows, fontsize=9, parse_math=False)
        axes.set_xticks(range(len(columns)), columns, fontsize=9, rotation=90, parse_math=False)
    figure.colorbar(image, ax=figure.axes, shrink=0.6 / down)
    return figure
