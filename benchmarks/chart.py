"""The renderers' frame times as an SVG bar chart."""

COLORS = {"Cubelet": "#d9531e", "llvmpipe": "#5b7fa6", "tinydisplay": "#9db4cc", "TinyRenderer": "#b9b9b9"}
LEFT, LONGEST, BAR, GAP, TOP = 150, 470, 12, 12, 56


def bar_chart(measured: dict[str, dict[str, float]]) -> str:
    """A group of bars for each workload. A bar's length is its speed, relative to the group's fastest."""
    shapes = [_text(12, 22, "Frames a second (longer is faster)", 'font-size="14" font-weight="bold"')]
    for number, (name, color) in enumerate(COLORS.items()):
        shapes += [_bar(LEFT + 110 * number, 33, 10, color), _text(LEFT + 110 * number + 15, 42, name)]
    y = TOP
    for workload, times in measured.items():
        shapes.append(_text(LEFT - 8, y + 10, workload, 'text-anchor="end"'))
        shown = [name for name in COLORS if name in times]
        for name in shown:
            length = round(LONGEST * min(times[each] for each in shown) / times[name])
            rate = _text(LEFT + length + 5, y + 9, f"{1000 / times[name]:.0f}", 'font-size="10"')
            shapes += [_bar(LEFT, y, length, COLORS[name]), rate]
            y += BAR
        y += GAP
    size = f'width="{LEFT + LONGEST + 50}" height="{y}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"])


def _bar(x: int, y: int, length: int, color: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{length}" height="{BAR - 2}" fill="{color}"/>'


def _text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{words}</text>'
