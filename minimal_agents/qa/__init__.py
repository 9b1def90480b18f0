"""Question answering over a folder of text files, with no embeddings: only grep and read_lines.

`file_agent` plans for itself. `SearchFirst` does the searching in code, for a model that cannot.
The fixed workflow is in `minimal_agents.qa.workflow`, which needs LangChain.
"""

from minimal_agents.qa.agent import SYSTEM_PROMPT, file_agent
from minimal_agents.qa.search_first import SearchFirst

__all__ = ["SYSTEM_PROMPT", "SearchFirst", "file_agent"]
