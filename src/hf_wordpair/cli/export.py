"""`hf-wordpair export`: copy a checkpoint, with an encoder that runs faster on a CPU."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import BadRow, InputOptions
from hf_wordpair.formats.flags import add_encoding_argument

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
    add_encoding_argument(parser)
    args = parser.parse_args(argv)

    options = InputOptions(encoding=args.encoding)
    texts, room = [], MAX_CHARACTERS
    for row in Inputs(args.texts, options):
        if isinstance(row, BadRow):
            raise ValueError(row.message)
        texts.append(row.fields["text"][:room])
        if (room := room - len(texts[-1])) <= 0:
            break

    options.report.log()

    if missing := [name for name in ("onnx", "onnxruntime", "onnxscript") if find_spec(name) is None]:
        raise ValueError(f"Exporting needs {', '.join(missing)}: install hf-wordpair with its `export` extra.")
    from hf_wordpair.checkpoints.loading import quiet_transformers
    from hf_wordpair.export.exporting import export

    quiet_transformers()
    print(export(args.model, args.output, texts, args.overwrite, options.report))
