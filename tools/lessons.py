"""Runs English lessons offline, stores their outputs, and copies code and outputs into the Chinese ones.

python tools/lessons.py [CHAPTER ...]
"""

import argparse
import os
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

LESSONS = Path(__file__).resolve().parent.parent / "lessons"
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def refresh(english_path: Path) -> None:
    chinese_path = LESSONS / "zh" / english_path.name
    english, chinese = (nbformat.read(path, as_version=4) for path in (english_path, chinese_path))
    originals, twins = ([c for c in book.cells if c.cell_type == "code"] for book in (english, chinese))
    if len(originals) != len(twins):
        raise SystemExit(
            f"{english_path.name} has {len(originals)} code cells in English and {len(twins)} in Chinese. "
            "Add or remove cells in the Chinese one; new ones can stay empty."
        )
    client = NotebookClient(english, timeout=120, record_timing=False)
    client.execute(cwd=str(english_path.parent))
    for original, twin in zip(originals, twins, strict=True):
        original.outputs = _joined(original.outputs)
        twin.update(
            source=original.source, outputs=original.outputs, execution_count=original.execution_count
        )
    _write(english, english_path)
    _write(chinese, chinese_path)
    print(f"Refreshed {english_path.name}")


def _joined(outputs: list[Any]) -> list[Any]:
    """The kernel cuts printed text wherever it happens to flush. Join the neighbouring pieces."""
    joined: list[Any] = []
    for output in outputs:
        if joined and output.output_type == "stream" and joined[-1].get("name") == output.name:
            joined[-1].text += output.text
        else:
            joined.append(output)
    return joined


def _write(notebook: Any, path: Path) -> None:
    """Leave out all that differs between machines, so that a diff shows only real changes."""
    notebook.metadata = nbformat.from_dict(METADATA)
    for number, cell in enumerate(notebook.cells):
        cell.update(id=f"cell-{number}", metadata={})
    path.write_bytes(f"{nbformat.writes(notebook)}\n".encode())


def main() -> None:
    parser = argparse.ArgumentParser(
        description="Run lessons offline and store their outputs in both languages."
    )
    parser.add_argument("chapters", nargs="*", type=int, help="default: all")
    chapters = parser.parse_args().chapters
    os.environ.update(MINIMAL_AGENTS_OFFLINE="1", MINIMAL_AGENTS_LANG="en")
    for path in sorted((LESSONS / "en").glob("*.ipynb")):
        if not chapters or int(path.name[:2]) in chapters:
            refresh(path)


if __name__ == "__main__":
    main()
