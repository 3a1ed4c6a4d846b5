"""Put a model in a folder, whole or not at all, beside whatever else is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hf_wordpair.formats.folders import PRIVATE_NAMES
from hf_wordpair.formats.output import InputFiles, OutputFolder, check_replaceable

from .contents import CONFIG_NAME, EXPORT_NAME, SUMMARY_NAME, checkpoint_names, holds_checkpoint, read_summary
from .private import ignore_private


def check_room_for_model(output: OutputFolder, overwrite: bool, inputs: InputFiles = ()) -> None:
    """Refuse before the work what `replacing_model` would refuse after it."""
    with output:
        taken = [name for name in checkpoint_names() if (output.folder / name).exists()]
        for name in taken:
            check_replaceable(output.folder / name, True, inputs)
        if taken and not overwrite:
            listed = ", ".join(taken[:5]) + (" and more" if taken[5:] else "")
            raise FileExistsError(f"{output.folder} already holds {listed}. Name another folder, or pass --overwrite.")
        _left_by_the_earlier_model(output.folder)


@contextmanager
def replacing_model(output: OutputFolder, overwrite: bool, inputs: InputFiles = ()) -> Iterator[Path]:
    """Yield a place to write a model, then move it in with the config last, so that a model that opens is whole."""
    with output, output.replacing(overwrite, inputs, _left_by_the_earlier_model(output.folder), CONFIG_NAME) as staging:
        yield staging
        if any((staging / name).exists() for name in PRIVATE_NAMES):
            ignore_private(output.folder)


def _left_by_the_earlier_model(folder: Path) -> list[str]:
    has_export = (folder / EXPORT_NAME).exists()
    if has_export and not holds_checkpoint(folder):
        raise FileExistsError(
            f"{folder} already holds {EXPORT_NAME}, which belongs to no model of ours and would be taken for this "
            "one's. Move it, or name another folder."
        )
    private = [name for name in PRIVATE_NAMES if (folder / name).exists() and holds_checkpoint(folder)]
    return [EXPORT_NAME] * has_export + [SUMMARY_NAME] * bool(read_summary(folder)) + private
