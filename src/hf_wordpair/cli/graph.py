"""`hf-wordpair graph`: merge records into a knowledge graph."""

import argparse
import logging
from pathlib import Path

from hf_wordpair.formats import Report
from hf_wordpair.formats.flags import SOURCE_HELP, add_reading_arguments
from hf_wordpair.graph import FILES, build_graph, write_graph

from .reading import read_input
from .score import add_symmetric_argument, check_symmetric

logger = logging.getLogger(__name__)


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair graph", description="Merge records into a knowledge graph, as CSV tables and GraphML."
    )
    parser.add_argument("records", nargs="+", metavar="RECORDS", help=f"predictions or labelled data: {SOURCE_HELP}")
    parser.add_argument("--output", type=Path, required=True, help=f"the folder for {', '.join(FILES)}")
    parser.add_argument("--overwrite", action="store_true", help="replace those files if they exist")
    add_symmetric_argument(parser)
    add_reading_arguments(parser)
    args = parser.parse_args(argv)

    report = Report()
    records = read_input(args.records, args, report)
    report.log()
    check_symmetric(args.symmetric_relations, records)
    graph = build_graph(records, args.symmetric_relations)
    write_graph(graph, args.output, args.overwrite, report.inputs)
    logger.info("Wrote %d entities and %d triples to %s", len(graph), graph.number_of_edges(), args.output)
