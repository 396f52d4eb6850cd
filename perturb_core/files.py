"""Writing a file whole or not at all."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from perturb_core.errors import InputError
from perturb_core.tables.wording import quoted


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """If anything fails, a file that was already there stays as it was."""
    final = Path(path).resolve()
    draft = final.parent / f".perturb-{secrets.token_hex(8)}"
    try:
        if final.exists() and not final.is_file():
            raise OSError(0, "it is not an ordinary file")
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                draft.chmod(final.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(final)
    except OSError as error:
        raise InputError(
            f"{quoted(path)} could not be written: {error.strerror}. Choose another name or folder."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
