"""A packed bundle at the start of its process: its stored Dags, and how it gets ready for more."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dagwire._packed.catalogue import Catalogue
    from dagwire._packed.launch.bootstrap import BundleFile, RuntimeImporter
    from dagwire._packed.launch.environment import Environment


class PlatformError(Exception):
    """The bundle was packed for another kind of machine."""

    plain = True


class PackedBundle:
    """What `serving.serve` needs from a bundle's file."""

    def __init__(self, file: BundleFile, importer: RuntimeImporter) -> None:
        self._file = file
        self._importer = importer
        self._environment: Environment | None = None

    def stored_dags(self) -> list[bytes] | None:
        """Return the Dags that `pack` stored, or None if the bundle builds them at each parse."""
        self._file.check_python()
        extent = self._file.header["dags"]
        return None if extent is None else self._file.load(extent)

    def catalogue(self) -> Catalogue:
        """Make the bundle's libraries importable, unpacking them on a first start."""
        if self._environment is None:
            self._file.check_python()
            self._check_platform()
            from dagwire._packed.launch.environment import activate, provide_environment

            environment = provide_environment(self._file)
            self._importer.hand_over(environment.runtime)
            activate(environment)
            self._environment = environment
        from dagwire._packed.launch.packed_catalogue import PackedCatalogue

        return PackedCatalogue(self._file, self._environment)

    def _check_platform(self) -> None:
        wanted, found = self._file.header["platform"], this_platform()
        if wanted != found:
            raise PlatformError(
                f"the bundle {self._file.file.name} was packed for {wanted}, but this machine is "
                f"{found}: pack it with --platform"
            )


def this_platform() -> str:
    """Name this machine's system and processor, as a bundle's header does."""
    return f"{sys.platform} {os.uname().machine.replace('arm64', 'aarch64')}"
