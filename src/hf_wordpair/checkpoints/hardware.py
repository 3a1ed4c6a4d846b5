"""Getting the most out of the machine: its cores under a launcher, and its memory."""

import ctypes
import os
import platform

import torch


def has_accelerator() -> bool:
    return torch.accelerator.is_available()


def use_every_core() -> None:
    """Share the cores between this machine's processes. The launchers leave each with one thread."""
    launched = "LOCAL_WORLD_SIZE" in os.environ or "ACCELERATE_MIXED_PRECISION" in os.environ
    if launched and os.environ.get("OMP_NUM_THREADS") == "1":
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        torch.set_num_threads(max(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), 1))


def keep_freed_memory() -> None:
    """By default glibc hands each step's gradients back to the system, and the next step faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # mallopt's parameter numbers
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_threshold, 2**25)


def limit_kernel_cache() -> None:
    """oneDNN keeps code for 1,024 shapes, which costs memory and saves little time. It reads these at first use."""
    for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(capacity, "64")
