"""A model from a local joblib file. Loading runs its code, so the user must trust the file."""

import os
import warnings
from pathlib import Path
from typing import Any

from perturb_core.drift.predictor import Predictor
from perturb_core.errors import InputError


def load_model(path: str | os.PathLike[str]) -> Any:
    import joblib
    from sklearn.exceptions import InconsistentVersionWarning

    name = Path(path).name
    try:
        with warnings.catch_warnings(action="error", category=InconsistentVersionWarning):
            model = joblib.load(path)
    except InconsistentVersionWarning as mismatch:
        saved = mismatch.original_sklearn_version
        raise InputError(
            f"{name} was saved with scikit-learn {saved}, but version {mismatch.current_sklearn_version} is "
            f"installed, and its predictions could be wrong. Save it again with this version, install "
            f"scikit-learn=={saved}, or score the perturbed rows elsewhere."
        ) from None
    except OSError as error:
        raise InputError(f"{name} could not be opened: {error.strerror or error}. Check the path.") from None
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"{name} needs code that is not installed here, or is in another version ({error}). "
            "Install the packages and versions that it was saved with."
        ) from None
    except Exception as error:
        raise InputError(
            f"{name} is not a joblib file that can be read here ({type(error).__name__}). "
            "Save the fitted model with joblib.dump."
        ) from None
    Predictor(model, None)
    return model
