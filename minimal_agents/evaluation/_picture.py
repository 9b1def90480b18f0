"""Draws a confusion matrix as SVG."""

from html import escape

from minimal_agents.display._text import fit, visible, width

_CELL, _MARGIN, _HEADING = 40, 16, 66
_COLUMN = 8  # pixels for one column of text, with room to spare; a Chinese character takes two
_FONTS = "Consolas, Menlo, DejaVu Sans Mono, Microsoft YaHei, PingFang SC, monospace"
_KEY = "Rows: the label. Columns: the choice. Green: they agree."


def matrix_svg(matrix: dict[str, dict[str, int]], title: str) -> str:
    """Names are written in full. A cell's shade is its share of its row."""
    title = fit(visible(title), 120)
    columns = list(next(iter(matrix.values())))
    longest = max(width(visible(name)) for name in columns) * _COLUMN
    slant = round(longest * 0.71)  # the column names rise at 45 degrees
    left, top = _MARGIN + longest + 8, _HEADING + slant + 12
    right = (
        max(left + len(columns) * _CELL + slant, _MARGIN + max(width(title), len(_KEY)) * _COLUMN) + _MARGIN
    )
    bottom = top + len(matrix) * _CELL + _MARGIN

    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{right}" height="{bottom}" '
        f'viewBox="0 0 {right} {bottom}" font-family="{_FONTS}" font-size="13" fill="#24292f">',
        f"<title>{escape(title)}</title>",
        f'<rect width="{right}" height="{bottom}" fill="white"/>',
        _text(_MARGIN, 26, title, 'font-weight="bold"'),
        _text(_MARGIN, 46, _KEY, 'fill="#57606a"'),
    ]
    for number, name in enumerate(columns):
        x, y = left + number * _CELL + _CELL // 2, top - 8
        parts.append(_text(x, y, name, f'transform="rotate(-45 {x} {y})"'))
    for row_number, (label, row) in enumerate(matrix.items()):
        y = top + row_number * _CELL
        parts.append(_text(left - 8, y + 25, label, 'text-anchor="end"'))
        for number, (name, count) in enumerate(row.items()):
            parts.append(_cell(left + number * _CELL, y, count, sum(row.values()), agrees=name == label))
    return "\n".join([*parts, "</svg>"])


def _cell(x: int, y: int, count: int, total: int, agrees: bool) -> str:
    shade = 0.12 + 0.5 * count / total if count else 0
    # The diagonal is boxed as well, for readers who cannot tell green from red.
    colour, edge, inset = ("#1a7f37", "#24292f", 1) if agrees else ("#cf222e", "#d0d7de", 0)
    box = (
        f'<rect x="{x + inset}" y="{y + inset}" width="{_CELL - 2 * inset}" height="{_CELL - 2 * inset}" '
        f'fill="{colour}" fill-opacity="{shade:.2f}" stroke="{edge}"/>'
    )
    return box + (_text(x + _CELL // 2, y + 25, str(count), 'text-anchor="middle"') if count else "")


def _text(x: int, y: int, text: str, attributes: str) -> str:
    return f'<text x="{x}" y="{y}" {attributes}>{escape(visible(text))}</text>'
