"""CSM, a text octree of bytes: statements `>path cube`, in epochs that `|` separates."""

import re
from collections.abc import Iterator

from cubelet_core import limits
from cubelet_core.errors import AssetError
from cubelet_core.voxel.formats.byte_tree import BRANCHES, ByteTree

_OCTANTS, _AXES = "abcdefgh", "xyz"
_TOKEN = re.compile(r"#[^\r\n]*|(-?[0-9]+|[<>^/][A-Za-z]*|\S|\Z)")
_BYTES = {str(byte): byte for byte in range(256)}

Path = tuple[int, ...]
Draft = int | list["Draft"]  # a finished node, or eight children that statements can still replace


def decode_csm(data: bytes) -> ByteTree:
    """A later statement wins where it overlaps an earlier one."""
    return _Parser(data.decode("utf-8-sig", "replace")).parse()


def encode_csm(tree: ByteTree) -> bytes:
    def statements(node: int, path: str) -> Iterator[str]:
        if tree.heights[node] == 1:
            yield f">{path} [{' '.join(map(str, tree.children[node]))}]\n"
        elif node >= BRANCHES:
            for octant, child in zip(_OCTANTS, tree.children[node], strict=True):
                if child:
                    yield from statements(child, path + octant)
        else:
            yield f">{path} {node}\n"

    return "".join(statements(tree.root, "")).encode()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._matches = (match for match in _TOKEN.finditer(text) if match.lastindex)
        self._match = next(self._matches)  # the last one is empty
        self._tree = ByteTree()
        self._previous: dict[Path, int] = {}

    def parse(self) -> ByteTree:
        while self._match[0]:
            self._previous = self._epoch() or self._previous
        if not self._previous:  # more likely a failed export than an empty model
            raise AssetError("the file has no statement; an empty model is '> 0'")
        top: list[Draft] = [0]
        for path, node in self._previous.items():
            self._assign(top, path, node)
        self._tree.root = self._finished(top[0])
        return self._tree

    def _epoch(self) -> dict[Path, int]:
        """What is assigned to each path, in the order of the last assignments."""
        assigned: dict[Path, int] = {}
        while self._match[0] not in ("|", ""):
            if not self._match[0].startswith(">"):
                raise self._unexpected("a statement such as '>a 1'")
            path = self._letters(_OCTANTS, "a path")
            start = self._match.start()
            self._advance()
            assigned.pop(path, None)
            assigned[path] = self._cube(1)
            self._check(limits.VOXEL_DEPTH, len(path) + self._tree.heights[assigned[path]], start)
        self._advance()
        return assigned

    def _cube(self, nesting: int) -> int:
        token = self._match[0]
        if (byte := _BYTES.get(token.lstrip("0") or token[:1])) is not None:
            self._advance()
            return byte
        self._check(limits.NESTING, nesting, self._match.start())
        if token == "[":
            return self._branch(nesting)
        if token.startswith("<"):
            if (node := self._previous.get(self._letters(_OCTANTS, "a path"))) is None:
                raise self._fault(f"the previous epoch assigns nothing to the path {token[1:40]!r}")
            self._advance()
            return node
        if token.startswith(("^", "/")):
            axes = 0
            for axis in self._letters(_AXES, "a list of axes"):
                axes ^= 1 << axis
            self._advance()
            turn = self._tree.swapped if token[0] == "^" else self._tree.mirrored
            return turn(self._cube(nesting + 1), axes)
        raise self._unexpected("a value from 0 to 255, '[', '<', '^' or '/'")

    def _branch(self, nesting: int) -> int:
        self._advance()
        children: list[int] = []
        while len(children) < 8:
            if self._match[0] == "]":
                raise self._fault(f"brackets must hold eight cubes, and these hold {len(children)}")
            children.append(self._cube(nesting + 1))
        if self._match[0] != "]":
            raise self._unexpected("']' after eight cubes")
        self._advance()
        return self._tree.branch(tuple(children))

    def _assign(self, siblings: list[Draft], path: Path, node: int) -> None:
        index = 0
        for octant in path:
            draft = siblings[index]
            if isinstance(draft, int):
                draft = siblings[index] = list(self._tree.children[draft])
            siblings, index = draft, octant
        siblings[index] = node

    def _finished(self, draft: Draft) -> int:
        return draft if isinstance(draft, int) else self._tree.branch(tuple(map(self._finished, draft)))

    def _letters(self, alphabet: str, what: str) -> tuple[int, ...]:
        """Where in `alphabet` each letter after the token's sign is."""
        indices = tuple(map(alphabet.find, self._match[0][1:].lower()))
        if -1 in indices:
            skip = 1 + indices.index(-1)
            allowed = f"{alphabet[0]} to {alphabet[-1]}"
            raise self._fault(f"{what} has the letters {allowed}, not {self._match[0][skip]!r}", skip)
        return indices

    def _advance(self) -> None:
        self._match = next(self._matches, self._match)

    def _unexpected(self, wanted: str) -> AssetError:
        token = self._match[0]
        if token in ("\0", "\N{REPLACEMENT CHARACTER}"):
            return self._fault("this is not UTF-8 text; save the file as UTF-8")
        return self._fault(f"expected {wanted}, not {repr(token[:40]) if token else 'the end of the file'}")

    def _fault(self, cause: str, skip: int = 0) -> AssetError:
        return AssetError(f"{self._place(self._match.start() + skip)}: {cause}")

    def _check(self, limit: limits.Limit, amount: int, offset: int) -> None:
        if amount > limit.most:  # finding the place is slow
            limit.check(amount, self._place(offset))

    def _place(self, offset: int) -> str:
        lines = re.split(r"\r\n?|\n", self._text[:offset])
        return f"line {len(lines)}, column {len(lines[-1]) + 1}"
