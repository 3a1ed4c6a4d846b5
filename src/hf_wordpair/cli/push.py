"""`hf-wordpair push`: upload a checkpoint to the Hugging Face Hub."""

import argparse
from pathlib import Path

from hf_wordpair.checkpoints.loading import quiet_transformers
from hf_wordpair.publishing import files_to_publish, prepare_repository, push


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="hf-wordpair push",
        description="Upload a checkpoint to the Hugging Face Hub, with the token from `hf auth login` or HF_TOKEN.",
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="the folder of a trained model")
    parser.add_argument("repo_id", metavar="REPO_ID", help="OWNER/NAME, or NAME for your own account")
    parser.add_argument("--public", action="store_true", help="let anyone download the model")
    parser.add_argument("--revision", metavar="BRANCH", help="upload to this branch, which is made if it is new")
    args = parser.parse_args(argv)

    quiet_transformers()
    files_to_publish(args.model)  # a wrong folder must not leave an empty repository behind
    print(push(args.model, prepare_repository(args.repo_id, private=not args.public), revision=args.revision))
