"""A game's interface: text, images, bars, buttons and the boxes that arrange them.

Lengths are in units, of which the frame is 720 high whatever its pixels. X goes right and y down.
"""

from typing import Annotated, Literal

from msgspec import Meta

from components.values import EntityRef, FilePath, Finite, Fraction, NonNegative, Positive, Vec3
from cubelet_core.assets.color_spellings import as_code_with_alpha
from cubelet_core.display.interface import Anchor
from ecs.component import Component

Color = Annotated[
    str,
    Meta(
        pattern="^#?([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})(?!\\n)$",
        extra={"respell": as_code_with_alpha},
    ),
]
"""sRGB as "#rgb" or "#rrggbb", with alpha as "#rgba" or "#rrggbbaa"."""
Length = Annotated[float, Meta(ge=0, le=100_000)]
Percentage = Annotated[str, Meta(pattern="^[0-9]{1,3}(\\.[0-9]{1,20})?%(?!\\n)$")]
Align = Literal["start", "center", "end", "stretch"]
Justify = Literal["start", "center", "end"]
_Texel = Annotated[int, Meta(ge=0, le=1 << 20)]


class _Shown(Component):
    """Games assign a score or a bar in every frame, and only a new value needs a new layout."""

    def __setattr__(self, name: str, value: object) -> None:
        is_plain = name in self.__struct_fields__ and type(value) in (bool, int, float, str)
        if not (is_plain and type(held := getattr(self, name)) is type(value) and held == value):
            super().__setattr__(name, value)


class UiNode(_Shown):
    """A box of the interface. It lies within its parent's, if that has a UiNode, and else in the frame.

    Lengths are in units, of which the frame is 720 high whatever its pixels. X goes right and y down. Colours
    may have alpha, as in "#rrggbbaa". An entity's other Ui components share its box, and are drawn in the
    order panel, button, bar, image, text, children.
    """

    anchor: Anchor = "center"
    """The point of the box that lies on the same point of its parent. Rows and columns ignore it."""
    offset: Annotated[tuple[Finite, Finite], Meta(extra={"keys": "xy"})] = (0, 0)
    """Moves it from there, to the right and down."""
    width: Length | Percentage | None = None
    """Units, or a share of the parent such as "50%", up to twice the frame. By default it
    fits its content.
    """
    height: Length | Percentage | None = None
    """The same."""
    visible: bool = True
    """A hidden node takes no room and no input, and neither do its descendants."""
    opacity: Fraction = 1
    """It multiplies its descendants' too."""
    padding: Length | None = None
    """Around its content. By default 20 in a panel, 28 by 10 in a button, and otherwise 0."""
    margin: Length = 16
    """From the frame's edge, for a node that is anchored to that."""
    grow: NonNegative = 0
    """Its share of the spare length of a row or column."""
    order: int = 0
    """Among siblings, the higher come later and are drawn on top. Equals go by age, with menus on top and
    followers of entities beneath.
    """
    world_offset: Vec3 | None = None
    """Metres in world axes. If an outermost node has it, its anchor follows the entity's Transform or its
    nearest ancestor's, as the main camera sees that. It keeps its size at any distance, shows through walls,
    and is left out behind the camera.
    """


class UiText(_Shown):
    """Lines of text, which wrap at the node's width or else at its parent's."""

    requires = (UiNode,)

    text: str = ""
    """Only the first 20,000 characters show, and control characters show as escapes."""
    size: Annotated[float, Meta(gt=0, le=720)] = 28
    """The font's em, in units."""
    color: Color = "#ffffff"
    font: FilePath = ""
    """A TrueType or OpenType file; icon fonts work. What it lacks comes from the default: Fira GO for Latin,
    Greek and Cyrillic, with Cascadia Mono and Noto Sans Symbols 2 for blocks, box drawing and signs.
    """
    bold: bool = False
    """Of the default font."""
    align: Literal["left", "center", "right"] | None = None
    """By default centred in a button or a bar, and otherwise on the side of the outermost node's anchor."""
    shadow: Color | None = "#000000a0"
    """Keeps it legible over any picture."""


class UiImage(_Shown):
    """A picture, as large as fits in the node undistorted. By default a texel is a unit."""

    requires = (UiNode,)

    path: FilePath = ""
    color: Color = "#ffffff"
    """Multiplies its texels."""
    region: tuple[_Texel, _Texel, _Texel, _Texel] | None = None
    """The left, top, width and height of a part of it, in texels."""
    smooth: bool = True
    """False keeps the texels of pixel art square."""
    stretch: bool = False
    """Whether it fills the node whatever its shape."""


class UiBar(_Shown):
    """A bar that is filled from the left to `value / maximum`. By default it is 240 by 24 units."""

    requires = (UiNode,)

    value: Finite = 1
    maximum: Positive = 1
    color: Color = "#e5484d"
    background: Color = "#000000a0"
    radius: Length = 6


class UiPanel(_Shown):
    """A background. Clicks on it do not reach the game."""

    requires = (UiNode,)

    color: Color = "#141822e0"
    radius: Length = 12
    border: Length = 0
    border_color: Color = "#ffffff"


class UiButton(_Shown):
    """Emits `UiPressed` when it is clicked, or accepted in a `UiMenu`. Give it a UiText or a UiImage."""

    requires = (UiNode,)

    action: str = ""
    """Names it for `app.ui.on`. "quit" ends the run, unless the game handles it."""
    scene: FilePath = ""
    """A scene to change to when it is pressed. A faulty one warns, and the menu stays."""
    enabled: bool = True
    color: Color = "#2d3648"
    hover_color: Color = "#3e63dd"
    """Under the pointer, and with the focus."""
    pressed_color: Color = "#263f94"
    radius: Length = 8


class UiRow(_Shown):
    """Puts the node's children side by side."""

    requires = (UiNode,)

    gap: Length = 12
    align: Align = "center"
    """Across the row."""
    justify: Justify = "start"
    """Along it, where it is longer than its children."""


class UiColumn(_Shown):
    """Puts the node's children one below another."""

    requires = (UiNode,)

    gap: Length = 12
    align: Align = "stretch"
    """Across the column."""
    justify: Justify = "start"
    """Along it, where it is longer than its children."""


class UiMenu(_Shown):
    """While it is the topmost one that shows, the keyboard, gamepad and mouse work its buttons alone.

    A captured pointer is set free meanwhile.
    """

    requires = (UiNode,)

    back: str = ""
    """The action of Escape and the gamepad's B. Without one they stay the game's."""
    on_press: Literal["stay", "hide", "despawn"] = "stay"
    """What becomes of it when a button is pressed, or on going back."""
    backdrop: Color | None = "#00000070"
    """Covers the frame behind it."""
    focus: EntityRef = None
    """The button that Enter presses. By default the first."""


UI_COMPONENTS = (UiNode, UiText, UiImage, UiBar, UiPanel, UiButton, UiRow, UiColumn, UiMenu)
