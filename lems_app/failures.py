"""Putting a failure into words: its cause, and what to try."""

import errno

from bitext import InputError

_NO_MEMORY = ("out of memory", "can't allocate memory")
_NO_SPACE = ("no space left on device", "disk quota exceeded", "file too large")


def explain(error: BaseException) -> str | None:
    """One message for a failure that the user can mend. None for a fault in the program."""
    if isinstance(error, InputError):
        return str(error)
    # torch, safetensors and Arrow each wrap the system's error in a class of their own.
    text = str(error).lower()
    if any(sign in text for sign in _NO_SPACE):
        return (
            "The disk is full. Stored runs are unharmed. Free some space (`lems runs` shows each run's size) "
            "or set LEMS_HOME to a folder on another disk, then ask again."
        )
    if isinstance(error, MemoryError) or any(sign in text for sign in _NO_MEMORY):
        where = "GPU" if any(name in text for name in ("cuda", "mps backend")) else "machine"
        instead = "the CPU (--device cpu)" if where == "GPU" else "fewer pairs (--limit)"
        return f"The {where} ran out of memory. Close other programs, or try smaller batches or {instead}."
    if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        return (
            f"Cannot use {error.filename or 'a file'}: {error.strerror}. Change its permissions; "
            "if it is where runs are kept, set LEMS_HOME to a folder that you can write to."
        )
    if isinstance(error, OSError) and error.filename:
        return f"Cannot use {error.filename}: {error.strerror}. Check that path, and LEMS_HOME."
    return None


def explain_any(error: BaseException) -> str:
    return explain(error) or f"{type(error).__name__}: {error}. This is a fault in LEMS Explorer."
