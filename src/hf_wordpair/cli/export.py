"""`hf-wordpair export`: copy a checkpoint, with an encoder that runs faster on a CPU."""

import argparse
from pathlib import Path

from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import BadRow, Reading

# About 600 sentences: enough to judge by, and done within a minute or so.
MAX_CHARACTERS = 80_000


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="hf-wordpair export", description="Export a model for ONNX Runtime.")
    parser.add_argument("model", metavar="MODEL", help="a checkpoint's folder, or its name on the Hub")
    parser.add_argument("--output", type=Path, required=True, help="the folder to write")
    parser.add_argument("--overwrite", action="store_true", help="replace the model in that folder")
    parser.add_argument(
        "--texts", nargs="+", default=[], metavar="INPUT", help="texts like those you will read, to check the export on"
    )
    args = parser.parse_args(argv)

    texts, room = [], MAX_CHARACTERS
    for row in Inputs(args.texts, Reading()):
        if isinstance(row, BadRow):
            raise ValueError(row.message)
        texts.append(row.fields["text"][:room])
        if (room := room - len(texts[-1])) <= 0:
            break

    from hf_wordpair.checkpoints.loading import quiet_transformers
    from hf_wordpair.checkpoints.onnx_encoder import require_extra

    require_extra("onnx", "onnxruntime", "onnxscript")
    from hf_wordpair.export.exporting import export

    quiet_transformers()
    print(export(args.model, args.output, texts, args.overwrite))
