"""Tables to try the product on. Each is a CSV file's bytes, read as an upload would be."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.resources import files
from types import MappingProxyType
from typing import Any

from perturb_core.errors import check_choice
from perturb_core.tables.dataset import Dataset, Origin, Roles
from perturb_core.tables.examples.subscribers import sample_subscribers
from perturb_core.tables.reader import read_table


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    target: str
    csv: Callable[[], bytes]


def _synthetic() -> bytes:
    return sample_subscribers().to_csv(index=False, lineterminator="\n").encode()


def _textbook() -> bytes:
    # Stored, because make_regression's last digits depend on the machine's linear algebra library.
    return files(__name__).joinpath("textbook.csv").read_bytes()


def _breast_cancer() -> bytes:
    from sklearn.datasets import load_breast_cancer

    source = load_breast_cancer(as_frame=True)
    frame = source.data.assign(diagnosis=source.target_names[source.target])
    return frame.to_csv(index=False, lineterminator="\n").encode()


DEFAULT_EXAMPLE = "synthetic"
EXAMPLES: Mapping[str, Example] = MappingProxyType(
    {
        "synthetic": Example(
            "Subscribers (synthetic)",
            "Invented customers, sampled from a known network.",
            "annual_spend",
            _synthetic,
        ),
        "textbook": Example(
            "Textbook regression",
            "The 100 generated rows and five features on which the perturbation test is usually taught.",
            "y",
            _textbook,
        ),
        "breast-cancer": Example(
            "Breast cancer diagnosis",
            "Real measurements of cell nuclei in 569 biopsies, by Wolberg, Street and Mangasarian "
            "(UCI Machine Learning Repository), as shipped with scikit-learn.",
            "diagnosis",
            _breast_cancer,
        ),
    }
)


def load_example(key: str, **overrides: Any) -> Dataset:
    """One of `EXAMPLES` with its target set. The keywords are those of `read_table`."""
    check_choice("The example", key, EXAMPLES)
    example = EXAMPLES[key]
    source = example.csv()
    table = read_table(source, **overrides)
    target = example.target if example.target in table.frame else None
    return Dataset(example.title, table, Roles(target=target), Origin("example", key), source)
