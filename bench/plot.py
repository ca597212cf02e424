"""Draws bench/compare's ratios as SVG: for each setting, operations by sizes, in colour."""

import math
from xml.etree import ElementTree

from arguments import format_size
from outcomes import Outcome

CELL_WIDTH, CELL_HEIGHT, LABEL_WIDTH, MARGIN = 62, 24, 110, 16
HEADING_ROWS = 2
PANELS_ACROSS = 2
DEEPEST_RATIO = 4  # and its inverse have the full colour
BLUE, ORANGE = (66, 146, 198), (241, 105, 19)


def colour(ratio: float) -> str:
    depth = min(abs(math.log(ratio, DEEPEST_RATIO)), 1)
    channels = BLUE if ratio >= 1 else ORANGE
    return "#" + "".join(f"{round(255 + (channel - 255) * depth):02x}" for channel in channels)


def add(svg: ElementTree.Element, tag: str, text: str = "", **attributes: object) -> None:
    named = {name.replace("_", "-"): str(value) for name, value in attributes.items()}
    ElementTree.SubElement(svg, tag, named).text = text


def draw(outcomes: list[Outcome]) -> str:
    operations = list(dict.fromkeys(cell.operation for cell in outcomes[0].cells))
    sizes = list(dict.fromkeys(cell.bytes for cell in outcomes[0].cells))
    panel_width = LABEL_WIDTH + max(len(sizes), 5) * CELL_WIDTH + MARGIN  # five fit a title
    panel_height = (HEADING_ROWS + len(operations)) * CELL_HEIGHT + MARGIN
    width = MARGIN + PANELS_ACROSS * panel_width
    height = 2 * CELL_HEIGHT + math.ceil(len(outcomes) / PANELS_ACROSS) * panel_height
    style = "font: 13px sans-serif; background: white"
    svg = ElementTree.Element(
        "svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}", style=style
    )
    caption = "The fastest peer's time over weft's. Blue: weft is faster. Orange: it is slower."
    add(svg, "text", caption, x=MARGIN, y=CELL_HEIGHT)

    for number, outcome in enumerate(outcomes):
        left = MARGIN + number % PANELS_ACROSS * panel_width
        top = 2 * CELL_HEIGHT + number // PANELS_ACROSS * panel_height
        xs = {size: left + LABEL_WIDTH + i * CELL_WIDTH for i, size in enumerate(sizes)}
        ys = {name: top + (HEADING_ROWS + i) * CELL_HEIGHT for i, name in enumerate(operations)}
        middle, baseline = CELL_WIDTH // 2, CELL_HEIGHT * 2 // 3
        add(svg, "text", outcome.setting.title(), x=left, y=top + baseline, font_weight="bold")
        for size, x in xs.items():
            y = top + CELL_HEIGHT + baseline
            add(svg, "text", format_size(size), x=x + middle, y=y, text_anchor="middle")
        for operation, y in ys.items():
            add(svg, "text", operation, x=left, y=y + baseline)
        for cell in outcome.cells:
            x, y = xs[cell.bytes], ys[cell.operation]
            fill = colour(cell.ratio)
            add(svg, "rect", x=x, y=y, width=CELL_WIDTH - 1, height=CELL_HEIGHT - 1, fill=fill)
            ratio = f"{cell.ratio:.2f}"
            add(svg, "text", ratio, x=x + middle, y=y + baseline, text_anchor="middle")
    return ElementTree.tostring(svg, encoding="unicode") + "\n"
