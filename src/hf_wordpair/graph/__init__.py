"""From records to things and facts: a graph, its files, and one flat table."""

from .aliases import read_aliases
from .building import build_graph
from .files import FILES, write_graph
from .tables import fact_table

__all__ = ["FILES", "build_graph", "fact_table", "read_aliases", "write_graph"]
