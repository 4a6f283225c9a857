"""The `include` and `exclude` patterns of `[tool.dagwire]`."""

from __future__ import annotations

from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from dagwire._problems import DagError, Problem, did_you_mean
from dagwire_codegen.packing.project import place_of, read_toml

PathParts = tuple[str, ...]
"""A path inside the project, split at its slashes."""


class Pattern:
    """A glob, read as a line of .gitignore is: with no slash inside, it matches at any depth."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.anchored = "/" in text.rstrip("/")
        self.path = tuple(part for part in text.split("/") if part not in ("", "."))
        self._steps = self.path if self.anchored else ("**", *self.path)

    def matches(self, parts: PathParts, is_folder: bool) -> bool:
        """Whether the pattern matches this file or folder itself."""
        if self.text.endswith("/") and not is_folder:
            return False
        return parts == self.path or len(self._steps) in self._positions(parts)

    def leads_into(self, parts: PathParts) -> bool:
        """Whether the pattern could match something inside this folder."""
        return any(position < len(self._steps) for position in self._positions(parts))

    def names(self, parts: PathParts) -> bool:
        """Whether the pattern spells out this path, or a path inside it, with no wildcard."""
        return self.path[: len(parts)] == parts

    def _positions(self, parts: PathParts) -> set[int]:
        """Return each number of the pattern's steps that the path `parts` can match."""
        steps, end = self._steps, len(self._steps)
        positions = {0}
        for part in parts:
            for position in range(end):
                if position in positions and steps[position] == "**":
                    positions.add(position + 1)
            matched = {at for at in positions if at < end and fnmatchcase(part, steps[at])}
            positions = {at + 1 for at in matched} | {at for at in matched if steps[at] == "**"}
        return positions


class Patterns(NamedTuple):
    """The user's patterns, which add files to those that git lists or remove some."""

    include: list[Pattern]
    exclude: list[Pattern]


def read_patterns(project: Path) -> Patterns:
    """Read `[tool.dagwire]` from the project's pyproject.toml. Raises DagError."""
    file = project / "pyproject.toml"
    table = read_toml(file).get("tool", {}).get("dagwire", {}) if file.is_file() else {}
    if not isinstance(table, dict):
        raise DagError([Problem("tool.dagwire must be a table", place_of("dagwire", file))])
    for key, texts in table.items():
        if key not in Patterns._fields:
            fix = did_you_mean(key, Patterns._fields) or "it has 'include' and 'exclude'"
            message = f"[tool.dagwire] has no setting {key!r}"
            raise DagError([Problem(message, place_of(key, file), fix=fix)])
        if not (isinstance(texts, list) and all(isinstance(text, str) for text in texts)):
            message = f"[tool.dagwire] {key} must be a list of paths or patterns"
            raise DagError([Problem(message, place_of(key, file))])
        for text in texts:
            if text.startswith("!") or ".." in text.split("/") or not Pattern(text).path:
                message = f"{text!r} is not a pattern for files inside the project"
                fix = "use include and exclude in place of '!', and a link in place of '..'"
                raise DagError([Problem(message, place_of(text, file), fix=fix)])
    return Patterns(*([*map(Pattern, table.get(key, []))] for key in Patterns._fields))
