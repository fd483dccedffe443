"""For the tests of what Windows does not have."""

import sys

import pytest

IS_WINDOWS = sys.platform == "win32"


def posix_only(reason):
    return pytest.mark.skipif(IS_WINDOWS, reason=reason)


def link(path, target):
    """Makes a symbolic link. On Windows the test ends here, as skipped."""
    if IS_WINDOWS:
        pytest.skip("Windows lets only privileged users make links, and Wine only pretends to")
    path.symlink_to(target)
