"""Tables as platforms export them and as spreadsheets save them: reading one, and writing one back."""

import csv
import io
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from minimal_agents._internal.console import not_a_formula
from minimal_agents._internal.files import decode, encoding_of
from minimal_agents._internal.settings import localized, require

_TITLE_ROWS = 30  # at most, above the header


@dataclass
class Sheet:
    rows: list[list[str]]
    top: int  # the header's row
    delimiter: str = ","
    encoding: str = "utf-8-sig"  # without the BOM, Excel reads Chinese names as ANSI
    tab: str = ""  # its name, if the workbook has other tables too

    @property
    def header(self) -> list[str]:
        """Made as wide as the widest row, with a name of its own for each column."""
        names = [cell.strip() for cell in self.rows[self.top]]
        names += [""] * (max(map(len, self.rows[self.top :])) - len(names))
        seen: Counter[str] = Counter()
        for index, name in enumerate(names):
            seen[name] += 1
            if seen[name] > 1 or not name:
                names[index] = f"{name}#{seen[name]}"
        return names

    def records(self) -> list[dict[str, str]]:
        """Each row below the header, by column."""
        header = self.header
        padded = (row + [""] * (len(header) - len(row)) for row in self.rows[self.top + 1 :])
        return [dict(zip(header, row, strict=True)) for row in padded]


def read_sheet(data: bytes, is_heading: Callable[[str], object]) -> Sheet | None:
    """The table under the row with the most headings that we know. A ValueError says why it won't open."""
    found = []
    for sheet in _workbook(data) if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")) else _readings(data):
        counts = [sum(bool(is_heading(cell.strip())) for cell in row) for row in sheet.rows[:_TITLE_ROWS]]
        if any(counts):
            sheet.top = counts.index(max(counts))
            found.append((max(counts), sheet))
    if len(found) == 1:
        found[0][1].tab = ""
    return max(found, key=lambda each: each[0])[1] if found else None


def _readings(data: bytes) -> Iterator[Sheet]:
    text = re.sub(r"\A\"?sep=.\"?\r?\n", "", decode(data).removeprefix("\ufeff"))
    encoding = "utf-16" if (encoding_of(data) or "").startswith("utf-16") else "utf-8-sig"
    for delimiter in ",\t;":
        with suppress(csv.Error):  # strictly, or one open quote would swallow the rest of the class
            rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
            # ="007" is how some exports keep a leading zero.
            cells = [[re.sub(r'\A="([^"]*)"\Z', r"\1", cell) for cell in row] for row in rows]
            yield Sheet(cells, 0, delimiter, encoding)


def _workbook(data: bytes) -> list[Sheet]:
    require("documents", "openpyxl")
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about styles, which we do not read
            values, formulas = (load_workbook(io.BytesIO(data), data_only=only) for only in (True, False))
    except Exception:  # openpyxl raises all kinds
        raise ValueError(
            localized(
                "it is damaged, has a password, or is not in the xlsx format",
                "它已损坏、带有密码，或者不是 xlsx 格式",
            )
        ) from None
    return [
        Sheet(
            [[_text(cell, formulas[tab.title][cell.coordinate].value) for cell in row] for row in tab.rows],
            top=0,
            tab=tab.title,
        )
        for tab in values.worksheets
        if tab.sheet_state == "visible"
    ]


def _text(cell: Any, formula: Any) -> str:
    """As the spreadsheet shows it. A formula that was never worked out stays as it was typed."""
    value = formula if cell.value is None else cell.value
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) in (int, float) and value == int(value):
        return str(int(value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if value is None else str(value)


def csv_bytes(
    rows: Iterable[Sequence[str | float | None]], delimiter: str = ",", encoding: str = "utf-8-sig"
) -> bytes:
    table = io.StringIO()
    writer = csv.writer(table, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows([_as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return table.getvalue().encode(encoding, "replace")


def _as_text(cell: str) -> str:
    return cell if cell == "-" or number(cell) is not None else not_a_formula(cell)  # Moodle's empty mark


# What a spreadsheet does to a cell that nobody has touched.


def typed(cell: str) -> str:
    """Without the apostrophe that keeps it text."""
    return re.sub(r"\A'(?=\s*[=+\-@＝＋－＠\d])", "", cell.strip()).strip()


def number(cell: str) -> float | None:
    text = re.sub(r"(?i)\s*(分|pts?|points?)\Z", "", unicodedata.normalize("NFKC", cell).strip())
    if not re.fullmatch(r"-?[0-9]{1,15}(\.[0-9]+|,[0-9]{1,2})?|\.[0-9]+", text):
        return None
    return tidy(float(text.replace(",", ".")))


def tidy(value: float) -> float:
    """So that 3.0 is written as 3."""
    return int(value) if value == int(value) else round(value, 4)


def loosely(cell: str) -> str:
    """The same for 007, 7 and 7.0."""
    text = unicodedata.normalize("NFKC", typed(cell)).casefold()
    return re.sub(r"\A0*(\d+)([.,]0+)?\Z", r"\1", text)


def is_rounded(cell: str) -> bool:
    """A number of twelve digits or more is saved as 2.02301E+11."""
    return bool(re.fullmatch(r"\d([.,]\d+)?E\+\d+", cell.strip(), re.IGNORECASE))


def in_ascii(cell: str) -> str:
    """An encoding that lacks a character saves a question mark."""
    return loosely(cell.encode("ascii", "replace").decode())


def is_unchanged(old: str, new: str) -> bool:
    """Whether opening and saving alone could have made `new` of `old`."""
    if old == new or loosely(old) == loosely(new):
        return True
    if number(old) is not None and number(new) is not None:
        return number(old) == number(new)
    return bool(
        (is_rounded(new) and old.strip().isdecimal())
        or ("?" in new and in_ascii(old) == in_ascii(new))
        or all(re.fullmatch(r"(\d+[-/.]\d+[-/.]\d+|\d+:\d\d)[\d :AMP]*", cell) for cell in (old, new))
    )
