import json
from types import SimpleNamespace

import pytest

from perturb_core.cli import main
from tests.shop import shop


@pytest.fixture
def perturb(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds shop.csv."""
    monkeypatch.chdir(tmp_path)
    shop().to_csv("shop.csv", index=False)

    def run(line, *more):
        try:
            status = main([*line.split(), *more])
        except SystemExit as exit:
            status = exit.code
        out, err = capsys.readouterr()
        # A strict reader, as other languages have: NaN is not JSON.
        parsed = json.loads(out, parse_constant=pytest.fail) if out and "--json" in line else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return run
