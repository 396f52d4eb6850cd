"""The report: one HTML file that needs nothing else."""

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from perturb_core.figures.theme import CHART_CONFIG
from perturb_core.files import write_atomically
from perturb_core.report.network_summary import network_figures
from perturb_core.report.record import RunRecord
from perturb_core.report.saved import as_plain
from perturb_core.report.summary import PAPER_WIDTH, cards
from perturb_core.tables.spreadsheet import to_csv

MOST_TABLE_ROWS = 40
MEASURES_SHOWN = ["sigma", "rms", "mse", "relative_move", "percentage_change", "p95_move", "flip_rate"]


@dataclass(frozen=True)
class _Table:
    title: str
    name: str
    frame: pd.DataFrame
    shown: list[str] | None = None
    """The columns that fit on paper. The download has them all."""
    digits: int = 4

    @property
    def head(self) -> pd.DataFrame:
        head = self.frame.head(MOST_TABLE_ROWS)
        return head if self.shown is None else head.filter(self.shown).dropna(axis=1, how="all")

    @property
    def rows(self) -> list[list[str]]:
        return [
            [cell_text(cell, self.digits) for cell in row]
            for row in self.head.itertuples(index=False, name=None)
        ]

    @property
    def csv(self) -> bytes:
        return to_csv(self.frame)


def write_report(
    record: RunRecord, path: str | os.PathLike[str], worst_rows: pd.DataFrame | None = None
) -> None:
    write_atomically(path, report_html(record, worst_rows).encode())


def report_html(record: RunRecord, worst_rows: pd.DataFrame | None = None) -> str:
    """The report holds rows of the data only if `worst_rows` (from a perturbation test) is given."""
    import jinja2
    from plotly.offline import get_plotlyjs

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(chart=_chart, base64=lambda content: b64encode(content).decode())
    plain = as_plain(record)
    network = network_figures(record.network.findings, PAPER_WIDTH) if record.network else {}
    return templates.get_template("report.html").render(
        run=record,
        cards=cards(record),
        network_figures=[figure for name, figure in network.items() if name != "graph"],
        tables=[table for table in _tables(record) if len(table.frame)],
        worst_rows=None
        if worst_rows is None
        else _Table("The rows that move most", "rows", worst_rows, digits=8),
        data_settings=dict(_settings({key: plain["data"][key] for key in ("roles", "reading")})),
        settings={name: dict(_settings(plain[name]["settings"])) for name in record.parts},
        chart_config={**CHART_CONFIG, "responsive": False},
        plotly=get_plotlyjs(),
    )


def cell_text(cell: object, digits: int = 4) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 10**digits <= abs(cell) < 1e15 else f"{cell:,.{digits}g}"
    return str(cell)


def _tables(record: RunRecord) -> Iterator[_Table]:
    if record.robustness:
        test = record.robustness.findings
        yield _Table(
            "Drift at each level of noise", "drift", test.summary.sort_values("sigma"), MEASURES_SHOWN
        )
        if test.diagnosis:
            yield _Table("Each feature alone", "features", test.diagnosis.features_table)
        if test.changes:
            yield _Table("What the noise changed", "changes", test.changes_table)
    if record.stability:
        shown = ["parent", "child", "presence", "presence_low", "presence_high", "direction"]
        yield _Table("Relationships", "relationships", record.stability.findings.table, shown)
    if record.network:
        yield _Table(
            "Arcs of the best network (force in bits per row)", "arcs", record.network.findings.arc_table
        )
        yield _Table(
            f"Iterations (scores in {record.network.findings.unit})",
            "history",
            record.network.findings.history,
        )


def _settings(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Under the names that they have in a saved run. Those that are not set are left out."""
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _settings(value, f"{prefix}{name}.")
        elif value is not None and value != []:
            yield prefix + name, _setting_text(value)


def _setting_text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(f"({_setting_text(one)})" if isinstance(one, list) else str(one) for one in value)
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)


def _chart(figure: go.Figure) -> str:
    """The figure's JSON, at the paper's width."""
    sized = go.Figure(figure)
    font = {"family": "system-ui, sans-serif", "color": "#1b2533"}
    return sized.update_layout(width=PAPER_WIDTH, font=font, dragmode=False).to_json()
