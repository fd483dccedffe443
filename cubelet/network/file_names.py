"""The names by which a server offers files. One that passes stays inside a folder, on every system."""

import re

_MAX_PARTS, _MAX_PART_BYTES, _MAX_LENGTH = 32, 200, 1024
# Windows takes these for devices, drives, streams or wildcards, and drops dots and spaces at the end.
_UNSAFE = re.compile(
    r'^(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[\d¹²³]) *(\.|$)|[\\:*?"<>|]|[. ]$', re.IGNORECASE
)


def is_safe_name(name: str) -> bool:
    parts = name.split("/")
    return (
        len(name) <= _MAX_LENGTH
        and len(parts) <= _MAX_PARTS
        and name.isprintable()
        and all(0 < len(part.encode()) <= _MAX_PART_BYTES and not _UNSAFE.search(part) for part in parts)
    )
