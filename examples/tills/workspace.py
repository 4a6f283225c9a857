"""Tasks that several Dags share."""

import logging
import shutil
import tempfile
from pathlib import Path

from dagwire import Builder, Context


class Workspace:
    @Builder.Task
    def make_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="work-"))

    @Builder.Task
    def remove_folder(self, folder: Path) -> None:
        shutil.rmtree(folder)

    @Builder.Task
    def page_oncall(self, ctx: Context) -> None:
        logging.getLogger(__name__).error("%s failed in run %s", ctx.dag_id, ctx.run_id)
