"""The findings for a non-specialist: a few cards, each with an answer and one chart."""

from dataclasses import dataclass, field, replace

import plotly.graph_objects as go

from perturb_core.drift import Noise
from perturb_core.drift.verdict import describe_noise
from perturb_core.drift.wording import number, percent
from perturb_core.figures.stability import presence_figure
from perturb_core.report.network import NetworkFindings
from perturb_core.report.network_summary import network_figures, network_sentences
from perturb_core.report.record import RunRecord
from perturb_core.report.robustness import RobustnessFindings
from perturb_core.report.robustness_figures import features_figure, histogram_figure, sweep_figure
from perturb_core.report.stability import StabilityFindings
from perturb_core.tables.wording import quoted

PAPER_WIDTH = 700
_CHART_HEIGHT = 300
_BARS_ON_PAPER, _BARS_ON_SCREEN = 15, 7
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
    gist: str
    details: list[str]
    figure: go.Figure = field(repr=False)


def cards(record: RunRecord, brief: bool = False) -> list[Card]:
    """With `brief`, the charts keep only what fits a quarter of a screen."""
    made = _robustness_cards(test.findings, test.settings.noise, brief) if (test := record.robustness) else []
    if record.stability:
        made.append(_stability_card(record.stability.findings, brief))
    for card in made if brief else ():
        # Only the relationships' colours need explaining, and only once some of them do not hold.
        legend = card.key == "relationships" and len(card.figure.data) > 1
        card.figure.update_layout(title_text="", showlegend=legend, margin_t=12, height=None)
    return [*made, _network_card(record.network.findings)] if record.network else made


def _robustness_cards(findings: RobustnessFindings, noise: Noise, brief: bool) -> list[Card]:
    point, diagnosis, gist = findings.breaking_point, findings.diagnosis, _verdict_gist(findings, noise)
    sweep = sweep_figure(replace(findings, linear=()) if brief else findings, _CHART_HEIGHT)
    if brief:
        sweep.update_layout(yaxis_title_text="Drift" + " (%)" * findings.criterion.is_share)
    made = [
        Card(
            "verdict",
            "Do the predictions hold when the inputs are a little off?",
            _ANSWERS[findings.verdict],
            gist,
            [sentence for sentence in (findings.sentence, findings.model) if sentence != gist],
            histogram_figure(findings, _CHART_HEIGHT),
        ),
        Card(
            "breaking-point",
            "Where is the breaking point?",
            point.sentence if point else "A model that predicts one value has no breaking point.",
            _breaking_gist(findings, noise),
            [],
            sweep,
        ),
    ]
    if diagnosis:
        shown = replace(diagnosis, features=diagnosis.features[: _BARS_ON_SCREEN if brief else None])
        made.append(
            Card(
                "features",
                "Which features are the weakest?",
                diagnosis.sentence,
                "Each bar shows how far the predictions move when that input alone is off.",
                [segment.sentence for segment in diagnosis.segments],
                features_figure(replace(findings, diagnosis=shown), _CHART_HEIGHT),
            )
        )
    return made


def _verdict_gist(findings: RobustnessFindings, noise: Noise) -> str:
    level, criterion = findings.levels[0], findings.criterion
    if findings.verdict == "inconclusive" or level.judged is None:
        return findings.sentence
    drift, value = level.drift, criterion.show(level.judged.value)
    effect = {
        "relative_move": f"predictions typically move by {number(drift.rms)}, or {value} of their spread",
        "rms": f"predictions typically move by {value}",
        "flip_rate": f"{value} of the rows predicted {quoted(drift.worst_class)}, the worst group, flip",
        "beyond_tolerance": f"{value} of the predictions move by more than {number(drift.tolerance)}",
    }[criterion.measure]
    return f"With {_noise(noise, level.sigma)}, {effect}. The limit is {criterion.show(criterion.limit)}."


def _breaking_gist(findings: RobustnessFindings, noise: Noise) -> str:
    point, tested = findings.breaking_point, findings.levels[0].sigma
    if point is None or point.side != "at":
        return ""
    ratio = point.sigma / tested if tested else 0
    compared = f", {number(float(f'{ratio:.2g}'))} times" if ratio > 1.05 else f", {percent(ratio)} of"
    beside = f"{compared} the level tested" if tested else ""
    return f"That is {_noise(noise, float(f'{point.sigma:.2g}'))}{beside}. With more, the model fails."


def _noise(noise: Noise, sigma: float) -> str:
    return describe_noise(noise, sigma, redraws=noise.category_rate is not None)


def _stability_card(findings: StabilityFindings, brief: bool) -> Card:
    # Among those that hold, the target's own relationships interest most.
    holding = sorted(findings.holding, key=lambda found: findings.target not in (found.parent, found.child))
    ranked = [*holding, *findings.relationships[len(holding) :]]
    most = _BARS_ON_SCREEN if brief else _BARS_ON_PAPER
    figure = presence_figure(ranked, most, "How often each relationship came back")
    if brief:
        figure.update_layout(xaxis_title_text="Share of copies (%)")
    gist, *details = findings.details or [""]
    return Card("relationships", "Which relationships hold?", findings.headline, gist, details, figure)


def _network_card(findings: NetworkFindings) -> Card:
    answer, gist, *details = *network_sentences(findings), ""
    figure = network_figures(findings, PAPER_WIDTH)["graph"]
    question = "Which network describes the data best?"
    return Card("network", question, answer, gist, list(filter(None, details)), figure)
