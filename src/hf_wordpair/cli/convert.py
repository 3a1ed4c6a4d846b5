"""`hf-wordpair convert`: write labelled data in another format."""

import argparse
import logging

from hf_wordpair.formats import WRITABLE_FORMATS, write_records

from .reading import SOURCE_HELP, add_output_arguments, add_reading_arguments, read_input

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="hf-wordpair convert", description="Write labelled data in another format.")
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=SOURCE_HELP)
    parser.add_argument(
        "--to", choices=WRITABLE_FORMATS, default="records", help="the format to write (default: records)"
    )
    add_output_arguments(parser, "the file to write, or the folder for brat")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    records = read_input(args.inputs, args)
    write_records(records, args.output, args.to, args.overwrite)
    if args.output:
        logger.info("Wrote %s record(s) to %s", f"{len(records):,}", args.output)
