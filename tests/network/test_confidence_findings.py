import numpy as np
import pytest
from pydantic import TypeAdapter

from perturb_core import Search, arc_confidence, read_table
from perturb_core.figures.stability import Relationship, consensus_figure, heat_map_figure, presence_figure
from perturb_core.figures.stability_coefficients import appearance_figure, complexity_figure, fit_figure
from perturb_core.network import Resampling, coefficient_analysis
from perturb_core.report.stability import StabilitySettings, run_stability
from perturb_core.tables import Dataset, Roles
from tests.network.garden import sample_garden

TABLE = read_table(sample_garden().to_csv(index=False).encode())
NODES = ["a", "b", "<b>c"]
FOUND = [Relationship("a", "b", 1.0, 0.9, 0.96, 1.0, 0.2), Relationship("b", "<b>c", 0.6, 0.5, 0.5, 0.7, 1.0)]


def test_the_entry_gives_the_librarys_table_for_the_datasets_roles():
    findings = run_stability(
        Dataset("garden", TABLE, Roles(target="mud", ignored=("luck",))), StabilitySettings()
    )
    expected = arc_confidence(TABLE.frame.drop(columns="luck")).table
    assert findings.table.to_dict("records") == expected.to_dict("records")
    assert findings.headline.startswith("6 relationships hold")
    assert findings.details[:2] == [
        "The target “mud” is directly linked to “boots” and “wet”.",
        "The direction is settled for 4 of the 6 relationships.",
    ]
    assert "“luck”" in findings.notes[0]


def test_settings_and_findings_survive_json():
    settings = StabilitySettings(
        Search(tiers=[["sun"], ["heat"]]), resampling=Resampling("jackknife"), replicates=5
    )
    findings = run_stability(Dataset("garden", TABLE), settings)
    assert "overstate confidence" in findings.details[-1]
    for value in (settings, findings):
        adapter = TypeAdapter(type(value))
        assert adapter.validate_json(adapter.dump_json(value)) == value


def test_the_heat_map_splits_presence_by_direction():
    figure = heat_map_figure(FOUND, NODES)
    assert figure.data[0].z == pytest.approx(np.array([[0, 90, 0], [10, 0, 30], [0, 30, 0]]))
    assert figure.layout.xaxis.ticktext[2] == "&lt;b&gt;c"


def test_bars_carry_their_intervals():
    holds, likely = presence_figure(FOUND).data
    assert [*holds.x, *likely.x] == pytest.approx([100, 60])
    assert [*holds.error_x.arrayminus, *likely.error_x.array] == pytest.approx([4, 10])


@pytest.mark.parametrize(("threshold", "arcs"), [(0.5, 2), (0.9, 1)])
def test_the_consensus_graph_has_arrows_on_settled_arcs_alone(threshold, arcs):
    traces = {trace.name: trace for trace in consensus_figure(FOUND, NODES, threshold).data}
    assert len(traces["Arcs"].x) == arcs
    assert np.count_nonzero(traces["Arrowheads"].marker.size) == 1


def test_no_relationships_give_labelled_empty_figures():
    for figure in (presence_figure([]), heat_map_figure([], NODES)):
        assert figure.layout.annotations[0].text == "No relationship was found"


def test_the_coefficient_figures_show_the_analysis():
    analysis = coefficient_analysis(TABLE.frame, coefficients=[1, 30, 150])
    assert list(complexity_figure(analysis).data[0].y) == analysis.table.complexity.tolist()
    assert list(fit_figure(analysis).data[1].y) == analysis.table.held_out.tolist()
    dots = appearance_figure(analysis).data[0]
    present = [alpha for alpha, row in zip(dots.x, dots.y, strict=True) if row is not None]
    assert [present.count(alpha) for alpha in (1, 30, 150)] == analysis.table.arcs.tolist()
