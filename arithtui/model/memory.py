"""Reusing memory, and running out of it on any device."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from arithtui.base.errors import ArithtuiError

# Only CUDA has an exception of its own. These are the words of Apple's GPU and of the CPU.
_PHRASES = ("out of memory", "DefaultCPUAllocator")


def keep_freed_memory() -> None:
    """Or each pass faults its logits' pages in anew.

    glibc hands freed memory back to the system once there is twice as much as in the largest
    block, of up to 32 MB, that was ever freed. So this frees such a block.
    """
    torch.empty(31 * 2**20, dtype=torch.uint8, device="cpu")


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, torch.OutOfMemoryError | MemoryError):
        return True
    return isinstance(error, RuntimeError) and any(phrase in str(error) for phrase in _PHRASES)


@contextmanager
def advice_if_out_of_memory(advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error):
            raise ArithtuiError(f"Out of memory. {advice}") from error
        raise
