"""The findings for a non-specialist: a few cards, each with an answer and one chart."""

from dataclasses import dataclass, field

import plotly.graph_objects as go

from perturb_core.figures.stability import presence_figure
from perturb_core.report.network import NetworkFindings
from perturb_core.report.network_summary import network_figures, network_sentences
from perturb_core.report.record import RunRecord
from perturb_core.report.robustness import RobustnessFindings
from perturb_core.report.robustness_figures import features_figure, histogram_figure, sweep_figure
from perturb_core.report.stability import StabilityFindings

CHART_HEIGHT = 300
PAPER_WIDTH = 700
_ANSWERS = {
    "pass": "Pass: the predictions hold",
    "fail": "Fail: the predictions move too much",
    "inconclusive": "Inconclusive: this test cannot tell",
}


@dataclass(frozen=True)
class Card:
    """All its text is plain, and may hold the user's names."""

    key: str
    question: str
    answer: str
    details: list[str]
    figure: go.Figure = field(repr=False)


def cards(record: RunRecord) -> list[Card]:
    return [
        *(robustness_cards(record.robustness.findings) if record.robustness else []),
        *([stability_card(record.stability.findings)] if record.stability else []),
        *([network_card(record.network.findings)] if record.network else []),
    ]


def robustness_cards(findings: RobustnessFindings, height: int = CHART_HEIGHT) -> list[Card]:
    point, diagnosis = findings.breaking_point, findings.diagnosis
    made = [
        Card(
            "verdict",
            "Do the predictions hold when the inputs are a little off?",
            _ANSWERS[findings.verdict],
            [findings.sentence, findings.model],
            histogram_figure(findings, height),
        ),
        Card(
            "breaking-point",
            "How much noise does the model take?",
            point.sentence if point else "A model that predicts one value has no breaking point.",
            [],
            sweep_figure(findings, height),
        ),
    ]
    if diagnosis:
        segments = [segment.sentence for segment in diagnosis.segments]
        figure = features_figure(findings, height)
        made.append(Card("features", "Where is it weakest?", diagnosis.sentence, segments, figure))
    return made


def stability_card(findings: StabilityFindings, most: int = 15) -> Card:
    figure = presence_figure(findings.relationships, most, "How often each relationship came back")
    return Card("relationships", "Which relationships hold?", findings.headline, findings.details, figure)


def network_card(findings: NetworkFindings) -> Card:
    answer, *details = network_sentences(findings)
    figure = network_figures(findings, PAPER_WIDTH)["graph"]
    return Card("network", "Which network describes the data best?", answer, details, figure)
