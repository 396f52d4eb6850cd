"""The commands' options. Nothing slow is imported here.

An option that is not given stays None, and the settings' own default applies. The tests hold the defaults
and the choices that the help shows against those settings.
"""

from argparse import ArgumentParser, _ActionsContainer
from collections.abc import Callable
from pathlib import Path
from typing import Any

from perturb_core import __version__
from perturb_core.sampling import Coefficient, Schedule

_STATUSES = (
    "Exit status: 0 for success, a pass or a match; 1 for a failed verdict or a mismatch; 2 for bad input; "
    "3 for an inconclusive verdict."
)


def make_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="perturb",
        description="Show how robust a model is. With no command, open the dashboard.",
        epilog=_STATUSES,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"perturb {__version__}")
    dashboard = parser.add_argument_group("dashboard")
    _option(dashboard, "--model FILE", Path, "a joblib file that you trust, to test", dest="served_model")
    _option(dashboard, "--port N", int, "where to listen", "the first free one from 8501")
    dashboard.add_argument("--no-browser", action="store_true", help="do not open a browser")
    commands = parser.add_subparsers(dest="command", title="commands")
    for name, usage, summary, add_options in (
        ("learn", "FILE", "Learn a Bayesian network by Data Perturbation.", _learn),
        ("test", "FILE --target NAME", "Test whether a model's predictions hold under noise.", _test),
        ("replay", "RUN.json", "Compute a saved run again and say whether it matches.", _replay),
    ):
        usage = f"perturb {name} {usage} [options]"
        add_options(
            commands.add_parser(
                name, help=summary, description=summary, usage=usage, epilog=_STATUSES, allow_abbrev=False
            )
        )
    return parser


def _option(
    group: _ActionsContainer,
    usage: str,
    kind: Callable[[str], Any],
    help: str,
    shown: Any = None,
    **more: Any,
) -> None:
    """`usage` is the flag and a name for each of its values. `shown` is the default, for the help."""
    flag, *values = usage.split()
    if len(values) > 1:
        more["nargs"] = len(values)
    help += "" if shown is None else f" (default: {shown})"
    group.add_argument(
        flag, type=kind, metavar=values[0] if len(values) == 1 else tuple(values), help=help, **more
    )


def _switch(group: _ActionsContainer, flag: str, help: str, value: Any = True, **more: Any) -> None:
    group.add_argument(flag, action="store_const", const=value, help=help, **more)


def _learn(parser: ArgumentParser) -> None:
    _roles(parser, "the column to predict, for prediction drift and the algorithms that need one")
    search = parser.add_argument_group("search")
    algorithms = (
        "spanning-tree, hill-climbing, tabu, order, or with --target naive, augmented-naive, markov-blanket"
    )
    _option(search, "--algorithm NAME", str, algorithms, "tabu")
    _option(search, "--score NAME", str, "mdl or bic", "mdl")
    _option(
        search, "--require PARENT CHILD", str, "an arc that must be there", dest="required", action="append"
    )
    _option(search, "--forbid PARENT CHILD", str, "an arc that must not", dest="forbidden", action="append")
    _option(search, "--max-parents N", int, "the most arcs into one variable")
    tier = "columns of one tier; repeat it, earliest first: no tier points to an earlier one"
    _option(search, "--tier NAME", str, tier, dest="tiers", action="append", nargs="+")
    _option(search, "--bins N", int, "bins for a numeric column", 5)
    _option(search, "--binning METHOD", str, "quantile, width, kmeans or tree", "quantile")
    _option(search, "--gaps HOW", str, "missing values: state, drop or em", "state")

    schedule, coefficient = Schedule(), Coefficient()
    shaking = parser.add_argument_group("perturbation")
    _option(shaking, "--sigma S", float, "noise on the row weights at first", schedule.sigma)
    _option(shaking, "--decay D", float, "how it falls: 1 is a straight line", schedule.decay)
    _option(shaking, "--final-sigma S", float, "noise in the last iteration", schedule.final_sigma)
    _option(shaking, "--iterations N", int, "how often to learn again", schedule.iterations)
    _option(shaking, "--coefficient A", float, "the price of complexity", coefficient.default)
    _option(shaking, "--coefficient-sd SD", float, "the spread of its draws", coefficient.sd)
    _option(shaking, "--coefficient-bounds LOW HIGH", float, "their range", "a tenth of it, up to it")
    _switch(shaking, "--no-refine", "do not search on from each network", False, dest="refine")
    _option(shaking, "--seed N", int, "the same seed gives the same result", 0)

    stability = parser.add_argument_group(
        "arc confidence", "Any of these also finds which relationships hold."
    )
    _switch(stability, "--stability", "with the defaults")
    _option(stability, "--replicates N", int, "how many copies of the data", 100)
    _option(stability, "--resampling METHOD", str, "bootstrap, jackknife or perturbation", "bootstrap")
    _option(stability, "--replicate-sigma S", float, "noise for perturbation", 0.5)
    _option(stability, "--leave-out SHARE", float, "rows that the jackknife leaves out", 0.1)
    _option(stability, "--replicate-coefficient-sd SD", float, "spread of a random coefficient", 0.0)
    _reading(parser)
    _option(_outputs(parser), "--export FILE", Path, "write the network: .bif, .xml, .xdsl, .dot or .csv")


def _test(parser: ArgumentParser) -> None:
    _roles(parser, "the column to predict; optional for your own model")
    model = parser.add_argument_group("model")
    trained = "trained here: linear, ridge, tree, forest, boosting, neighbours or bayesian-network"
    source = model.add_mutually_exclusive_group()
    _option(source, "--model NAME|FILE", str, f"{trained}; or a joblib file that you trust", "linear")
    _option(source, "--rows-to-score OUT.csv", Path, "only write the perturbed rows, to be scored elsewhere")
    _option(source, "--predictions FILE", Path, "the predictions for those rows")
    _option(model, "--task NAME", str, "regression or classification", "follows the target")
    _option(model, "--test-size SHARE", float, "rows held out from training", 0.3)
    _option(model, "--split-seed N", int, "which rows those are", 42)

    noise = parser.add_argument_group("noise")
    _option(noise, "--sigma S", float, "the noise that the verdict is about", 0.01)
    _option(noise, "--scale NAME", str, "what it is measured in: sd, absolute, percent or quantile", "sd")
    _option(noise, "--category-rate SHARE", float, "how often a category is redrawn", "follows --sigma")
    _switch(noise, "--correlated", "follow the data's correlations")
    for usage, help in (
        ("--freeze NAME", "leave this column as it is"),
        ("--noise-size NAME MULTIPLE", "this column's noise, as a multiple of --sigma"),
        ("--noise-bounds NAME LOW HIGH", "this column's range, in place of the observed one"),
        ("--noise-kind NAME KIND", "treat this column as continuous, whole or category"),
    ):
        _option(noise, usage, str, help, action="append")
    _option(noise, "--repeats N", int, "draws for each row", 10)
    _option(noise, "--seed N", int, "the same seed gives the same result", 0)

    sweep = parser.add_argument_group("sweep, for the breaking point")
    _option(sweep, "--sweep-sigma S", float, "the strongest noise", 0.64)
    _option(sweep, "--decay D", float, "how the levels fall: 1 is a straight line", "evenly in ratio")
    _option(sweep, "--final-sigma S", float, "the weakest noise", 0.005)
    _option(sweep, "--levels N", int, "how many levels", 8)
    _switch(sweep, "--no-sweep", "test --sigma alone, as is the default for rows scored elsewhere")

    verdict = parser.add_argument_group("verdict")
    measures = "relative_move, rms, flip_rate or beyond_tolerance"
    _option(verdict, "--measure NAME", str, measures, "relative_move, or flip_rate for a classifier")
    _option(verdict, "--limit X", float, "the most drift that passes", 0.1)
    _option(verdict, "--tolerance X", float, "a move that is too far", "a tenth of the predictions' SD")
    _option(verdict, "--cutoff X", float, "a prediction at which your decision changes")
    _switch(verdict, "--no-diagnosis", "skip the weakest features and segments, which is quicker")
    _reading(parser)
    _switch(_outputs(parser), "--include-rows", "put the rows that move most in the report")


def _replay(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="RUN.json", help="from --save or the Report page")
    _option(parser, "--data FILE", Path, "the table, if it was uploaded or has moved")
    source = parser.add_mutually_exclusive_group()
    _option(source, "--model FILE", str, "the joblib file, if the run tested one; only one that you trust")
    _option(source, "--predictions FILE", Path, "the predictions, if the rows were scored elsewhere")
    _outputs(parser)


def _roles(parser: ArgumentParser, target: str) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV, Excel or Parquet table")
    roles = parser.add_argument_group("columns")
    _option(roles, "--target NAME", str, target)
    _option(roles, "--weight NAME", str, "a column of row weights")
    _switch(roles, "--counts", "the weights count rows, so they are not rescaled", dest="weights_are_counts")
    _option(roles, "--ignore NAME", str, "leave this column out", dest="ignored", action="append")
    _option(roles, "--include NAME", str, "keep this ID-like column", dest="included", action="append")


def _reading(parser: ArgumentParser) -> None:
    reading = parser.add_argument_group("reading", "Each is worked out from the file unless it is given.")
    _option(reading, "--encoding NAME", str, "such as utf-8 or cp1250")
    _option(
        reading, "--separator MARK", lambda mark: "\t" if mark in ("tab", r"\t") else mark, "one mark, or tab"
    )
    _option(reading, "--decimal MARK", str, "a dot or a comma")
    _option(reading, "--header-row N", int, "the line with the names, or 0 for none")
    _option(reading, "--missing TEXT", str, "a cell that means missing", action="append")
    _option(reading, "--kind NAME KIND", str, "read a column as number, category or date", action="append")
    _option(reading, "--sheet NAME", str, "of a workbook")
    _switch(reading, "--keep-rows", "keep rows that look like totals, notes or units")
    _switch(reading, "--day-first", "01/02 is in February", dest="day_first")
    _switch(reading, "--month-first", "01/02 is in January", False, dest="day_first")


def _outputs(parser: ArgumentParser) -> _ActionsContainer:
    outputs = parser.add_argument_group("output")
    _switch(outputs, "--json", "print the result as JSON")
    _option(outputs, "--report OUT.html", Path, "write the report, which opens offline")
    _option(outputs, "--save RUN.json", Path, "save the run, to load or replay")
    return outputs
