"""`hf-wordpair convert`: write labelled data in another format."""

import argparse
import logging
from contextlib import ExitStack

from hf_wordpair.formats import WRITABLE_FORMATS, Report, open_output, write_records
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.formats.labelled.label_studio_writer import labelling_configuration
from hf_wordpair.formats.output import is_stream
from hf_wordpair.formats.writing import check_output_name
from hf_wordpair.labelling.tasks import LABELLING_TOOLS, TASK_CHARACTERS, as_tasks

from .reading import add_output_arguments, read_input

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="hf-wordpair convert", description="Write labelled data in another format.")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=SOURCE_HELP)
    parser.add_argument(
        "--to", choices=WRITABLE_FORMATS, default="records", help="the format to write (default: records)"
    )
    parser.add_argument(
        "--project", metavar="XML", help="a Label Studio project's labelling configuration, to take its names from"
    )
    parser.add_argument(
        "--task_characters",
        type=int,
        default=TASK_CHARACTERS,
        help="for a labelling tool, cut a model's longer records into tasks; 0 keeps them whole (default: 600)",
    )
    add_output_arguments(parser, "the file to write, or the folder for brat")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    check_output_name(args.output, args.to)
    report = Report()
    records = read_input(args.inputs, args, report)
    if args.to in LABELLING_TOOLS:
        records = list(as_tasks(records, max(args.task_characters, 0), report))
    with ExitStack() as stack:
        if args.to == "label_studio" and not args.project:
            _give_configuration(labelling_configuration(records), args, report, stack)
        write_records(records, args.output, args.to, args.overwrite, report, args.project)
    report.log()
    if args.output:
        logger.info("Wrote %s record(s) to %s", f"{len(records):,}", args.output)


def _give_configuration(configuration: str, args: argparse.Namespace, report: Report, stack: ExitStack) -> None:
    """Its file appears only once the tasks have been written."""
    if is_stream(args.output):
        logger.info("The project's labelling configuration:\n%s", configuration)
        return
    path = args.output.with_suffix(".labelling-config.xml")
    if not (path.is_file() and path.read_bytes() == configuration.encode()):
        stack.enter_context(open_output(path, args.overwrite, report.inputs)).write(configuration)
    logger.info("The project's labelling configuration goes to %s", path)
