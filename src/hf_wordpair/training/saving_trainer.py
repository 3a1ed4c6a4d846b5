"""The side of the trainer that writes: checkpoints, the finished model, and uploads."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from transformers import Trainer

from hf_wordpair import publishing
from hf_wordpair.data.known_texts import KnownTexts
from hf_wordpair.formats.output import OutputFolder, writing_to
from hf_wordpair.modeling.records import Record
from hf_wordpair.tokenization.tokenization_extraction import ExtractionTokenizer

from .resuming import RunCheckpoints, RunIdentity, check_resumable, deciding_arguments
from .saving import check_disk_space, save_finished
from .sides import History


class SavingTrainer(Trainer):
    """Resumes only its own run, deletes only its own checkpoints, and saves and uploads only finished models."""

    model: Any
    hub_model_id: Any
    is_stage = False
    processing_class: ExtractionTokenizer

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.summary: dict[str, Any] = {"scores": {}}
        self.run_inputs: dict[str, str] = {}  # digests of what must not change on resuming, beside the arguments
        self._outputs: dict[Path, OutputFolder] = {}
        self.history = History(self.model)
        self.trained_texts = self.history.trained
        self.held_out: tuple[list[Record], list[Record]] = [], []  # gold, and the answers to it

    def listed_texts(self) -> KnownTexts | None:
        """Return what the model is known to have trained on, or None if nothing is."""
        return self.trained_texts if self.trained_texts.digests else None

    def assist(self, main: SavingTrainer) -> None:
        """Be a stage of another trainer's run, under its lock on the output folder."""
        self._outputs, self.is_stage = main._outputs, True

    @property
    def output(self) -> OutputFolder:
        return self._output_at(Path(str(self.args.output_dir)))

    @property
    def checkpoints(self) -> RunCheckpoints:
        return RunCheckpoints(self.output.folder)

    def _output_at(self, folder: Path) -> OutputFolder:
        return self._outputs.setdefault(folder.resolve(), OutputFolder(folder))

    def train(self, resume_from_checkpoint: Any = None, **kwargs: Any) -> Any:  # type: ignore[override]
        args = self.args
        with self.locked_output():
            if args.should_save:
                check_disk_space(self.output.folder, self.model)
            checkpoint = self._checkpoint_to_resume(resume_from_checkpoint)
            self._checkpoint_folder = self.checkpoints.choose_folder()
            self.accelerator.wait_for_everyone()
            # Given a limit, the stock trainer would also delete the user's folders named checkpoint-N.
            self._checkpoint_limit, args.save_total_limit = args.save_total_limit, None
            try:
                return super().train(checkpoint, **kwargs)
            finally:
                args.save_total_limit = self._checkpoint_limit

    def locked_output(self) -> AbstractContextManager[Any]:
        """Keep any other training out of the output folder."""
        return self.output if self.args.should_save else nullcontext()

    def run_identity(self) -> RunIdentity:
        return deciding_arguments(self.args) | self.run_inputs

    def _checkpoint_to_resume(self, asked: Any) -> str | None:
        asked = self.args.resume_from_checkpoint if asked is None else asked
        if not asked:
            return None
        checkpoint = self.checkpoints.latest(self.run_identity()) if asked is True else Path(asked)
        if checkpoint is None:
            raise ValueError(f"{self.output.folder} holds no checkpoint to resume from.")
        check_resumable(checkpoint, self.run_identity())
        return str(checkpoint)

    def _get_output_dir(self, trial: Any) -> str:
        return str(self._checkpoint_folder)

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        checkpoint, run = self._checkpoint_folder / f"checkpoint-{self.state.global_step}", self.run_identity()
        with writing_to(checkpoint):
            if self.args.should_save:
                self.checkpoints.claim(checkpoint, run)
            super()._save_checkpoint(*args, **kwargs)
        if self.args.should_save:
            self.checkpoints.rotate(run, self._checkpoint_limit, keep=[checkpoint, self.state.best_model_checkpoint])

    def save_model(self, output_dir: str | None = None, _internal_call: bool = False) -> None:
        """Save a finished checkpoint, with its card, in the place of any that the folder holds.

        The stock method adds a pickle that holds the Hub token.
        """
        folder = Path(output_dir or self.output.folder)
        if not _internal_call:
            self._save_finished(folder)
            if self.args.push_to_hub:
                self.upload(folder)
            return
        if self.args.should_save:
            self.model.save_pretrained(folder)
            self.processing_class.save_pretrained(folder)
        self.accelerator.wait_for_everyone()

    def _save_finished(self, folder: Path) -> None:
        if self.args.should_save:
            save_finished(self._output_at(folder), self)
        self.accelerator.wait_for_everyone()

    def push_to_hub(  # type: ignore[override]
        self,
        commit_message: str | None = None,
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
    ) -> str | Future[str | None] | None:
        """Save the finished checkpoint, upload it once, and return the commit's URL, or without `blocking` its future.

        `token`, `revision` and `private` replace `hub_token`, `hub_revision` and `hub_private_repo` for this call.

        >>> trainer.push_to_hub("Add the March batch", revision="experiment")
        """
        self._save_finished(self.output.folder)
        self.init_hf_repo(token, private)
        upload = partial(self.upload, self.output.folder, token, revision, commit_message)
        return upload() if blocking else ThreadPoolExecutor(1).submit(upload)

    def init_hf_repo(self, token: str | None = None, private: bool | None = None) -> None:
        """Find a missing token or a refused repository now, not after training."""
        if self.is_world_process_zero():
            name = self.args.hub_model_id or Path(str(self.args.output_dir)).absolute().name
            private = self.args.hub_private_repo is not False if private is None else private
            self.hub_model_id = publishing.prepare_repository(name, private, token or self.args.hub_token)

    def upload(
        self, folder: Path, token: str | None = None, revision: str | None = None, commit_message: str | None = None
    ) -> str | None:
        if not self.is_world_process_zero():
            return None
        token, revision = token or self.args.hub_token, revision or self.args.hub_revision
        return publishing.push(folder, str(self.hub_model_id), token, revision, commit_message)

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        """Only the finished model is uploaded."""
