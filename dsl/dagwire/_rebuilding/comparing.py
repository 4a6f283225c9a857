"""Decides which trials to make, and which parts of a Dag change between them, and why.

Nothing here knows what kind of Dag it is, or how a trial is started. To check any Dag, describe it
as a `Snapshot`, and give `find_changes` a function that builds it under given `Conditions`.
"""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple, TypeAlias

from dagwire._problems import Problem, Remark
from dagwire._rebuilding.snapshot import DAG_ID, TASK_IDS, DagPart, Sites, differences
from dagwire._rebuilding.trial import BuildResult, Conditions
from dagwire._sites import Span

Cause: TypeAlias = Literal["randomness", "clock", "zone", "seed"]
Trials: TypeAlias = Callable[[Sequence[Conditions]], Iterable[BuildResult | None]]
"""Makes a trial for each of the conditions, in order. None stands for one that gave no answer."""

FIRST_SEED = 1
_MOST_SEEDS = 7
_SECONDS_FOR_SEEDS = 4
"""Each seed needs an interpreter, so a project that is slow to import gets fewer."""
# Together these cover each month and weekday, the first, middle and last day, and hours around the
# clock.
_OTHER_DATES = [
    datetime(2200, month, day, hour, 5 * month - 5, month, tzinfo=UTC).timestamp()
    for month, day, hour in zip(
        range(1, 13),
        (1, 28, 15, 7, 11, 30, 1, 21, 2, 13, 25, 31),
        (0, 23, 12, 6, 18, 3, 9, 15, 21, 2, 8, 23),
        strict=True,
    )
]
_FAR_AHEAD = timedelta(days=63_239, hours=7, minutes=23, seconds=31, milliseconds=457)
"""About 173 years: past any date that code waits for, and still a date that pandas can hold."""

_IN_A_TASK = "work it out inside a task"
_WORDING: dict[Cause, tuple[str, str]] = {
    "randomness": ("comes out differently in each build", f"write a fixed value, or {_IN_A_TASK}"),
    "clock": ("is made from the clock", "read the date inside the task, from Context.logical_date"),
    "zone": (
        "follows this machine's time zone or its clock",
        "write a fixed date with its time zone, or read Context.logical_date inside the task",
    ),
    "seed": (
        "follows the order of a set, or a random choice",
        f"use sorted(...) on the set; for a random value, {_IN_A_TASK}",
    ),
}


class ChangingPart(NamedTuple):
    """A part of a Dag that is not the same in every build."""

    part: DagPart
    cause: Cause
    clock_reads: tuple[Span, ...]


def distant_conditions() -> Conditions:
    """Return conditions that differ from this process's in every way, for the first trial."""
    # These two are 26 hours apart, so one of them has another date than this machine.
    now = datetime.now(UTC)
    is_ahead = (now + timedelta(hours=14)).date() != now.astimezone().date()
    zone = "EAST-14" if is_ahead else "WEST+12"
    return Conditions((now + _FAR_AHEAD).timestamp(), zone, FIRST_SEED)


def find_changes(
    first: BuildResult,
    forks: Trials,
    interpreters: Trials | None = None,
    distant: Conditions | None = None,
    *,
    quick: BuildResult | None = None,
    may_act: bool = False,
) -> list[ChangingPart]:
    """Compare the real build, `first`, with trials. Usually one trial is enough.

    A change is reported only if two trials differ, and their conditions differ in one way at most.
    So whatever else sets the real build apart, such as a test's patches, is never blamed.

    Args:
        forks: Quick trials, which share this process's libraries and its hash seed.
        interpreters: Trials that start afresh. These are allowed side effects, at the true time.
        distant: The first trial's conditions, if the caller has already begun it.
        quick: What a fork gave under `distant`. If it equals `first`, it serves as the first trial.
        may_act: Forks are allowed side effects too, as this process has nothing that they can harm.
    """
    trials = interpreters or forks
    distant = distant or distant_conditions()
    is_alike = quick and (quick.snapshot, quick.mistakes) == (first.snapshot, first.mistakes)
    if quick and is_alike and not (quick.uses_sets and interpreters):
        return _found_by_persisting(first, distant, quick, forks, None)
    # A build that is allowed side effects must see the true time.
    present = distant._replace(clock=time.time(), side_effects=may_act or interpreters is not None)
    for conditions in (distant, present):
        (built,) = trials([conditions])
        if conditions is present and (built is None or built.mistakes > first.mistakes):
            warn_of_no_trial(dag_id for dag_id, _, _ in first.snapshot)
        if built is None or (conditions is distant and built.mistakes > first.mistakes):
            continue
        if changes := _explained(first, conditions, built, trials, trials is interpreters):
            return changes
        if built.snapshot == first.snapshot or not built.was_stopped:
            return _found_by_persisting(first, conditions, built, forks, interpreters)
    return []


def warn_of_no_trial(dag_ids: Iterable[str]) -> None:
    """Warn that these Dags could not be built again, and so were not checked for changes."""
    logging.getLogger("dagwire").warning(
        "dagwire could not build %s a second time, so it has not checked for changes between "
        "builds. Move connections, subprocesses and slow work from import time into tasks.",
        ", ".join(map(repr, sorted(set(dag_ids)))),
    )


def change_problems(changes: Sequence[ChangingPart], sites: Sites) -> list[Problem]:
    """Return a problem for each change, at the line where its part is written."""
    problems = []
    reshaped = {change.part.dag_id for change in changes if change.part.name == TASK_IDS}
    for part, cause, clock_reads in changes:
        if part.dag_id in reshaped and part.name == f"the task {part.task_id!r}":
            continue
        site = sites.get(part) or sites.get(DagPart(part.dag_id, None, DAG_ID))
        verb, fix = _WORDING[cause]
        if cause == "clock" and part.name.endswith("_date"):
            fix = f'write a fixed date, such as {part.name}="2026-01-01T00:00:00+00:00"'
        elif part.name.startswith("the default"):
            fix = f"default to None, and {_IN_A_TASK}"
        reads = clock_reads if cause == "clock" else ()
        if site and any(read[:2] == site.locate()[:2] for read in reads):
            reads = ()
        what = part.name if site else f"whether there is a Dag {part.dag_id!r}"
        message = f"{what} {verb}, so the Dag would change from one parse to the next"
        remarks = tuple(Remark("the build reads the clock", read) for read in reads[:3])
        problems.append(Problem(message, site or next(iter(reads), None), remarks, fix))
    return problems


def _differing(one: BuildResult, other: BuildResult) -> list[DagPart]:
    is_whole = one.mistakes == other.mistakes
    return differences(one.snapshot, other.snapshot, with_missing_dags=is_whole)


def _found_by_persisting(
    first: BuildResult,
    base: Conditions,
    seen: BuildResult,
    forks: Trials,
    interpreters: Trials | None,
) -> list[ChangingPart]:
    """Make more trials, because one trial can miss a change such as `today().day == 1`."""
    rounds: list[tuple[Trials, list[Conditions]]] = []
    if seen.clock_reads or seen.uses_random:
        dates = enumerate(_OTHER_DATES, FIRST_SEED + 1)
        rounds.append((forks, [Conditions(clock, None, seed) for seed, clock in dates]))
    if seen.uses_sets and interpreters:
        count = max(1, min(_MOST_SEEDS, int(_SECONDS_FOR_SEEDS / seen.seconds)))
        seeds = range(FIRST_SEED + 1, FIRST_SEED + 1 + count)
        rounds.append((interpreters, [base._replace(seed=seed) for seed in seeds]))
    for trials, further in rounds:
        for conditions, built in zip(further, trials(further), strict=True):
            if built and built.mistakes <= first.mistakes:
                if changes := _explained(first, conditions, built, trials, trials is not forks):
                    return changes
    return []


def _explained(
    first: BuildResult, base: Conditions, seen: BuildResult, trials: Trials, has_hash_seed: bool
) -> list[ChangingPart]:
    """Change one condition at a time, until each difference between two builds has a cause."""
    unexplained = set(_differing(first, seen))
    changes: dict[DagPart, ChangingPart] = {}
    for cause, conditions in _variations(base, seen.uses_random or has_hash_seed):
        if not unexplained:
            break
        (built,) = trials([conditions])
        for part in _differing(seen, built) if built else ():
            changes.setdefault(part, ChangingPart(part, cause, seen.clock_reads))
            if part.name == DAG_ID:  # An id that changes is another part in each build.
                for other in [each for each in unexplained if each.name == DAG_ID]:
                    changes.setdefault(other, ChangingPart(other, cause, seen.clock_reads))
        unexplained -= changes.keys()
    # A Dag that only the trials have is mostly one of the real build's, under another id.
    real = [c for part, c in changes.items() if part.name != DAG_ID or part in first.snapshot]
    return real or list(changes.values())[:1]


def _variations(base: Conditions, with_seeds: bool) -> Iterator[tuple[Cause, Conditions]]:
    yield "randomness", base
    yield "clock", base._replace(clock=time.time())
    if base.zone:
        yield "zone", base._replace(zone=None)
    # Two items of a set have the same order under half of all seeds.
    for step in range(1, 13) if with_seeds else ():
        yield "seed", base._replace(seed=base.seed + step)
