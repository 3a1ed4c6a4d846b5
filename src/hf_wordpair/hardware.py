"""Processes and threads under `accelerate launch` and `torchrun`."""

import os

import torch


def has_accelerator() -> bool:
    return torch.accelerator.is_available()


def use_every_core() -> None:
    """Share the cores between this machine's processes. The launchers leave each with one thread."""
    launched = "LOCAL_WORLD_SIZE" in os.environ or "ACCELERATE_MIXED_PRECISION" in os.environ
    if launched and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        torch.set_num_threads(max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1))
