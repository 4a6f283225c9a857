"""What a packed bundle answers when Airflow asks for its Dags, or for one task."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dagwire._model.plan import TaskPlan
    from dagwire._packed.catalogue import BundleCatalogue
    from dagwire._packed.launch.bootstrap import BundleFile, RuntimeImporter
    from dagwire._packed.launch.cache import Cache

_NEEDED_BY_TASKS = ("dagwire._packed.launch.index", "dagwire._packed.unwired")


class PlatformError(Exception):
    plain = True


class PackedCatalogue:
    def __init__(self, bundle: BundleFile, importer: RuntimeImporter) -> None:
        self._bundle = bundle
        self._importer = importer
        self._header = bundle.header
        self._project: str | None = None

    def dags(self) -> tuple[list[bytes], list[str]]:
        self._bundle.check_python()
        if self._header["dags"] is not None:
            return self._bundle.load(self._header["dags"]), []
        self.prepare()
        self._enter_project()
        return self._built(self._bundle.load(self._header["dag_modules"])).dags()

    def first_inputs(self, dag_id: str, task_id: str) -> list[str]:
        return self._look_up("first_inputs", dag_id, task_id) or []

    def task(self, dag_id: str, task_id: str) -> TaskPlan | None:
        entry = self._look_up("index", dag_id, task_id)
        if entry is not None:
            root, module, frozen = entry
            self._enter_project(root)
            if frozen is not None:
                from dagwire._packed.frozen import thaw
                from dagwire._packed.unwired import Unwired

                with Unwired(lambda module: self._look_up("twins", module)):
                    return thaw(frozen)
            if plan := self._built([module]).task(dag_id, task_id):
                return plan
        elif self._header["dags"] is not None:
            return None
        # Built here, a Dag may have tasks that it did not have when it was packed.
        self._enter_project()
        return self._built(self._bundle.load(self._header["dag_modules"])).task(dag_id, task_id)

    def _look_up(self, index: str, *key: str) -> Any:
        from dagwire._packed.launch.index import look_up

        return look_up(self._bundle, index, *key)

    def prepare(self) -> None:
        """Make the runtime and the libraries importable, unpacking them on a first start."""
        if self._project is not None:
            return
        from dagwire._packed.launch.cache import Cache

        self._bundle.check_python()
        self._check_platform()
        cache = Cache("unpacked")
        folders = {
            kind: self._unpacked(cache, kind, *archive)
            for kind, archive in self._header["archives"].items()
        }
        self._importer.hand_over(folders["runtime"])
        add_libraries(folders["runtime"], folders["libraries"], self._header["has_pth"])
        self._project = folders["project"]
        for name in _NEEDED_BY_TASKS:
            __import__(name)

    def _unpacked(
        self, cache: Cache, kind: str, offset: int, size: int, digest: str, unpacked_size: int
    ) -> str:
        def fill(folder: str) -> None:
            from dagwire._packed.launch.unpacking import unpack

            unpack(self._bundle, offset, size, digest, folder)

        name = f"{kind}-{digest[:32]}-{sys.implementation.cache_tag}"
        return cache.provide(name, unpacked_size, fill)

    def _check_platform(self) -> None:
        wanted, found = self._header["platform"], this_platform()
        if wanted != found:
            raise PlatformError(
                f"the bundle {self._bundle.file.name} was packed for {wanted}, but this machine is "
                f"{found}: pack it with --platform"
            )

    def _enter_project(self, *first: str) -> None:
        assert self._project is not None
        add_project(self._project, [*first, *self._header["roots"]])

    def _built(self, modules: list[str]) -> BundleCatalogue:
        from dagwire._packed.building import build
        from dagwire._packed.catalogue import BundleCatalogue
        from dagwire._packed.refusals import refusals

        return BundleCatalogue(lambda: build(modules), self._header["queue"], refusals)


def this_platform() -> str:
    return f"{sys.platform} {os.uname().machine.replace('arm64', 'aarch64')}"


def add_libraries(runtime: str, libraries: str, has_pth: bool) -> None:
    """After the standard library, where site-packages would be."""
    import site

    site.setquit()  # Scripts call exit(), which -S leaves out.
    sys.path += [runtime, libraries]
    if has_pth:
        site.addsitedir(libraries)


def add_project(folder: str, roots: list[str]) -> None:
    """Before everything else, as when the project's files are run."""
    paths = [os.path.normpath(os.path.join(folder, root)) for root in roots]
    sys.path[:] = dict.fromkeys([*paths, *sys.path])
