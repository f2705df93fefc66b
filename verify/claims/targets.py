"""From what a user names on the command line to module files."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from verify.errors import InputError
from verify.model.law import suggestion

LOCAL = Path("theorems")


@dataclass(frozen=True)
class Target:
    text: str
    paths: tuple[Path, ...]
    selector: str | None = None
    """An id, or a label."""


def library() -> Path:
    """The bundled theorems: inside the package when it is installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "library" if (package / "library").is_dir() else package.parent / "theorems"


def resolve(targets: Sequence[str], bundled: bool = False) -> list[Target]:
    """A target is a path, or a name in ./theorems and then in the library. `bundled` means the library alone."""
    if targets:
        return [_target(text, [library()] if bundled else [LOCAL, library()]) for text in targets]
    if not bundled and not LOCAL.is_dir():
        raise InputError(f"there is no theorems folder in {Path.cwd()}. Name a module, or use --library.")
    return [_target(str(library() if bundled else LOCAL), [])]


def shown_path(path: Path) -> str:
    return path.relative_to(Path.cwd()).as_posix() if path.is_relative_to(Path.cwd()) else str(path)


def _target(text: str, folders: list[Path]) -> Target:
    name, marked, selector = text.partition("::")
    if not name or (marked and not selector):
        raise InputError(f"{text!r} is not a target. Write NAME or NAME::CLAIM.")
    named = [path for folder in folders for path in _modules(folder)]
    matches = [path for path in named if name in (path.stem, path.name)]
    # A bare name is looked up first: a folder of results that happens to share it is not what is meant.
    if Path(name).is_file() and name.endswith(".py"):
        paths = [Path(name).resolve()]
    elif matches:
        paths = next(found for folder in folders if (found := [path for path in _modules(folder) if path in matches]))
    elif Path(name).is_dir():
        paths = _modules(Path(name))
    elif Path(name).exists():
        raise InputError(f"{name} is not a Python module. To check claims on a model, use --model.")
    elif Path(f"{name}.py").is_file():
        paths = [Path(f"{name}.py").resolve()]
    else:
        hint = " Write NAME::CLAIM." if ":" in name else suggestion(Path(name).stem, [path.stem for path in named])
        raise InputError(f"there is no file or theorem named {name!r}.{hint}")
    return Target(text, tuple(paths), selector or None)


def _modules(folder: Path) -> list[Path]:
    found = (path for path in folder.rglob("*.py") if path.name != "__init__.py")
    return sorted(
        path.resolve() for path in found if not any(p.startswith(".") for p in path.relative_to(folder).parts)
    )
