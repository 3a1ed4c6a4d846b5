"""`hf-wordpair show`: draw records as an HTML page, or in the terminal."""

import argparse
import sys

from rich.console import Console

from hf_wordpair.formats import Report, open_output
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.formats.output import check_name
from hf_wordpair.views import show
from hf_wordpair.views.terminal import print_record

from .reading import add_output_arguments, read_input, read_predictions
from .score import add_symmetric_argument, check_symmetric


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

    check_name(args.output, "an HTML page", (".html", ".htm"))
    report = Report()
    in_terminal = args.output is None and sys.stdout.isatty()
    if args.gold is None:
        records, gold = read_input(args.records, args, report), None
    elif in_terminal:
        raise ValueError("--gold is drawn on a page only; add --output errors.html")
    else:
        records = read_predictions(args.records, args, report)
        gold = read_input([args.gold], args, report, "gold")
    report.log()
    check_symmetric(args.symmetric_relations, records + (gold or []))
    if in_terminal:
        console = Console()
        for record in records:
            print_record(record, console)
    else:
        with open_output(args.output, args.overwrite, report.inputs) as output:
            output.write(show(records, gold, args.symmetric_relations).html)
