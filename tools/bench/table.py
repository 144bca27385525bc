"""Results, as aligned text or as JSON."""
import json
from dataclasses import dataclass

Figures = dict[str, float]
Rows = dict[str, Figures]


@dataclass
class Report:
    """Prints each table as it arrives, since runs are long; or all of them as JSON at the end."""

    as_json: bool

    def __post_init__(self) -> None:
        self.tables: dict[str, Rows] = {}

    def add(self, title: str, rows: Rows) -> None:
        if not self.as_json:
            print("\n" * bool(self.tables) + format_table(title, rows), flush=True)
        self.tables[title] = rows

    def finish(self) -> None:
        if self.as_json and self.tables:
            first, *others = self.tables.values()
            print(json.dumps(self.tables if others else first))


def format_cell(figures: Figures, column: str) -> str:
    if column not in figures:
        return "-"
    return f"{figures[column]:{'d' if isinstance(figures[column], int) else '.3f'}}"


def format_table(title: str, rows: Rows) -> str:
    columns = list(dict.fromkeys(column for figures in rows.values() for column in figures))
    grid = [[title, *columns]]
    grid += [[name, *(format_cell(figures, c) for c in columns)] for name, figures in rows.items()]
    first, *widths = (max(map(len, column)) for column in zip(*grid))
    return "\n".join(
        name.ljust(first) + "".join(c.rjust(w + 2) for c, w in zip(cells, widths))
        for name, *cells in grid
    )
