"""`hf-wordpair suggest`: the texts to label next."""

import argparse
import logging
from collections.abc import Iterator
from typing import Any

from tqdm import tqdm

from hf_wordpair.checkpoints.contents import checkpoint_files
from hf_wordpair.checkpoints.private import read_held_out, read_trained_texts
from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.data.passages import START_KEY
from hf_wordpair.formats import read_records, write_records
from hf_wordpair.formats.documents.inputs import Inputs, usable_rows
from hf_wordpair.formats.flags import SOURCE_HELP
from hf_wordpair.formats.output import check_replaceable, is_stream
from hf_wordpair.formats.writing import check_output_name
from hf_wordpair.labelling.tasks import TASK_CHARACTERS, passages_of
from hf_wordpair.modeling.records import Record, start_record

from .models import MODEL_HELP, add_device_argument, load_on_device
from .reading import add_output_arguments, add_text_arguments, at_least_one, text_options

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair suggest", description="Choose the texts that teach a model most."
    )
    parser.add_argument("model", metavar="MODEL", help=MODEL_HELP)
    parser.add_argument(
        "inputs", nargs="+", metavar="INPUT", help="the pool: a file, a folder, or - for standard input"
    )
    parser.add_argument("--count", type=at_least_one, default=50, help="how many to choose (default: 50)")
    parser.add_argument(
        "--labelled", action="append", default=[], help=f"texts to leave out beside the model's own: {SOURCE_HELP}"
    )
    parser.add_argument(
        "--task_characters",
        type=at_least_one,
        default=TASK_CHARACTERS,
        help="cut longer texts into passages (default: 600)",
    )
    add_device_argument(parser)
    add_output_arguments(parser, "the JSON Lines file to write")
    add_text_arguments(parser)
    args = parser.parse_intermixed_args(argv)

    check_output_name(args.output, "records")
    options = text_options(args)
    inputs, report = Inputs(args.inputs, options, args.output), options.report
    report.add_inputs(*checkpoint_files(args.model))
    labelled = KnownTexts(read_records(*args.labelled, keep_empty=True, report=report)) | read_held_out(args.model)
    if not is_stream(args.output):
        check_replaceable(args.output, args.overwrite, report.inputs)
    extract = load_on_device(args.model, args.device)
    if trained := read_trained_texts(args.model):
        labelled |= trained.labelled()
    elif not args.labelled:
        logger.warning("%s does not list its training texts. Name them with --labelled to leave them out.", args.model)

    from hf_wordpair.labelling.suggesting import suggest

    pool = tqdm(_passages(inputs, args.task_characters), unit="passage", leave=False, disable=None)
    chosen = suggest(extract, pool, args.count, labelled)
    report.log()
    if not chosen:
        raise ValueError("the pool has no text that is not labelled already")
    write_records(chosen, args.output, overwrite=args.overwrite, report=report)
    if len(chosen) < args.count:
        logger.warning("Only %d of the pool's texts are new and unlike each other.", len(chosen))


def _passages(inputs: Inputs, characters: int) -> Iterator[Record]:
    for row in usable_rows(inputs):
        for passage in passages_of(row.trace(start_record(row.fields)), characters):
            fields: Any = passage
            yield fields | row.page_at(fields.get(START_KEY, 0))
