"""`hf-wordpair prelabel`: first labels, from patterns or from an LLM."""

import argparse
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

from hf_wordpair.data.known_texts import digest
from hf_wordpair.formats.documents.inputs import Inputs
from hf_wordpair.formats.documents.rows import BadRow, Row
from hf_wordpair.formats.labelled.provenance import LABELLER_KEY
from hf_wordpair.formats.output import is_stream
from hf_wordpair.formats.writing import check_output_name, stream_records
from hf_wordpair.jobs.progress import JobProgress
from hf_wordpair.labelling.pattern_files import read_patterns
from hf_wordpair.labelling.patterns import Patterns
from hf_wordpair.modeling.records import Record, start_record

from .reading import add_output_arguments, add_text_arguments, at_least_one, text_options

logger = logging.getLogger(__name__)

Labelled = Iterator[tuple[Row | BadRow, Record | str]]


def main(argv: list[str]) -> int:
    args = _parse(argv)
    check_output_name(args.output, "records")
    options = text_options(args)
    inputs, report, paid = Inputs(args.inputs, options, args.output), options.report, None
    with ExitStack() as stack:
        if args.patterns:
            labeller = "patterns"
            labelled = _matched(inputs, read_patterns(args.patterns, args.ignore_case, args.encoding, report))
        else:
            from hf_wordpair.labelling import llm_job, llm_messages, llm_schema, llm_server

            schema = llm_schema.read_schema(args.schema, report)
            server = llm_server.ChatServer(
                args.llm, args.llm_model, llm_messages.json_schema_for(schema), args.max_tokens
            )
            labeller = server.model or "llm"
            paid = stack.enter_context(llm_job.paid_answers(_workplace(args), args.output or Path("these answers")))
            labelled = stack.enter_context(
                closing(llm_job.label_rows(inputs, server, schema, paid, args.requests, report))
            )
        visible = sys.stderr.isatty() and not (is_stream(args.output) and sys.stdout.isatty())
        progress = stack.enter_context(closing(JobProgress(inputs.size() if visible else None, visible)))
        stream_records(_records(labelled, labeller, progress), args.output, args.overwrite, report.inputs)
        if paid:
            paid.is_needed = bool(progress.failures)
    report.log()
    if progress.failures:
        logger.error("error: %s text(s) have no record, as listed above", f"{progress.failures:,}")
    return 1 if progress.failures else 0


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="hf-wordpair prelabel", description="Label texts before there is a model.")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="a file, a folder, or - for standard input")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "--patterns",
        action="append",
        metavar="FILE",
        help="names and regular expressions, or labelled data; may be repeated",
    )
    source.add_argument("--llm", metavar="URL", help="an OpenAI-compatible server; its key is in HF_WORDPAIR_LLM_KEY")
    parser.add_argument("--ignore_case", action="store_true", help="patterns match in upper and lower case alike")
    group = parser.add_argument_group("with --llm")
    group.add_argument("--schema", type=Path, metavar="FILE", help="the labels to ask for, as YAML or JSON")
    group.add_argument("--llm_model", metavar="NAME", help="which of the server's models (default: its only one)")
    group.add_argument("--requests", type=at_least_one, default=4, help="how many to make at a time (default: 4)")
    group.add_argument("--max_tokens", type=at_least_one, default=4096, help="of one answer (default: 4096)")
    add_output_arguments(parser, "the JSON Lines file to write")
    add_text_arguments(parser)
    args = parser.parse_intermixed_args(argv)
    if bool(args.llm) != bool(args.schema):
        parser.error("--llm and --schema go together")
    if args.llm and args.ignore_case:
        parser.error("--ignore_case is for --patterns")
    return args


def _workplace(args: argparse.Namespace) -> Path:
    if not is_stream(args.output):
        return Path(f"{args.output.resolve()}.partial")
    from huggingface_hub.constants import HF_HOME

    job = [args.llm, *(str(Path(name).resolve()) for name in (args.schema, *args.inputs))]
    return Path(HF_HOME, "hf-wordpair", f"prelabel-{digest(ascii(job))}.partial")


def _matched(rows: Iterable[Row | BadRow], patterns: Patterns) -> Labelled:
    for row in rows:
        if isinstance(row, BadRow):
            yield row, row.message
            continue
        try:
            yield row, start_record(row.fields) | {"entities": patterns(row.fields["text"])}
        except ValueError as error:
            yield row, f"{row.where}: {error}"


def _records(labelled: Labelled, labeller: str, progress: JobProgress) -> Iterator[Record]:
    for row, outcome in labelled:
        if isinstance(outcome, str) or isinstance(row, BadRow):
            progress.advance([row], 0, [str(outcome)])
        else:
            progress.advance([row], 1, [])
            yield row.trace({**outcome, LABELLER_KEY: labeller})  # type: ignore[misc]
    if progress.failures and not progress.records:  # an empty file would stand in the way of the corrected command
        raise ValueError("no text could be labelled, as listed above")
