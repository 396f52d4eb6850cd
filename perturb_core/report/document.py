"""The report: one HTML file that needs nothing else."""

import os
from base64 import b64encode
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from perturb_core.figures.theme import CHART_CONFIG
from perturb_core.files import write_atomically
from perturb_core.report.network_summary import network_figures
from perturb_core.report.record import RunRecord
from perturb_core.report.saved import as_plain
from perturb_core.report.summary import PAPER_WIDTH, cards
from perturb_core.report.tables import ReportTable, tables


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
        tables=[table for table in tables(record) if len(table.frame)],
        worst_rows=None
        if worst_rows is None
        else ReportTable("The rows that move most", "rows", worst_rows, digits=8),
        data_settings=dict(_settings({key: plain["data"][key] for key in ("roles", "reading")})),
        settings={name: dict(_settings(plain[name]["settings"])) for name in record.parts},
        chart_config={**CHART_CONFIG, "responsive": False},
        plotly=get_plotlyjs(),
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
