"""All reading and writing: labelled data as other tools have it, texts to extract from, and outputs."""

from .arrow import to_dataset
from .labelled.registry import FORMATS, WRITABLE_FORMATS
from .output import open_output
from .reading import read_records, read_splits
from .report import Report
from .writing import write_records

__all__ = [
    "FORMATS",
    "WRITABLE_FORMATS",
    "Report",
    "open_output",
    "read_records",
    "read_splits",
    "to_dataset",
    "write_records",
]
