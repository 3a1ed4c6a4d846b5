"""`hf-wordpair show`: draw records as an HTML page, or in the terminal."""

import argparse
import sys

from rich.console import Console

from hf_wordpair.views import show
from hf_wordpair.views.terminal import print_record

from .reading import SOURCE_HELP, add_output_arguments, add_reading_arguments, open_output, read_input
from .score import add_symmetric_argument, check_symmetric, read_predictions


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair show",
        description="Draw records as one self-contained HTML page. A terminal gets coloured text instead.",
    )
    parser.add_argument("records", nargs="+", metavar="RECORDS", help=f"predictions or labelled data: {SOURCE_HELP}")
    parser.add_argument("--gold", help="labelled data to compare with; the reading flags then describe this")
    add_symmetric_argument(parser)
    add_output_arguments(parser, "the HTML file to write")
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    in_terminal = args.output is None and sys.stdout.isatty()
    if args.gold is None:
        records, gold = read_input(args.records, args), None
    elif in_terminal:
        raise ValueError("--gold is drawn on a page only; add --output errors.html")
    else:
        records = [record for source in args.records for record in read_predictions(source)]
        gold = read_input(args.gold, args)
    check_symmetric(args.symmetric_relations, records + (gold or []))
    if in_terminal:
        console = Console()
        for record in records:
            print_record(record, console)
    else:
        with open_output(args.output, args.overwrite) as output:
            output.write(show(records, gold, args.symmetric_relations).html)
