"""`perturb learn`, `perturb test` and `perturb replay`. Each returns a word that sets the exit status."""

import json
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from perturb_core.cli import settings
from perturb_core.cli.terminal import complain, printable, progress_bar, say
from perturb_core.drift import MODELS, ScoredElsewhere, load_model
from perturb_core.errors import InputError
from perturb_core.files import write_atomically
from perturb_core.network.export import format_suffix
from perturb_core.report.document import write_report
from perturb_core.report.network import run_network
from perturb_core.report.network_summary import network_sentences
from perturb_core.report.record import Part, RunRecord, record_run
from perturb_core.report.replay import replay_run, run_part
from perturb_core.report.robustness import run_robustness
from perturb_core.report.robustness_models import NETWORK, OWN
from perturb_core.report.robustness_studies import rows_to_score
from perturb_core.report.saved import as_plain, load_run, save_run
from perturb_core.report.tables import tables
from perturb_core.tables import Dataset, read_table
from perturb_core.tables.spreadsheet import to_csv

_INPUTS = ("file", "data", "model", "predictions")
_OUTPUTS = ("report", "save", "export", "rows_to_score")


def run(options: Namespace) -> str:
    if options.served_model or options.port is not None or options.no_browser:
        raise InputError(f"Options before “{options.command}” are the dashboard's. Put the command first.")
    _check_outputs(options)
    return {"learn": learn, "test": test, "replay": replay}[options.command](options)


def learn(options: Namespace) -> str:
    network = settings.network_settings(options)
    stability = settings.stability_settings(options, network)
    if options.export:
        format_suffix(options.export)
    # As on the Data page. A target changes the network only where the algorithm or the binning uses one.
    dataset = _read(options).with_default_target()
    with progress_bar() as progress:
        result = run_network(dataset, network, progress=progress)
        parts = {"network": Part(network, result.findings)}
        if stability:
            parts["stability"] = run_part("stability", dataset, stability, progress=progress)
    record, findings = record_run(dataset, **parts), result.findings
    _write_files(options, record)
    _note(*findings.notes, *(result.run.network.save(options.export) if options.export else ()))
    if options.json:
        plain = as_plain(record)
        _print_json(plain, "network", gain=findings.gain, stability=plain["stability"])
        return "done"
    say(*network_sentences(findings))
    say(f"Score: {findings.score:,.1f} {findings.unit} (plain learner: {findings.baseline_score:,.1f}).")
    _print_table(record, "arcs")
    if record.stability:
        say("", record.stability.findings.headline, *record.stability.findings.details)
        _print_table(record, "relationships")
    return "done"


def test(options: Namespace) -> str:
    chosen = settings.robustness_settings(options)
    if options.target is None and chosen.model != OWN:
        raise InputError(
            "Name the column to predict with --target, or give your own model with --model FILE."
        )
    if options.include_rows and not options.report:
        raise InputError("--include-rows is about the report. Name its file with --report.")
    if options.rows_to_score and (options.report or options.save or options.json):
        raise InputError("--rows-to-score tests nothing yet. Ask for the results along with --predictions.")
    model = _own_model(options) if chosen.model == OWN else None
    dataset = _read(options)
    _note(*dataset.warnings)
    if options.rows_to_score:
        rows = rows_to_score(dataset, chosen)
        write_atomically(options.rows_to_score, to_csv(rows))
        say(
            f"Wrote {len(rows):,} rows. Score them, and run the same command with --predictions in its place."
        )
        return "done"
    with progress_bar() as progress:
        result = run_robustness(
            dataset, chosen, model=model, progress=progress, diagnose=not options.no_diagnosis
        )
    findings = result.findings
    record = record_run(dataset, robustness=Part(chosen, findings))
    _write_files(options, record, result.test.worst_rows() if options.include_rows else None)
    _note(*findings.notes)
    if options.json:
        summary = findings.summary.replace([float("inf"), -float("inf")], None).astype(object)
        _print_json(
            as_plain(record), "robustness", summary=summary.where(summary.notna(), None).to_dict("records")
        )
        return findings.verdict
    say(findings.sentence, findings.model)
    if findings.breaking_point and chosen.sweep:
        say(findings.breaking_point.sentence)
    if diagnosis := findings.diagnosis:
        say(diagnosis.sentence, *(segment.sentence for segment in diagnosis.segments))
    _print_table(record, "drift")
    return findings.verdict


def replay(options: Namespace) -> str:
    saved = load_run(options.file)
    if options.data is None and saved.data.origin.kind == "path":
        options.data = saved.data.path
        _check_outputs(options)
    with progress_bar() as progress:
        result = replay_run(saved, options.data, model=_own_model(options), progress=progress)
    _write_files(options, result.recomputed)
    if options.json:
        document = {
            "verdict": result.verdict,
            "matches": result.verdict == "match",
            "sentences": result.sentences,
            "differences": [asdict(difference) for difference in result.differences],
            "run": as_plain(result.recomputed),
        }
        say(json.dumps(document))
    else:
        say(*result.sentences)
    return result.verdict


def _check_outputs(options: Namespace) -> None:
    """Before the work, so that a slip costs neither the result nor a file."""
    given = vars(options)
    taken = [Path(given[name]).resolve() for name in _INPUTS if given.get(name)]
    for path in (given[name] for name in _OUTPUTS if given.get(name)):
        final = path.resolve()
        if any(
            final == other or (final.exists() and other.exists() and final.samefile(other)) for other in taken
        ):
            raise InputError(f"This command already reads or writes {path}. Choose another name to write to.")
        if not final.parent.is_dir() or (final.exists() and not final.is_file()):
            raise InputError(f"{path} cannot be written. Name a file in a folder that exists.")
        taken.append(final)


def _read(options: Namespace) -> Dataset:
    dataset = settings.read_dataset(options)
    _note(*dataset.table.notes)
    return dataset


def _own_model(options: Namespace) -> Any:
    if options.predictions:
        return ScoredElsewhere(read_table(options.predictions).frame)
    if options.model is not None and not Path(options.model).is_file():
        names = f", nor one of {', '.join([*MODELS, NETWORK])}" if options.command == "test" else ""
        raise InputError(f"The model {options.model!r} is not a file{names}. Check the name.")
    return None if options.model is None else load_model(options.model)


def _write_files(options: Namespace, record: RunRecord, worst_rows: pd.DataFrame | None = None) -> None:
    if options.save:
        save_run(record, options.save)
    if options.report:
        write_report(record, options.report, worst_rows)


def _note(*notes: str) -> None:
    for note in notes:
        complain(f"Note: {note}")


def _print_json(plain: dict[str, Any], job: str, **more: Any) -> None:
    """The findings stand at the top level, where `jq .verdict` finds them."""
    about = {"settings": plain[job]["settings"], "data": plain["data"], "versions": plain["versions"]}
    say(json.dumps(plain[job]["findings"] | more | about))


def _print_table(record: RunRecord, name: str) -> None:
    table = next(table for table in tables(record) if table.name == name)
    if len(table.frame):
        say("", table.title, *table.text.map(printable).to_string(index=False).split("\n"))
