"""The sample web: a few pages of our own, one Markdown file each, whose first line is the title."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

from minimal_agents.toolkits._ranking import Index

PAGES = Path(__file__).with_name("pages")


@dataclass(frozen=True)
class Page:
    name: str
    title: str
    paragraphs: list[str]

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)

    def best_passage(self, query: str) -> str:
        ranked = Index(self.paragraphs).rank(query)
        return self.paragraphs[ranked[0][0] if ranked else 0]

    def html(self) -> str:
        body = "".join(f"<p>{escape(paragraph)}</p>\n" for paragraph in self.paragraphs)
        return (
            f'<!doctype html>\n<html><head><meta charset="utf-8"><title>{escape(self.title)}</title></head>\n'
            f"<body><article><h1>{escape(self.title)}</h1>\n{body}</article>\n"
            "<footer>A sample page, written for this course.</footer></body></html>\n"
        )


class SampleWeb:
    def __init__(self, folder: Path) -> None:
        pages = [_read_page(path) for path in sorted(folder.glob("*.md"))]
        if not pages:
            raise ValueError(
                f"There are no .md pages in {folder}. Add one, with its title on the first line."
            )
        self.pages = {page.name: page for page in pages}
        # A title counts twice.
        self._index = Index([f"{page.title} {page.title} {page.text}" for page in pages])

    def search(self, query: str) -> list[tuple[Page, float]]:
        """Matching pages, best first, with scores between 0 and 1."""
        pages = list(self.pages.values())
        # BM25 has no upper bound, and Tavily's scores do.
        return [(pages[i], round(score / (score + 5), 3)) for i, score in self._index.rank(query)]


def _read_page(path: Path) -> Page:
    try:
        title, _, body = path.read_text("utf-8-sig").strip().partition("\n")
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8. Save it again as UTF-8.") from None
    paragraphs = [" ".join(block.split()) for block in body.split("\n\n") if block.strip()]
    return Page(path.stem, title.lstrip("# "), paragraphs or [""])
