"""Export a checkpoint, and measure how well the export agrees with it."""

import logging
import shutil
import time
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import onnx
import torch
from huggingface_hub import snapshot_download

from hf_wordpair.checkpoints.contents import EXPORT_NAME, checkpoint_files, checkpoint_names
from hf_wordpair.checkpoints.exported import SEAL_KEY, SEAL_SIZE, seal
from hf_wordpair.checkpoints.fingerprint import weights_digest
from hf_wordpair.checkpoints.loading import load_model
from hf_wordpair.checkpoints.onnx_encoder import OnnxEncoder, session_inputs
from hf_wordpair.checkpoints.private import read_trained_texts, write_private
from hf_wordpair.checkpoints.saving import check_room_for_model, replacing_model
from hf_wordpair.formats import Report
from hf_wordpair.formats.output import OutputFolder, check_name
from hf_wordpair.metrics import score
from hf_wordpair.modeling.int8 import MIN_SIMILARITY
from hf_wordpair.modeling.pipeline_extraction import ExtractionPipeline
from hf_wordpair.modeling.precision import inference_copy
from hf_wordpair.publishing.files import checkpoint_contents

from .quantizing import quantize
from .tracing import trace

logger = logging.getLogger(__name__)

MIN_AGREEMENT = 0.97
# With fewer answers than this, one borderline answer would decide the verdict.
MIN_ANSWERS = 100
_EXAMPLE_WINDOWS = 8


class Agreement(NamedTuple):
    """How an export compares with the original in float32."""

    format: str
    similarity: float  # the mean cosine between the two encoders' token states
    f1: float  # of its entities and relations, with the original's as gold
    answers: int
    speedup: float  # over the original at its default precision

    @property
    def is_good(self) -> bool:
        return self.similarity >= MIN_SIMILARITY and (self.answers < MIN_ANSWERS or self.f1 >= MIN_AGREEMENT)

    def __str__(self) -> str:
        answers = (
            f"F1 {100 * self.f1:.1f} against the original's {self.answers} answers" if self.answers else "no answers"
        )
        return f"{self.format}: similarity of states {self.similarity:.4f}, {answers}, {self.speedup:.2f} times as fast"


def export(
    checkpoint: str, output: Path, texts: Sequence[str] = (), overwrite: bool = False, report: Report | None = None
) -> Agreement:
    """Copy the checkpoint to `output` with an ONNX encoder: in int8 if that agrees on `texts`, or else in float32."""
    check_name(output, "a checkpoint's folder")
    report = report or Report()
    report.add_inputs(*checkpoint_files(checkpoint))
    check_room_for_model(OutputFolder(output), overwrite, report.inputs)
    sample = files(__package__).joinpath("sample.txt").read_text(encoding="utf-8").splitlines()
    model, tokenizer = load_model(checkpoint)
    original = ExtractionPipeline(model, tokenizer, device="cpu")
    compare = _comparison(original, list(texts or sample))

    example = _encoder_inputs(original, sample)
    graph = trace(model.encoder, *example)
    candidates = {"int8": lambda: quantize(graph, session_inputs(*example)), "float32": graph.SerializeToString}
    for name, make in candidates.items():
        encoder = OnnxEncoder(make(), model.get_input_embeddings())
        agreement = compare(name, encoder)
        if agreement.is_good:
            break
        logger.warning("Refused %s.", agreement)
    else:
        raise ValueError(f"No export of {checkpoint} agrees with it, so nothing was written.")
    if agreement.answers < MIN_ANSWERS:
        logger.warning("Too few answers to compare, so only the states were. Pass more of your own --texts.")

    source = (
        checkpoint if Path(checkpoint).is_dir() else snapshot_download(checkpoint, allow_patterns=checkpoint_names())
    )
    contents = checkpoint_contents(Path(source)) | {EXPORT_NAME: _sealed(encoder.graph, weights_digest(model.encoder))}
    with replacing_model(OutputFolder(output), overwrite, report.inputs) as folder:
        write_private(folder, read_trained_texts(checkpoint))
        for name, content in contents.items():
            if isinstance(content, Path):
                shutil.copyfile(content, folder / name)
            else:
                (folder / name).write_bytes(content)
    return agreement


def _sealed(graph: bytes, encoder_digest: str) -> bytes:
    """Tie the graph to its weights. Protocol buffers merge what is appended, so the seal becomes metadata."""
    graph += onnx.ModelProto(metadata_props=[{"key": SEAL_KEY, "value": "0" * SEAL_SIZE}]).SerializeToString()
    return graph[:-SEAL_SIZE] + seal(graph, encoder_digest)


@torch.no_grad()
def _encoder_inputs(extract: ExtractionPipeline, texts: Sequence[str]) -> tuple[torch.Tensor, torch.Tensor]:
    windows = [pieces for each in extract.tokenizer.split_windows(texts[:100]) for _, pieces in each]
    if not windows:
        raise ValueError("The texts to compare on hold no words.")
    inputs = extract.tokenizer.collate(windows[:_EXAMPLE_WINDOWS])
    return extract.model.get_input_embeddings()(inputs["input_ids"]), inputs["attention_mask"]


def _comparison(original: ExtractionPipeline, texts: list[str]) -> Callable[[str, OnnxEncoder], Agreement]:
    embeddings, mask = _encoder_inputs(original, texts)
    with torch.no_grad():
        states = original.model.encoder(inputs_embeds=embeddings, attention_mask=mask)[0]
    expected = original(texts, precision="float32")
    seconds = _timed(original, texts)[1]

    def compare(name: str, encoder: OnnxEncoder) -> Agreement:
        model: Any = inference_copy(original.model, "float32")
        model.encoder = encoder
        found, exported_seconds = _timed(ExtractionPipeline(model, original.tokenizer, device="cpu"), texts)
        scores = score(expected, found, model.config.symmetric_relations)
        gold, predicted, correct = (
            sum(scores[part]["micro"][count] for part in ("entities", "relations_strict"))
            for count in ("gold", "predicted", "correct")
        )
        similarity = torch.cosine_similarity(states, encoder(embeddings, mask)[0], dim=-1)[mask.bool()].mean()
        return Agreement(
            name, float(similarity), 2 * correct / max(gold + predicted, 1), gold, seconds / exported_seconds
        )

    return compare


def _timed(extract: ExtractionPipeline, texts: list[str]) -> tuple[Any, float]:
    extract("Warm up.")
    began = time.perf_counter()
    return extract(texts), time.perf_counter() - began
