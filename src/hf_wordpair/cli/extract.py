"""`hf-wordpair extract`: run a model over files, folders or standard input, and write a record for each text."""

import argparse
import logging
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, TextIO

from hf_wordpair.checkpoints.contents import checkpoint_files
from hf_wordpair.formats import open_output
from hf_wordpair.formats.documents.inputs import STANDARD_INPUT, Inputs
from hf_wordpair.formats.documents.rows import InputOptions
from hf_wordpair.formats.flags import add_label_arguments, label_map_of
from hf_wordpair.formats.json_files import write_json_lines
from hf_wordpair.formats.labelled.units import OFFSET_UNITS
from hf_wordpair.formats.output import InputFiles, is_stream
from hf_wordpair.formats.writing import check_output_name
from hf_wordpair.jobs import processes
from hf_wordpair.jobs.chunks import CHUNK_ROWS, Chunk, Extract, Outcome, cut_chunks
from hf_wordpair.jobs.journal import Journal, open_journal
from hf_wordpair.jobs.progress import JobProgress
from hf_wordpair.modeling.records import Record

from .models import add_model_arguments, load_pipeline
from .reading import add_output_arguments, add_text_arguments

logger = logging.getLogger(__name__)

# What must not change within a job. The device, the batch size and the number of processes may.
_DECIDING_OPTIONS = ("threshold", "labels", "flat", "given_entities", "precision", "rename", "drop")


def main(argv: list[str]) -> int:
    args = _parse(argv)
    if args.precision == "float32":
        processes.round_alike_on_any_threads()
    if not processes.is_first_process():
        extract, settings = _load(args, identify=True)
        with processes.joined(settings):
            processes.serve(extract)
        return 0

    typed = STANDARD_INPUT in args.inputs and sys.stdin.isatty()  # a person expects an answer to each line
    options = InputOptions(
        args.format, args.lines or typed, args.text_column, args.given_entities, args.offset_unit, args.encoding
    )
    check_output_name(args.output, "records")
    inputs = Inputs(args.inputs, options, args.output)
    options.report.add_inputs(*checkpoint_files(args.model))
    chunks = cut_chunks(inputs, 1 if typed else CHUNK_ROWS)
    with ExitStack() as stack:
        journal, write, on_screen = _open_destination(args, options.report.inputs, stack)
        extract, settings = _load(args, identify=bool(journal) or processes.process_count() > 1)
        stack.enter_context(processes.joined(settings))
        visible = sys.stderr.isatty() and not on_screen and not typed
        progress = stack.enter_context(closing(JobProgress(inputs.size() if visible else None, visible)))
        if journal:
            chunks = journal.resume(settings, chunks, progress.advance, args.overwrite and not args.resume)
        resumed = progress.records
        for chunk, outcome in processes.share(extract, chunks):
            write(chunk, outcome)
            progress.advance(chunk, len(outcome.records), outcome.failures)
        # If everything failed, an empty file would only stand in the way of the corrected command.
        written = bool(progress.records or not progress.failures)
        if journal:
            journal.finish(keep=written)

    options.report.log()
    if journal and written:
        earlier = f", {resumed:,} of them from the job that was resumed" if resumed else ""
        logger.info("Wrote %s record(s) to %s%s", f"{progress.records:,}", args.output, earlier)
    if progress.failures:
        logger.error("error: %s row(s) or file(s) were skipped, as listed above", f"{progress.failures:,}")
    return 1 if progress.failures else 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="hf-wordpair extract", description="Find entities and relations in texts.")
    add_model_arguments(parser)
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    add_output_arguments(parser, "the JSON Lines file to write, or a .json file for one array")
    parser.add_argument(
        "--resume", action="store_true", help="continue a stopped job (the default), and never discard its records"
    )
    parser.add_argument("--view", action="store_true", help="show the records in colour, in place of JSON Lines")
    group = add_text_arguments(parser)
    add_label_arguments(group)
    group.add_argument("--offset_unit", choices=list(OFFSET_UNITS), help="what the offsets of given entities count")
    args = parser.parse_intermixed_args(argv)
    label_map_of(args)  # a mistake shows before the model loads
    if args.output == Path("-"):
        args.output = None
    if args.view and args.output:
        parser.error("--view is for the terminal; leave out --output, or draw the file later with `hf-wordpair show`")
    if args.resume and not args.output:
        parser.error("--resume needs the --output of the job")
    return args


def _load(args: argparse.Namespace, identify: bool) -> tuple[Extract, dict[str, Any]]:
    """Return the pipeline and the settings that decide its records."""
    from hf_wordpair.checkpoints.fingerprint import fingerprint
    from hf_wordpair.checkpoints.hardware import use_every_core
    from hf_wordpair.jobs.relabelling import with_label_map

    use_every_core()
    args.device = processes.claim_device(args.device)
    extract = load_pipeline(args)
    model = [fingerprint(extract.model, extract.tokenizer), hasattr(extract, "graph")] if identify else None
    return with_label_map(extract, label_map_of(args)), {"model": model} | {
        f"--{name}": getattr(args, name) for name in _DECIDING_OPTIONS
    }


def _open_destination(
    args: argparse.Namespace, inputs: InputFiles, stack: ExitStack
) -> tuple[Journal | None, Callable[[Chunk, Outcome], None], bool]:
    """Return the journal if the output is a file, the function that writes a chunk, and whether that is on screen."""
    if not is_stream(args.output):
        journal = stack.enter_context(open_journal(args.output, args.overwrite, inputs))
        return journal, journal.write, False
    stream = stack.enter_context(open_output(args.output, inputs=inputs))

    def write(chunk: Chunk, outcome: Outcome) -> None:
        (_write_view if args.view else write_json_lines)(outcome.records, stream)
        stream.flush()

    return None, write, stream.isatty()


def _write_view(records: Iterable[Record], stream: TextIO) -> None:
    from rich.console import Console

    from hf_wordpair.views.terminal import print_record

    console = Console(file=stream)
    for record in records:
        print_record(record, console)
