"""`hf-wordpair convert`: write labelled data in another format."""

import argparse
import logging

from hf_wordpair.formats import WRITABLE_FORMATS, Report, write_records
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.formats.writing import check_output_name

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
    add_output_arguments(parser, "the file to write, or the folder for brat")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    check_output_name(args.output, args.to)
    report = Report()
    records = read_input(args.inputs, args, report)
    write_records(records, args.output, args.to, args.overwrite, report, args.project)
    report.log()
    if args.output:
        logger.info("Wrote %s record(s) to %s", f"{len(records):,}", args.output)
