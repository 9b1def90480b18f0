"""`with thing:` for whatever has a `close`."""

from collections.abc import Callable
from typing import Self


class Closes:
    close: Callable[..., None]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
