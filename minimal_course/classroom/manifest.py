"""The file in a `submit` zip that says whose it is. docs/formats.md describes it."""

import json
from dataclasses import dataclass

from minimal_agents._internal.files import checked, decode
from minimal_agents._internal.settings import localized
from minimal_course.classroom.archives import Item, Refused

MANIFEST = "minimal-agents-submission.json"
VERSION = 1


@dataclass(frozen=True)
class Manifest:
    """It holds no scores, so there are none to trust."""

    id: str
    name: str = ""

    def __post_init__(self) -> None:
        if not self.id.strip():
            raise ValueError(localized("its id is empty", "其中的学号是空的"))

    def stored(self) -> bytes:
        record = {"version": VERSION, "id": self.id, "name": self.name}
        return json.dumps(record, ensure_ascii=False, indent=2).encode()


def read_manifest(item: Item) -> Manifest:
    try:
        match json.loads(decode(item.read(2**16))):
            case {"version": int(version)} if version > VERSION:
                raise Refused(
                    localized(
                        f"{item.path} was written by a later version of the course. Update this copy.",
                        f"{item.path} 是更新版本的课程写的。请先更新这份课程。",
                    )
                )
            case {"version": 1} as record:
                return checked(Manifest, record)
    except (ValueError, RecursionError):
        pass
    raise Refused(
        localized(
            f"{item.path} is damaged, so it does not say whose work this is. Delete it, or submit again.",
            f"{item.path} 已损坏，看不出这是谁的作业。请删掉这个文件，或者重新提交。",
        )
    )
