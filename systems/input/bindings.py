"""Which controls work which actions, until a game says otherwise."""

DEFAULT_BINDINGS: dict[str, tuple[str, ...]] = {
    "forward": ("w", "+pad_left_y"),
    "backward": ("s", "-pad_left_y"),
    "left": ("a", "-pad_left_x"),
    "right": ("d", "+pad_left_x"),
    "up": ("space", "r", "pad_rt"),
    "down": ("f", "x", "pad_lt"),
    "jump": ("space", "pad_a"),
    "turn_left": ("q", "left", "-pad_right_x"),
    "turn_right": ("e", "right", "+pad_right_x"),
    "look_up": ("up", "+pad_right_y"),
    "look_down": ("down", "-pad_right_y"),
    "aim_right": ("pointer_x",),
    "aim_up": ("pointer_y",),
    "drag": ("mouse_left",),
    "first_person": ("1",),
    "third_person": ("2",),
    "free_camera": ("3",),
    "next_camera": ("c", "pad_y"),
}


def unsigned(control: str) -> str:
    """The name that events use: without the sign that picks half an axis. "-" and "+" alone are keys."""
    return control[1:] if len(control) > 1 and control[0] in "+-" else control
