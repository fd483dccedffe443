"""Textures that were given as arrays are stored in the scene file itself.

The document's `imageData` lists each distinct one as a PNG file in Base64, and a material gives a place in
that list instead of a path.
"""

from binascii import a2b_base64, b2a_base64
from typing import Any

from cubelet_core.assets.model import Image
from cubelet_core.errors import CubeletError
from scenes.document import Document
from scenes.report import Report

KEY = "imageData"


class ImagesToEmbed:
    """The images of a document that is being written."""

    def __init__(self) -> None:
        self._indices: dict[Image, int] = {}
        self._texts: dict[str, int] = {}

    def index(self, image: Image) -> int:
        from cubelet_core.assets.images import encode_image

        if image not in self._indices:
            text = b2a_base64(encode_image(image.pixels, "png"), newline=False).decode()
            self._indices[image] = self._texts.setdefault(text, len(self._texts))
        return self._indices[image]

    def document(self) -> Document:
        return {KEY: list(self._texts)} if self._texts else {}


class EmbeddedImages:
    """The images of a document that is being read. Each is decoded when a material first names it."""

    def __init__(self, given: Any, report: Report) -> None:
        self._texts, self._report = given if isinstance(given, list) else [], report
        self.used: dict[int, Image | None] = {}

    def image(self, index: int, place: str) -> Image | None:
        if not 0 <= index < len(self._texts):
            self._report.error(place, f"expected a path, or an entry of the scene's {KEY}, not {index}")
            return None
        if index not in self.used:
            self.used[index] = self._decode(self._texts[index], f"$.{KEY}[{index}]")
        return self.used[index]

    def _decode(self, text: Any, place: str) -> Image | None:
        from cubelet_core.assets.images import decode_image

        try:
            is_text = self._report.expect(text, str, place)
            return decode_image(a2b_base64(text), "the image cannot be read") if is_text else None
        except CubeletError as error:
            self._report.error(place, str(error))
        except ValueError as error:
            self._report.error(place, f"the image is not in Base64: {error}")
        return None
