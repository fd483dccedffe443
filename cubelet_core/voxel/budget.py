"""Keeps the work that a file asks for in proportion to its size."""

from cubelet_core import limits

_MODEST = 1 << 20  # up to this many voxels or nodes, files of any size are believed


def least_file_size(count: int) -> int:
    """The bytes that justify `count` voxels or nodes."""
    return -((_MODEST - count) // limits.COPIES_PER_BYTE.most)


def check_copies(count: int, limit: limits.Limit, file_size: int, subject: str) -> None:
    """Every format can use one part many times, so a few bytes can stand for any `count`."""
    limit.check(count, subject)
    if count > _MODEST:
        limits.COPIES_PER_BYTE.check((count - _MODEST) / file_size, subject)
