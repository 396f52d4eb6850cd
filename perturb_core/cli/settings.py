"""From the parsed options to a dataset and the jobs' settings."""

from argparse import Namespace
from collections import defaultdict
from dataclasses import fields, replace
from typing import Any

from perturb_core.drift import ColumnNoise, Noise
from perturb_core.errors import InputError
from perturb_core.network import Binning, Resampling, Search
from perturb_core.network.search import TARGET_ALGORITHMS
from perturb_core.report.network import NetworkSettings
from perturb_core.report.robustness import DEFAULT_SWEEP, RobustnessSettings
from perturb_core.report.robustness_models import MODEL_TITLES, OWN
from perturb_core.report.stability import StabilitySettings
from perturb_core.sampling import Coefficient, Schedule
from perturb_core.tables import Dataset, Origin, ReadOptions, Roles, read_table


def read_dataset(options: Namespace) -> Dataset:
    if options.weights_are_counts and options.weight is None:
        raise InputError("--counts is about the row weights. Name their column with --weight.")
    names = [field.name for field in fields(ReadOptions) if field.name != "kinds"]
    table = read_table(options.file, kinds=dict(options.kind or ()), **_given(options, *names))
    roles = Roles(**_given(options, *(field.name for field in fields(Roles))))
    return Dataset(options.file.name, table, roles, Origin("path", str(options.file.resolve())))


def network_settings(options: Namespace) -> NetworkSettings:
    search = _given(options, "algorithm", "score", "required", "forbidden", "max_parents", "tiers")
    low, high = options.coefficient_bounds or (None, None)
    return NetworkSettings(
        Search(**search, target=options.target if options.algorithm in TARGET_ALGORITHMS else None),
        Binning(**_given(options, "bins", method="binning", missing="gaps")),
        Schedule(**_given(options, "iterations", "sigma", "decay", "final_sigma")),
        Coefficient(**_given(options, default="coefficient", sd="coefficient_sd"), low=low, high=high),
        **_given(options, "refine", "seed"),
    )


def stability_settings(options: Namespace, network: NetworkSettings) -> StabilitySettings | None:
    """None unless one of its own options is given."""
    resampling = _given(options, "leave_out", method="resampling", sigma="replicate_sigma")
    replicates, spread = _given(options, "replicates"), options.replicate_coefficient_sd
    if not (options.stability or resampling or replicates or spread is not None):
        return None
    coefficient = Coefficient(network.coefficient.default, spread or 0.0)
    if spread:
        coefficient = Coefficient(coefficient.default, spread, *coefficient.three_sd_bounds)
    return StabilitySettings(
        network.search,
        network.binning,
        Resampling(**resampling),
        coefficient=coefficient,
        seed=network.seed,
        **replicates,
    )


def robustness_settings(options: Namespace) -> RobustnessSettings:
    elsewhere = options.predictions or options.rows_to_score
    sweep = _given(options, "decay", "final_sigma", sigma="sweep_sigma", iterations="levels")
    if sweep and options.no_sweep:
        raise InputError(
            "The sweep is both set and switched off. Leave out --no-sweep or the sweep's options."
        )
    # Each level multiplies the rows to be scored elsewhere, so there a sweep must be asked for.
    swept = bool(sweep) if elsewhere else not options.no_sweep
    noise = _given(options, "sigma", "scale", "category_rate", "correlated")
    judging = _given(options, "measure", "limit", "tolerance", "cutoff")
    return RobustnessSettings(
        **({"model": OWN} if elsewhere or names_model_file(options) else _given(options, "model")),
        noise=Noise(**noise, columns=_column_noise(options)),
        sweep=replace(DEFAULT_SWEEP, **sweep) if swept else None,
        **_given(options, "task", "repeats", "seed", "test_size", "split_seed"),
        **judging,
    )


def names_model_file(options: Namespace) -> bool:
    return options.model is not None and options.model not in MODEL_TITLES.keys() - {OWN}


def _column_noise(options: Namespace) -> dict[str, ColumnNoise]:
    columns: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for name in options.freeze or ():
        columns[name]["frozen"] = True
    for name, kind in options.noise_kind or ():
        columns[name]["kind"] = kind
    try:
        for name, size in options.noise_size or ():
            columns[name]["size"] = float(size)
        for name, low, high in options.noise_bounds or ():
            columns[name] |= {"low": float(low), "high": float(high)}
    except ValueError:
        raise InputError(f"The noise size and bounds of {name!r} must be numbers, after its name.") from None
    return {name: ColumnNoise(**own) for name, own in columns.items()}


def _given(options: Namespace, *same: str, **renamed: str) -> dict[str, Any]:
    """The options that were given, by the name of their field."""
    names = {name: name for name in same} | renamed
    return {field: value for field, name in names.items() if (value := getattr(options, name)) is not None}
