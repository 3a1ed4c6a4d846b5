"""The `hf-wordpair` command. Each subcommand is a module with `main(argv)`, imported only when it is called."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

COMMANDS = {
    "train": "train a model on labelled data",
    "extract": "find entities and relations in texts",
    "evaluate": "score a model on labelled data",
    "score": "score predictions against labelled data",
    "compare": "tell whether one model is better than another",
    "check": "describe labelled data and what is wrong with it",
    "convert": "write labelled data in another format",
    "prelabel": "give texts first labels, from patterns or an LLM",
    "suggest": "choose the texts to label next",
    "audit": "find the labels that are probably wrong",
    "show": "draw records as an HTML page",
    "graph": "merge records into a knowledge graph",
    "serve": "answer HTTP requests with a model",
    "export": "copy a checkpoint with a faster encoder for CPUs",
    "push": "upload a checkpoint to the Hugging Face Hub",
}

Command = Callable[[list[str]], int | None]


def main(argv: Sequence[str] | None = None) -> int:
    argv = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="hf-wordpair", description="Entity and relation extraction.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    name = parser.parse_args(argv[:1]).command
    return run(import_module(f"{__name__}.{name}").main, argv[1:])


def run(command: Command, argv: list[str]) -> int:
    """Return the command's exit status, with reports on standard error and a user's mistake as a short message."""
    logger = logging.getLogger("hf_wordpair")
    handler = logging.StreamHandler()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may be in a script that the terminal lacks
    try:
        return command(argv) or 0
    except BrokenPipeError:
        # The reader has left, as `head` does; Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except (ValueError, OSError, ImportError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    finally:
        logger.removeHandler(handler)
