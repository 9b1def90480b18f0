"""Two parts of Jupyter's server, changed for the course."""

import re
from pathlib import Path
from typing import Any

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupyter_server_terminals.terminalmanager import TerminalManager

from minimal_course.contents import COPIES


class Files(AsyncLargeFileManager):
    """Whichever link leads to a lesson, the student's copy opens. A saved original could not be updated."""

    def _get_os_path(self, path: str) -> str:
        copy = re.sub(r"^/?lessons(?=/[^/]+/[^/]+\.ipynb$)", COPIES, path)
        return str(super()._get_os_path(copy if Path(self.root_dir, copy).is_file() else path))  # type: ignore[no-untyped-call]


class Terminals(TerminalManager):
    """Each opens beside course.py, whatever folder the file browser shows."""

    shell_command: Any  # a list, though its base class says str

    def create(self, **options: Any) -> Any:
        self.shell_command = [word for word in self.shell_command if word != "-l"]  # a login would reset PATH
        return super().create(**options | {"cwd": self.extra_env["JUPYTER_SERVER_ROOT"]})
