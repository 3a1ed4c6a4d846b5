"""To and from the `datasets` library, which is slow to import and so is imported only here, when it is needed."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hf_wordpair.modeling.records import Record

if TYPE_CHECKING:
    from datasets import Dataset


def is_saved_dataset(path: Path) -> bool:
    """Tell whether `save_to_disk` wrote this folder."""
    return (path / "dataset_dict.json").is_file() or (
        (path / "state.json").is_file() and (path / "dataset_info.json").is_file()
    )


def load_splits(name: str, config_name: str | None) -> dict[str, Dataset]:
    import datasets
    from datasets.exceptions import DatasetsError

    try:
        if is_saved_dataset(Path(name)):
            loaded = datasets.load_from_disk(name)
        else:
            loaded = datasets.load_dataset(name, config_name)
    except (DatasetsError, OSError, RuntimeError) as error:
        raise ValueError(f"cannot load the dataset {name}, as a local folder or from the Hub: {error}") from None
    if isinstance(loaded, datasets.Dataset):
        return {str(loaded.split or "train"): loaded}
    return {str(split): dataset for split, dataset in loaded.items()}


def load_parquet(path: Path) -> Dataset:
    from datasets import Dataset
    from pyarrow import ArrowInvalid, parquet

    try:
        return Dataset(parquet.read_table(path))
    except ArrowInvalid as error:
        raise ValueError(f"{path}: not a whole Parquet file ({error})") from None


def plain_rows(rows: Iterable[Any], features: Any = None) -> Iterator[Any]:
    """Yield rows as a JSON file would hold them: class numbers as names, and no None for an absent key."""
    features = features or getattr(rows, "features", None)
    for row in rows.with_format(None) if hasattr(rows, "with_format") else rows:
        yield _plain(row, features)


def _plain(value: Any, feature: Any) -> Any:
    if hasattr(value, "tolist"):  # NumPy's numbers and arrays
        value = value.tolist()
    if isinstance(value, Mapping):
        features = feature if isinstance(feature, dict) else {}
        return {key: _plain(item, features.get(key)) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        inner = feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)
        return [_plain(item, inner) for item in value]
    if hasattr(feature, "names") and type(value) is int and 0 <= value < len(feature.names):
        return feature.names[value]
    return value


def to_dataset(records: Sequence[Record]) -> Dataset:
    """Return the records' `id`, `document`, `text`, `entities` and `relations` as a `datasets.Dataset`.

    A column has one type, so ids become strings unless all are integers. What a record lacks is None.

    >>> to_dataset(read_records("export.json")).push_to_hub("OWNER/NAME", private=True)
    """
    from datasets import Dataset, Features, List, Value

    rows: Sequence[Any] = records
    integer, string = Value("int64"), Value("string")
    features: dict[str, Any] = {}
    columns: dict[str, list[Any]] = {}
    for key in ("id", "document"):
        values = [row.get(key) for row in rows]
        if present := [value for value in values if value is not None]:
            integers = all(type(value) is int and abs(value) < 2**63 for value in present)
            features[key] = integer if integers else string
            columns[key] = [value if integers or value is None else str(value) for value in values]
    features["text"], columns["text"] = string, [row["text"] for row in rows]
    for key, fields in (
        ("entities", {"start": integer, "end": integer, "label": string, "text": string}),
        ("relations", {"head": integer, "tail": integer, "label": string}),
    ):
        lists = [row.get(key) or [] for row in rows]
        if any("score" in item for items in lists for item in items):
            fields["score"] = Value("float64")
        features[key] = List(fields)
        columns[key] = [[{name: item.get(name) for name in fields} for item in items] for items in lists]
    return Dataset.from_dict(columns, features=Features(features))
