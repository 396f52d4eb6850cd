"""A network as a file for other programs."""

import re
import tempfile
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import pandas as pd

from perturb_core.errors import InputError
from perturb_core.files import write_atomically
from perturb_core.network.agrum import numbered, to_pyagrum
from perturb_core.network.variables import distinct_names
from perturb_core.tables.spreadsheet import to_csv
from perturb_core.tables.wording import quoted

if TYPE_CHECKING:
    from perturb_core.network.network import Network

UNUSED_LABEL = "(unused)"
_BIF_KEYWORDS = frozenset(
    {"network", "variable", "probability", "property", "type", "discrete", "default", "table"}
)
_CONTROL = re.compile(r"[\s\x00-\x1f\ud800-\udfff\ufffe\uffff]+")


@dataclass(frozen=True)
class Names:
    """What a format calls the nodes and their states."""

    nodes: list[str]
    labels: list[list[str]]


@dataclass(frozen=True)
class Format:
    title: str
    write: Callable[["Network", Names], bytes]
    rewrite_name: Callable[[str], str]
    rewrite_label: Callable[[str], str] | None = None
    """None where the format holds no probabilities."""


def format_suffix(path: str | PathLike[str]) -> str:
    """The key in `FORMATS` that a file's name asks for."""
    suffix = Path(path).suffix.lower()
    suffix = {".xmlbif": ".xml", ".bifxml": ".xml", ".gv": ".dot"}.get(suffix, suffix)
    if suffix not in FORMATS:
        known = ", ".join(f"{ending} ({form.title})" for ending, form in FORMATS.items())
        raise InputError(
            f"The name {quoted(Path(path).name)} does not give a format. End it with one of {known}."
        )
    return suffix


def save(network: "Network", path: str | PathLike[str]) -> list[str]:
    suffix = format_suffix(path)
    write_atomically(path, file_content(network, suffix))
    return rewriting_notes(network, suffix)


def file_content(network: "Network", suffix: str) -> bytes:
    return FORMATS[suffix].write(network, _names(network, FORMATS[suffix]))


def rewriting_notes(network: "Network", suffix: str) -> list[str]:
    form = FORMATS[suffix]
    names, notes = _names(network, form), []
    for variable, name, labels in zip(network.states.variables, names.nodes, names.labels, strict=True):
        if name != str(variable.name):
            notes.append(
                f"{form.title} cannot hold the name {quoted(variable.name)}, so it is {quoted(name)}."
            )
        if pairs := [pair for pair in zip(variable.labels, labels, strict=False) if pair[0] != pair[1]]:
            changes = ", ".join(f"{quoted(old)} is {quoted(new)}" for old, new in pairs)
            notes.append(f"{form.title} cannot hold some states of {quoted(variable.name)}, so {changes}.")
        if len(labels) > variable.size:
            notes.append(
                f"{form.title} needs two states, so {quoted(variable.name)} also has {quoted(labels[-1])}, "
                "with the probability 0."
            )
    return notes


def _names(network: "Network", form: Format) -> Names:
    labels = [
        _rewritten(variable.labels + [UNUSED_LABEL] * (variable.size == 1), form.rewrite_label)
        if form.rewrite_label
        else []
        for variable in network.states.variables
    ]
    return Names(_rewritten([str(node) for node in network.nodes], form.rewrite_name), labels)


def _rewritten(texts: Sequence[str], rewrite: Callable[[str], str]) -> list[str]:
    """Distinct, and a text that needs no change never gives way to one that does."""
    order = sorted(range(len(texts)), key=lambda at: rewrite(texts[at]) != texts[at])
    distinct = dict(zip(order, distinct_names([rewrite(texts[at]) for at in order]), strict=True))
    return [distinct[at] for at in range(len(texts))]


def _one_line(text: str) -> str:
    return _CONTROL.sub(" ", text).strip() or "_"


def _identifier(text: str) -> str:
    text = re.sub(r"(?<!\w)-(?=\d)", "minus_", text)
    letters = "".join(
        letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter)
    )
    plain = "_".join(re.findall(r"\w+", letters, re.ASCII))
    return plain if plain[:1].isalpha() and plain not in _BIF_KEYWORDS else f"x_{plain}"


def _bif_label(text: str) -> str:
    return text if re.fullmatch(r"0|[1-9][0-9]{0,8}", text) else _identifier(text)


def _written(save_as: Callable[[str], Any]) -> bytes:
    """pyAgrum writes to files only."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network")
        save_as(str(path))
        return path.read_bytes()


def _bif(network: "Network", names: Names) -> bytes:
    return _written(to_pyagrum(network.probabilities, names.nodes, names.labels).saveBIF)


# pyAgrum does not escape XML, so it writes stand-ins, and the names go in afterwards.
def _xmlbif(network: "Network", names: Names) -> bytes:
    root = ElementTree.fromstring(_written(numbered(network.probabilities).saveBIFXML))
    for variable in root.iter("VARIABLE"):
        labels = names.labels[int(variable.findtext("NAME", "")[1:])]
        for outcome, label in zip(variable.findall("OUTCOME"), labels, strict=True):
            outcome.text = label
        for extra in variable.findall("PROPERTY"):
            variable.remove(extra)
    for path in (".//VARIABLE/NAME", ".//FOR", ".//GIVEN"):
        for element in root.findall(path):
            element.text = names.nodes[int(str(element.text)[1:])]
    return _xml(root)


def _xdsl(network: "Network", names: Names) -> bytes:
    labels = [[f"s{state}" for state in range(len(states))] for states in names.labels]
    ids = _rewritten(names.nodes, _identifier)
    root = ElementTree.fromstring(_written(to_pyagrum(network.probabilities, ids, labels).saveXDSL))
    places = {name: at for at, name in enumerate(ids)}
    for table in root.iter("cpt"):
        for state, label in zip(
            table.findall("state"), names.labels[places[table.attrib["id"]]], strict=True
        ):
            state.set("id", label)
    for node in root.iter("node"):
        for name in node.iter("name"):
            name.text = names.nodes[places[node.attrib["id"]]]
    return _xml(root)


def _xml(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)


def _dot(network: "Network", names: Names) -> bytes:
    """Not pyAgrum's, which leaves quotes in names unescaped."""
    ids = {
        node: '"{}"'.format(name.replace("\\", "\\\\").replace('"', '\\"'))
        for node, name in zip(network.nodes, names.nodes, strict=True)
    }
    lines = [*ids.values(), *(f"{ids[parent]} -> {ids[child]}" for parent, child in network.arcs)]
    return ("digraph network {\n" + "".join(f"  {line};\n" for line in lines) + "}\n").encode()


def _arc_csv(network: "Network", names: Names) -> bytes:
    named = dict(zip(network.nodes, names.nodes, strict=True))
    rows = [(named[parent], named[child], force) for (parent, child), force in network.arc_forces.items()]
    return to_csv(pd.DataFrame(rows, columns=["parent", "child", "force"]))


FORMATS: Mapping[str, Format] = MappingProxyType(
    {
        ".bif": Format("BIF", _bif, _identifier, _bif_label),
        ".xml": Format("XMLBIF", _xmlbif, _one_line, _one_line),
        ".xdsl": Format("XDSL", _xdsl, _one_line, _one_line),
        ".dot": Format("DOT", _dot, _one_line),
        ".csv": Format("arc CSV", _arc_csv, str),
    }
)
