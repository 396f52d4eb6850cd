"""The findings as tables, for the report and the commands."""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from perturb_core.report.record import RunRecord
from perturb_core.tables.spreadsheet import to_csv

_MEASURES = ["sigma", "rms", "mse", "relative_move", "percentage_change", "p95_move", "flip_rate"]


@dataclass(frozen=True)
class ReportTable:
    title: str
    name: str
    frame: pd.DataFrame
    shown: list[str] | None = None
    """The columns that fit on paper. The download has them all."""
    digits: int = 4

    @property
    def text(self) -> pd.DataFrame:
        frame = self.frame if self.shown is None else self.frame.filter(self.shown).dropna(axis=1, how="all")
        return frame.map(lambda cell: _cell_text(cell, self.digits))

    @property
    def csv(self) -> bytes:
        return to_csv(self.frame)


def _cell_text(cell: object, digits: int) -> str:
    if pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:,.0f}" if 10**digits <= abs(cell) < 1e15 else f"{cell:,.{digits}g}"
    return str(cell)


def tables(record: RunRecord) -> Iterator[ReportTable]:
    if record.robustness:
        test = record.robustness.findings
        yield ReportTable(
            "Drift at each level of noise", "drift", test.summary.sort_values("sigma"), _MEASURES
        )
        if test.diagnosis:
            yield ReportTable("Each feature alone", "features", test.diagnosis.features_table)
        if test.changes:
            yield ReportTable("What the noise changed", "changes", test.changes_table)
    if record.stability:
        shown = ["parent", "child", "presence", "presence_low", "presence_high", "direction"]
        yield ReportTable("Relationships", "relationships", record.stability.findings.table, shown)
    if record.network:
        yield ReportTable(
            "Arcs of the best network (force in bits per row)", "arcs", record.network.findings.arc_table
        )
        yield ReportTable(
            f"Iterations (scores in {record.network.findings.unit})",
            "history",
            record.network.findings.history_from_one,
        )
