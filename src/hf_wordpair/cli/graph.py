"""`hf-wordpair graph`: merge records into a knowledge graph."""

import argparse
import logging
from pathlib import Path

from hf_wordpair.formats import Report
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.graph import build_graph, read_aliases, write_graph

from .reading import a_score, read_input
from .score import add_symmetric_argument, check_symmetric

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair graph", description="Merge records into a knowledge graph, as tables, GraphML and a page."
    )
    parser.add_argument("records", nargs="+", metavar="RECORDS", help=f"predictions or labelled data: {SOURCE_HELP}")
    parser.add_argument("--output", type=Path, required=True, help="the folder for the tables, GraphML and a page")
    parser.add_argument("--overwrite", action="store_true", help="replace its files if they exist")
    parser.add_argument("--aliases", metavar="TABLE", help="other names of things, in the columns `alias` and `name`")
    parser.add_argument("--threshold", type=a_score, default=0, help="keep only the answers that score higher")
    add_symmetric_argument(parser)
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    report = Report()
    records = read_input(args.records, args, report)
    aliases = read_aliases(args.aliases, args.encoding, report) if args.aliases else None
    report.log()
    check_symmetric(args.symmetric_relations, records)
    graph = build_graph(records, args.symmetric_relations, aliases, args.threshold)
    write_graph(graph, args.output, args.overwrite, report.inputs)
    logger.info("Wrote %d entities and %d triples to %s", len(graph), graph.number_of_edges(), args.output)
