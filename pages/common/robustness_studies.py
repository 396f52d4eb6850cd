"""The Robustness page's further studies: rival models, training drift and the textbook's published draw."""

from typing import Any

import streamlit as st

from pages.common import state
from pages.common.controls import slider
from pages.common.frame import technical
from pages.common.jobs import run_job
from pages.common.robustness_answer import CHART_HEIGHT, is_complete, show_further_measures, show_measures
from pages.common.show import chart, table
from pages.common.state import Outcome
from pages.common.worker import Work
from perturb_core.drift import Comparison
from perturb_core.drift.wording import number
from perturb_core.errors import InputError
from perturb_core.figures.drift import drift_histogram
from perturb_core.figures.drift_studies import comparison_figure, draw_among_many
from perturb_core.report.robustness_models import MODEL_TITLES, NETWORK, OWN, Subject, model_title
from perturb_core.report.robustness_studies import (
    NO_REFIT,
    compare_on_dataset,
    published_draw,
    refit_on_dataset,
)
from perturb_core.sampling import Schedule


def study(name: str, settings: Any, work: Work, button: str, **options: Any) -> Any:
    """A tab's result, if it has one for these settings. The button shows only while there is work to do."""
    name = f"robustness-{name}"
    job = run_job(name, settings, work, button=button, quiet=is_complete(name), **options)
    return None if job.outcome is None or job.stale else job.outcome.result


def show_comparison(outcome: Outcome) -> None:
    data, subject, settings = state.dataset(), _subject(outcome), outcome.settings
    others = [key for key in MODEL_TITLES if key not in (OWN, settings.model)]
    with technical("robustness-rivals"):
        rivals = st.multiselect(
            "Compare with",
            others,
            [key for key in ("linear", "tree", "boosting") if key in others],
            lambda key: model_title(key, outcome.findings.task),
            help="These are trained on the same rows, and tested on exactly the same perturbed rows.",
            **state.keep(f"robustness-rivals-{settings.model}"),
        )
    comparison = study(
        "comparison",
        (outcome.result, rivals),
        lambda progress, stop: compare_on_dataset(data, settings, subject, rivals, progress, stop),
        "Compare",
        kernels=NETWORK in rivals,
    )
    if comparison:
        _draw_comparison(comparison)


def _draw_comparison(comparison: Comparison) -> None:
    (name, first), *_ = comparison.tests.items()
    chart(comparison_figure(comparison, CHART_HEIGHT), "comparison")
    rows = comparison.table
    rows["finding"] = [
        "" if at == 0 else "less stable" if low > 0 else "more stable" if high < 0 else "no clear difference"
        for at, (low, high) in enumerate(zip(rows["difference_low"], rows["difference_high"], strict=True))
    ]
    drift = "percent" if first.criterion.is_share else "%.3g"
    column = st.column_config.NumberColumn
    config = {
        "model": "Model",
        "verdict": "Verdict",
        "error": column(
            "Error", help="Without noise.", format="%.4g" if first.task == "regression" else "percent"
        ),
        "drift": column("Drift", help=first.criterion.title, format=drift),
        "difference": column("Difference", help=f"This model's drift minus that of: {name}.", format=drift),
        "difference_low": column("Interval from", format=drift),
        "difference_high": column("Interval to", format=drift),
        "finding": "Against the first",
    }
    table(rows, "comparison", placeholder="", column_order=list(config), column_config=config)


def show_training_drift(outcome: Outcome) -> None:
    data, subject, settings = state.dataset(), _subject(outcome), outcome.settings
    st.markdown(
        "Would slightly different training data have given other predictions? The model is trained again "
        "with each row counting a little more or less, and asked about the same, unperturbed test rows."
    )
    if settings.model == OWN:
        st.info(NO_REFIT)
        return
    with technical("robustness-training"):
        left, right = st.columns(2, gap="medium")
        with left:
            sigma = slider(
                "Weight noise σ",
                "robustness-weight-sigma",
                0.0,
                2.0,
                Schedule().sigma,
                0.05,
                "How hard the row weights are shaken, as on the Network page. At 0.5, a typical row counts "
                "for between half and one and a half rows.",
            )
        with right:
            refits = slider(
                "Refits", "robustness-refits", 2, 50, 10, 1, "How many times the model is trained again."
            )
    found = study(
        "training",
        (subject, settings.seed, settings.tolerance, settings.cutoff, sigma, refits),
        lambda progress, stop: refit_on_dataset(data, settings, subject, sigma, refits, progress, stop),
        "Refit",
    )
    if found:
        show_measures(found.drift, st.columns(3))
        title = "How far predictions move between refits"
        chart(drift_histogram(found.drift, outcome.findings.target, title, CHART_HEIGHT), "training-drift")
        show_further_measures(found.drift)


def show_published_draw(outcome: Outcome) -> None:
    subject = _subject(outcome)
    draws = study("published", subject, lambda _, stop: published_draw(subject, stop), "Draw", start="always")
    if draws is None:
        return
    one, many = draws.published, draws.others
    st.markdown(
        "The textbook adds noise of 0.01 to each column, once. For this model, that draw gives an MSE of "
        f"**{number(one['mse'])}** and a change of **{number(one['percentage_change'])}%**. Of {len(many):,} "
        f"other draws, **{draws.as_low('percentage_change'):,}** give a percentage as low. One draw can "
        "mislead, so this page repeats it and shows intervals."
    )
    views = (
        ("mse", "Mean squared change, draw by draw", "MSE (squared units of y)"),
        ("percentage_change", "Percentage change, draw by draw", "Mean change in the prediction (%)"),
    )
    for place, (measure, title, axis) in zip(st.columns(2, gap="medium"), views, strict=True):
        with place:
            figure = draw_among_many(one[measure], many[measure].to_numpy(), title, axis, CHART_HEIGHT)
            chart(figure, f"published-{measure}")


def _subject(outcome: Outcome) -> Subject:
    if outcome.result is None:
        raise InputError("A saved run does not hold its model. Press Run above to train it again.")
    return outcome.result.subject
