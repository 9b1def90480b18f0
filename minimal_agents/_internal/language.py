"""Whether the student reads English or Chinese."""

import os
import sys

from minimal_agents._settings import read_settings


def preferred_language() -> str:
    """MINIMAL_AGENTS_LANG as it was typed, if it is set; else "zh" on a Chinese system; else "en"."""
    chosen = os.environ.get("MINIMAL_AGENTS_LANG") or read_settings().get("MINIMAL_AGENTS_LANG")
    return chosen or ("zh" if _system_language().lower().startswith("zh") else "en")


def localized(english: str, chinese: str) -> str:
    """One message in both languages. Returns the one that the student reads."""
    return chinese if preferred_language().lower().startswith("zh") else english


def _system_language() -> str:
    if sys.platform == "win32":
        import ctypes

        # The low ten bits of Windows' language id are the language, whatever the region. 4 is Chinese.
        if ctypes.windll.kernel32.GetUserDefaultUILanguage() & 0x3FF == 4:
            return "zh"
    names = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
    return next((os.environ[name] for name in names if os.environ.get(name)), "en")
