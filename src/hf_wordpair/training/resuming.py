"""The checkpoints of an unfinished run: which are ours, and which run may resume from them."""

import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from hf_wordpair.checkpoints.contents import checkpoint_names, read_json_object
from hf_wordpair.formats import open_output

# What decides a run's weights, by the name that a message gives it.
RunIdentity = Mapping[str, Any]

_MARK = "hf-wordpair-run.json"
_STATE = "trainer_state.json"  # the last file that the trainer writes
_TRAINER_FILES = (_STATE, "optimizer.pt", "scheduler.pt", "scaler.pt", "rng_state*.pth")
_JIT_MARK = "checkpoint-is-incomplete.txt"  # with which `enable_jit_checkpoint` starts a folder
_ASIDE = "hf-wordpair-checkpoints"
# Arguments that start so say where a run goes, what it reports or how it uses the machine, and may change.
_FREE = (
    *("output_dir", "resume_", "save_", "enable_jit", "hub_", "push_", "do_", "early_stopping", "restore_callback"),
    *("log", "report_", "run_name", "project", "trackio", "disable_tqdm", "debug", "skip_memory", "include_num"),
    *("use_cpu", "local_rank", "ddp_", "bf16", "fp16", "tf32", "torch_", "accelerator_", "per_device_eval"),
    *(
        "gradient_checkpointing",
        "activation_checkpointing",
        "auto_find",
        "dataloader_num",
        "dataloader_p",
        "dataloader_m",
    ),
)


def deciding_arguments(args: TrainingArguments) -> dict[str, str]:
    names = [each.name for each in fields(args) if each.init and not each.name.startswith(_FREE)]
    return {f"--{name}": str(getattr(args, name)) for name in names} | {"number of processes": str(args.world_size)}


class RunCheckpoints:
    """The `checkpoint-N` folders of an output folder. Each of ours holds a mark with its name and its run's identity.

    The stock trainer takes every folder of such a name for its own, and so must never be left to delete any.
    """

    def __init__(self, output: Path) -> None:
        self.output = output

    def choose_folder(self) -> Path:
        """Return where new checkpoints go: in a subfolder, if the name of one could be taken."""
        is_clear = all(_is_ours(path) or _is_vacant(path) for path in self.output.glob("checkpoint-*"))
        return self.output if is_clear else self.output / _ASIDE

    def ours(self) -> list[Path]:
        """Return them in order of step."""
        found = [*self.output.glob("checkpoint-*"), *self.output.glob(f"{_ASIDE}/checkpoint-*")]
        return sorted(filter(_is_ours, found), key=lambda path: int(path.name.removeprefix("checkpoint-")))

    def whole(self) -> list[Path]:
        return list(filter(_is_whole, self.ours()))

    def latest(self, run: RunIdentity) -> Path | None:
        """Return the run's last whole checkpoint, or else another run's, for `check_resumable` to refuse."""
        return max(reversed(self.whole()), key=lambda path: not differences(path, run), default=None)

    def claim(self, checkpoint: Path, run: RunIdentity) -> None:
        if not (_is_ours(checkpoint) or _is_vacant(checkpoint)):
            raise FileExistsError(f"{checkpoint} has appeared, and is not ours. Repeat the command to resume.")
        (checkpoint / _STATE).unlink(missing_ok=True)
        with open_output(checkpoint / _MARK, overwrite=True) as mark:
            json.dump({"name": checkpoint.name, "run": run}, mark)

    def rotate(self, run: RunIdentity, limit: int | None, keep: Iterable[str | Path | None]) -> None:
        """Remove all but the run's last few checkpoints and those to `keep`."""
        if limit is None or limit <= 0:
            return
        kept = {Path(path).resolve() for path in keep if path}
        oldest_first = sorted(self.ours(), key=lambda path: (path.resolve() in kept, not differences(path, run)))
        self.remove(oldest_first[: -max(limit, len(kept))])

    def remove(self, checkpoints: Iterable[Path]) -> None:
        """Files that someone has added to a finished checkpoint stay."""
        for checkpoint in checkpoints:
            if not (checkpoint / _STATE).exists():
                shutil.rmtree(checkpoint)
                continue
            for pattern in (*_TRAINER_FILES[1:], *checkpoint_names(saved_by_transformers=True), _MARK, _STATE):
                for path in checkpoint.glob(pattern):
                    path.unlink()
            with suppress(OSError):
                checkpoint.rmdir()
        with suppress(OSError):
            (self.output / _ASIDE).rmdir()


def differences(checkpoint: Path, run: RunIdentity) -> list[str]:
    saved = _mark(checkpoint).get("run", {})
    return [name for name, value in run.items() if saved.get(name, value) != value]


def check_resumable(checkpoint: Path, run: RunIdentity) -> None:
    if not _mark(checkpoint) or not _is_whole(checkpoint):
        raise ValueError(
            f"{checkpoint} is not a whole checkpoint of a run of this release, so nothing can resume from it. "
            "To train on from a model's weights, pass it as --model_name_or_path."
        )
    if changed := differences(checkpoint, run):
        raise FileExistsError(
            f"{checkpoint} is of an unfinished run with other data or settings ({', '.join(changed)}). Repeat its "
            "command to resume it, name another folder, or start anew with --overwrite."
        )


def _mark(checkpoint: Path) -> dict[str, Any]:
    try:
        return read_json_object(checkpoint / _MARK)
    except OSError, ValueError:
        return {}


def _is_ours(checkpoint: Path) -> bool:
    """A copy under another name is its owner's."""
    return not checkpoint.is_symlink() and _mark(checkpoint).get("name") == checkpoint.name


def _is_vacant(path: Path) -> bool:
    return not path.exists() or (path.is_dir() and all(entry.name == _JIT_MARK for entry in path.iterdir()))


def _is_whole(checkpoint: Path) -> bool:
    try:
        return bool(read_json_object(checkpoint / _STATE))
    except OSError, ValueError:
        return False
