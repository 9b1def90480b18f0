"""Tools that read, search and edit the text files under one folder."""

from minimal_agents.toolkits.files.tools import FileTools

__all__ = ["FileTools"]
