"""The names of keys, buttons and axes, which all displays share."""

MOUSE_BUTTONS = ("mouse_left", "mouse_middle", "mouse_right")

# In the order of SDL's numbers.
PAD_BUTTONS = (
    *("pad_a", "pad_b", "pad_x", "pad_y", "pad_back", "pad_guide", "pad_start"),
    *("pad_left_stick", "pad_right_stick", "pad_lb", "pad_rb", "pad_up", "pad_down", "pad_left", "pad_right"),
)
PAD_AXES = ("pad_left_x", "pad_left_y", "pad_right_x", "pad_right_y", "pad_lt", "pad_rt")

# Any other key is named by its character.
NAMED_KEYS = (
    *("space", "tab", "enter", "backspace", "escape", "shift", "ctrl", "alt", "up", "down", "left", "right"),
    *("home", "end", "page_up", "page_down", "insert", "delete"),
    *(f"f{number}" for number in range(1, 16)),
    *("caps_lock", "numlock", "scroll_lock", "left_meta", "right_meta", "alt_gr", "compose", "menu"),
    *("print_screen", "sys_req", "pause", "break", "clear", "help", "power", "equals", "euro", "ac_back"),
)


def shortcut_name(name: str, label: str) -> str:
    """What a key counts as with Ctrl, given its name in the US layout and its `label` in the user's.

    Shortcuts are known by their letter, so they follow a Latin layout. Other scripts have no such letter.
    """
    return label if label and label.isascii() else name
