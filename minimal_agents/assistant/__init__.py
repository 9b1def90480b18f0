"""A research assistant: it keeps within a context budget, and its report's citations are checked."""

from minimal_agents.assistant.agent import ResearchAssistant
from minimal_agents.assistant.budget import BudgetError, ContextBudget, estimate_tokens
from minimal_agents.assistant.citations import Citation, check_citations
from minimal_agents.assistant.report import format_report, save_report

__all__ = [
    "BudgetError",
    "Citation",
    "ContextBudget",
    "ResearchAssistant",
    "check_citations",
    "estimate_tokens",
    "format_report",
    "save_report",
]
