"""One picture as lines of text."""

import shutil
import sys
from collections.abc import Callable, Sequence

from cubelet_core.display.elements import Canvas, Element
from cubelet_core.display.interface import Texts
from cubelet_core.display.terminal import _kernels
from cubelet_core.display.terminal.cells import blank_cells, fit, paint
from cubelet_core.display.terminal.elements import CellCanvas, draw_elements
from cubelet_core.display.terminal.modes import Mode
from cubelet_core.display.terminal.text import write_texts
from cubelet_core.frame import Frame


def print_picture(text: bytes) -> None:
    if sys.platform == "win32":
        from cubelet_core.display.terminal.windows import print_sequences

        print_sequences(text)
    else:
        sys.stdout.buffer.write(text)


def picture_as_text(
    frame: Frame, mode: Mode, texts: Texts, interface: Callable[[Canvas], Sequence[Element]] | None = None
) -> bytes:
    """UTF-8, as large as the terminal shows above its next prompt; up to 80 x 30 if there is none."""
    columns, rows = shutil.get_terminal_size((80, 31))
    cells = blank_cells(*fit(frame.size, (columns, max(rows - 1, 1))), mode)
    paint(cells, frame.color, mode)
    if interface:
        draw_elements(cells, frame.color, interface(CellCanvas((cells.shape[1], cells.shape[0]), mode)), mode)
    write_texts(cells, texts, mode)
    return _kernels.encode(cells)
