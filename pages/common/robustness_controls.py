"""The Robustness page's controls. Each opens on the settings of a loaded run, if there is one."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import streamlit as st

from pages.common import robustness_preview as preview
from pages.common import state
from pages.common.controls import schedule_sliders, slider
from pages.common.frame import technical
from pages.common.robustness_columns import column_noise
from pages.common.robustness_own import ELSEWHERE, FILE, JOB, forget_own_result, own_sources
from perturb_core.drift import MEASURES, Noise
from perturb_core.drift.verdict import DEFAULT_LIMIT
from perturb_core.report.robustness import DEFAULT_SWEEP, RobustnessSettings
from perturb_core.report.robustness_models import MODEL_TITLES, OWN
from perturb_core.sampling import Schedule

_SCALES = {
    "sd": "Share of the column's SD",
    "absolute": "The column's own units",
    "percent": "Share of the value",
    "quantile": "Share of the ranks",
}
_TASKS = {None: "Follow the target", "regression": "Regression", "classification": "Classification"}


def controls() -> tuple[str, RobustnessSettings]:
    """Where the model comes from, and the settings. A contradiction is raised once all is drawn."""
    own = own_sources()
    opening = state.opening(JOB, RobustnessSettings(model=OWN if FILE in own else "linear"))
    with technical("robustness-model"):
        source = _choice(
            "Model",
            "model",
            {key: title for key, title in MODEL_TITLES.items() if key != OWN} | own,
            next(iter(own)) if opening.model == OWN else opening.model,
            "The model to test. The standard ones are trained here on a part of your table. For your own, "
            "score the perturbed rows elsewhere, or start Perturb with `perturb --model FILE`.",
            on_change=forget_own_result,
        )
    first, *further = opening.noise.levels
    sigma = slider(
        "Noise σ",
        preview.SLIDER,
        0.0,
        0.5,
        first,
        0.001,
        "How far off the inputs are. At 0.01, each column is disturbed by 1% of its usual variation (its "
        "SD). Choose about the size of the errors that you expect in real data.",
        on_change=preview.on_release,
    )
    with technical("robustness-settings"):
        limit_place = st.container()
        sweep_place = st.expander("Sweep")
        with st.expander("Kind of noise"):
            noise = _noise(opening.noise)
        with st.expander("Verdict"):
            judging = _judging(opening)
        with limit_place:
            limit = _limit(opening, judging["measure"])
        with st.expander("Task, split and draws"):
            sampling = _sampling(opening)
        with sweep_place:
            sweep = _sweep(opening, source)
    levels = (sigma, *further) if isinstance(opening.noise.sigma, tuple) else sigma
    noise = replace(noise, sigma=levels, columns=column_noise())
    model = OWN if source in own else source
    return source, RobustnessSettings(model, noise=noise, sweep=sweep, limit=limit, **judging, **sampling)


def _sweep(opening: RobustnessSettings, source: str) -> Schedule | None:
    # Each level multiplies the rows to be scored elsewhere, so there the sweep is off at first.
    saved_own = opening.model == OWN and FILE not in own_sources()
    wanted = opening.sweep is not None and (source != ELSEWHERE or saved_own)
    on = st.toggle(
        "Sweep over σ",
        wanted,
        help="Also tests a range of noise levels, to find the breaking point.",
        **state.keep(f"robustness-swept-{source == ELSEWHERE}"),
    )
    return schedule_sliders("robustness-sweep", opening.sweep or DEFAULT_SWEEP, sweep=True) if on else None


def _noise(opening: Noise) -> Noise:
    scale = _choice(
        "σ is measured in",
        "scale",
        _SCALES,
        opening.scale,
        "A share of the SD disturbs every column alike, whatever its units. A share of the value suits "
        "percentage errors, and a share of the ranks suits skewed columns. The textbook uses the column's "
        "units.",
    )
    rate = _percentage(
        "Categories redrawn (%)",
        "category-rate",
        opening.category_rate,
        "The share of rows in which a category or a flag is redrawn, at every level. Left empty, it "
        "follows σ, so that categories are disturbed as much as numbers.",
        max_value=100.0,
        placeholder="Follows σ",
    )
    correlated = st.toggle(
        "Follow the correlations",
        opening.correlated,
        help="Numbers that go together in the data are pushed the same way, as a shared error would push "
        "them.",
        **state.keep("robustness-correlated"),
    )
    return Noise(scale=scale, category_rate=rate, correlated=correlated)


def _judging(opening: RobustnessSettings) -> dict[str, Any]:
    return {
        "measure": _choice(
            "Judge by",
            "measure",
            {None: "The usual measure", **MEASURES},
            opening.measure,
            "Usually a regression is judged by its typical move as a share of the predictions' spread (SD), "
            "and a classifier by the rows that change class, in the class where that is commonest.",
        ),
        "tolerance": _number(
            "Tolerance",
            "tolerance",
            opening.tolerance,
            "A move larger than this counts as too far, in the target's units or as a probability. Left "
            "empty, it is a tenth of the predictions' spread, or 0.1 for a probability.",
            min_value=0.0,
            placeholder="Automatic",
        ),
        "cutoff": _number(
            "Business cut-off",
            "cutoff",
            opening.cutoff,
            "A value at which your decision changes: a prediction, or the probability of the second of two "
            "classes. Rows that cross it count as flips.",
            placeholder="None",
        ),
    }


def _limit(opening: RobustnessSettings, measure: str | None) -> float | None:
    advice = (
        "The most drift that you accept. The default is only a convention: set what your decision can bear."
    )
    saved = opening.limit if (measure == "rms") == (opening.measure == "rms") else None
    if measure == "rms":
        return _number("Limit (target's units)", "limit-units", saved, advice, min_value=0.0)
    limit = _percentage("Limit (%)", "limit", DEFAULT_LIMIT if saved is None else saved, advice)
    return None if saved is None and limit == DEFAULT_LIMIT else limit


def _sampling(opening: RobustnessSettings) -> dict[str, Any]:
    return {
        "task": _choice(
            "Task",
            "task",
            _TASKS,
            opening.task,
            "Whether the target is an amount to estimate or a class to pick.",
        ),
        "test_size": slider(
            "Share of rows held out",
            "robustness-test-size",
            0.05,
            0.95,
            opening.test_size,
            0.05,
            "These rows are kept from training, and the test is run on them.",
        ),
        "split_seed": st.number_input(
            "Split seed",
            0,
            value=opening.split_seed,
            help="Another number holds out other rows.",
            **state.keep("robustness-split-seed"),
        ),
        "repeats": slider(
            "Repeats",
            "robustness-repeats",
            1,
            200,
            opening.repeats,
            1,
            "How many times each row is perturbed. More repeats narrow the interval.",
        ),
        "seed": st.number_input(
            "Noise seed",
            0,
            value=opening.seed,
            help="Another number draws other noise. The same number gives the same result.",
            **state.keep("robustness-seed"),
        ),
    }


def _choice(label: str, name: str, titles: Mapping[Any, str], value: Any, help: str, **options: Any) -> Any:
    # Streamlit takes None for "nothing chosen".
    keys = [key or "" for key in titles]
    chosen = st.selectbox(
        label,
        keys,
        keys.index(value or ""),
        lambda key: titles[key or None],
        help=help,
        **state.keep(f"robustness-{name}"),
        **options,
    )
    return chosen or None


def _number(label: str, name: str, value: float | None, help: str, **options: Any) -> float | None:
    value = None if value is None else float(value)
    kept = state.keep(f"robustness-{name}", per_table=True)
    return st.number_input(label, value=value, step=1.0, format="%g", help=help, **kept, **options)


def _percentage(label: str, name: str, share: float | None, help: str, **options: Any) -> float | None:
    opening = None if share is None else round(100 * share, 10)
    entered = _number(label, name, opening, help, min_value=0.0, **options)
    return share if entered == opening else entered and entered / 100
