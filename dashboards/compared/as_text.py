"""A comparison as Markdown whose columns line up, so that it also reads well in a terminal."""

from dashboards.compared.grids import Entry, Grid, main_grid
from study.results.compared.table import ComparisonTable
from study.results.description import escaped
from study.results.phrases import printable

WIDTH = 130


def as_markdown(table: ComparisonTable, width: int = WIDTH) -> str:
    """Cameras stand side by side as far as `width` letters allow."""
    grid = main_grid(table)
    fit = next(
        (n for n in range(min(len(grid.cameras), 8), 1, -1) if len(_lines(grid, range(n))[0]) <= width), 1
    )
    parts = [
        _text(table.said("answer")),
        *("\n".join(_lines(grid, band)) for band in grid.bands(fit)),
        _text(f"{grid.caption} {table.said('prior')}".strip()),
        *(f"Warning: {_text(warning)}" for warning in table.warnings),
    ]
    return "\n\n".join(parts) + "\n"


def _lines(grid: Grid, band: range) -> list[str]:
    first, *others = grid.measures
    head = ["", *(_text(title) for at in band for title in (f"{grid.cameras[at]}: {first}", *others))]
    body = [
        [_text(name), *(_entry(one) for at in band for one in row[at])] for name, row in grid.rows.items()
    ]
    widths = [max(3, *map(len, column)) for column in zip(head, *body, strict=True)]
    rows = [head, ["-" * width for width in widths], *body]
    return [f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows]


def _entry(entry: Entry) -> str:
    value = f"**{entry.value}**" if entry.is_best else entry.value
    return f"{value} ({entry.interval}) {entry.marks}".strip() if entry.interval else value


def _text(text: str) -> str:
    return escaped(printable(text)).replace("|", r"\|")
