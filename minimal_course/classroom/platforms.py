"""What the name of a file or a folder says: whose it is, and which attempt."""

import re
import unicodedata
from contextlib import suppress
from os.path import commonprefix
from typing import NamedTuple

from minimal_agents._internal.files import decode
from minimal_course.classroom.archives import Item, Refused

_BLACKBOARD = re.compile(r"(.+)_(?:attempt|尝试)_(\d{4}(?:-\d\d){5})(?:_(.*)|\.txt)", re.DOTALL)
_MOODLE = re.compile(r"(.+?)_(\d+)_assignsubmission_[a-z]+(?:_.*|\.zip)?", re.DOTALL)
_CANVAS = re.compile(r"(.+?)(_LATE|_late)?_([1-9]\d*)_(?:([1-9]\d*)_(.+)|(?:text|link)\.html)", re.DOTALL)
_ENDING = re.compile(r"(\.(zip|py|tar))?\.[a-z0-9]{1,5}$", re.IGNORECASE)
# What a browser or a file manager adds to a name that is taken.
_COPY = re.compile(r"(?<=\S)( ?[(（]\d{1,2}[)）]| - (副本|Copy)|的副本| copy)+$")
_NUMBER = re.compile(r"(?<![A-Za-z\d])[A-Za-z]{0,3}\d{5,20}[A-Z]?(?![A-Za-z\d])|(?<!\d)\d{5,20}(?!\d)")
_DATE = re.compile(r"20\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])(\d{4})?")
# To the second or finer, or in microseconds since 1970.
_TIME = re.compile(
    r"\D*(20\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d([0-5]\d){2}(\d{3}){0,2}|1[6-9]\d{14}(\d{3})?)\D?"
)
_CLASS = re.compile(
    r"[^\W_]{0,20}?班级?|全部|所有|导出"
    r"|(?<![a-z])(class(es)?|sections?|cohort|students|submissions|export|gradebook)(?![a-z])"
)
# Words for the work, not for a person. One that is missing here can cost a blank, but changes no mark.
_WORK = re.compile(
    r"第?[\d一二三四五六七八九十]+[次周章题版]|的?(?:作业|实验|任务|方案|练习)[一二三四五六七八九十]?|周[一二三四五六日报]"
    r"|提交|补交|重交|最终版?|最新版?|终稿|初稿|修改[版后]?|[新旧]版本?|副本|备份|附件|答案|源?代码|程序|文档|报告|截图"
    r"|课程|章节|新建|文件夹?|压缩|归档|下载|学生|成绩|名单|说明|要求|评分|标准|参考|题目"
    r"|(?<![a-z])(?:hw|(?:homework|assignment|answer|solution|download|upload|lesson|example|doc|test|file|tool"
    r"|note|agent)s?|submission|submit|resubmit|attempt|try|chapter|ch|week|lab|part|task|final|latest|new|old|late"
    r"|first|second|draft|fixed|copy|backup|v|version|code|src|work|my|course|minimal|main|master|project|template"
    r"|report|rubric|grades|marks|feedback|archive|folder|untitled|zip)(?![a-z])"
)
_CHINESE_NAME = re.compile(
    "(?:欧阳|司马|上官|诸葛|[王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程"
    "苏魏吕丁任沈姚卢姜崔钟谭陆汪范金石廖贾夏韦付傅方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔"
    "向汤])[一-鿿]{1,2}"
)
_SURNAME = (
    "(?:wang|li|zhang|liu|chen|yang|huang|zhao|wu|zhou|xu|sun|ma|zhu|hu|guo|he|gao|lin|luo|zheng|liang|xie|song"
    "|tang|han|feng|deng|cao|peng|zeng|xiao|tian|dong|yuan|pan|yu|jiang|cai|du|ye|cheng|su|wei|lv|lu|ding|ren|shen)"
)
_GIVEN = "(?:(?:[zcs]h|[b-df-hj-np-tw-z])[iu]?(?:[aeiou]ng|[aeiu]n|a[io]|ei|ou|[aeiouv])){1,2}"
_LATIN_NAME = re.compile(
    f"(?i:{_SURNAME}(?: ?{_GIVEN})?|{_GIVEN} ?{_SURNAME})|[A-Z][a-z]+(?: [A-Z][a-z]+){{1,2}}"
)


class Name(NamedTuple):
    label: str
    person: str = ""  # the words that may be a person's name
    numbers: tuple[str, ...] = ()  # those that may be a student's
    platform: str = ""
    user: str = ""  # the platform's own id
    late: bool = False
    attempt: str = ""  # sorts by time
    series: str = ""  # an attempt takes the place of the earlier ones in its series

    @property
    def is_chinese(self) -> bool:
        return bool(_CHINESE_NAME.fullmatch(self.person))

    @property
    def looks_personal(self) -> bool:
        """As zhangwei and Ann Lee do too. It is a weaker sign than `is_chinese`."""
        return self.is_chinese or bool(_LATIN_NAME.fullmatch(self.person))

    @property
    def is_numbered(self) -> bool:
        """A number that could be a date counts only beside a name."""
        return any(self.person or not is_date(number) for number in self.numbers)


def name_of(item: Item) -> Name:
    text = item.path.name
    if found := _BLACKBOARD.fullmatch(text):
        return Name(found[1], platform="Blackboard", user=found[1], attempt=found[2])  # with its title
    if found := _MOODLE.fullmatch(text):
        numbers = _numbers(found[1])
        return Name(found[1], _without(numbers, found[1]), numbers, "Moodle", found[2])
    if (found := _CANVAS.fullmatch(text)) and _could_be_from_canvas(found[1]):
        name, late, user, file, own = found.groups("")
        # The files of one attempt have ids in any order. Only one handed in again, as NAME-1, is later.
        series = re.sub(r"(-\d+| ?\(\d+\))+(?=\.\w+$)", "", own)
        person, attempt = _without(_numbers(name), name), file and file.zfill(12)
        return Name(f"{name}_{user}", person, _numbers(name), "Canvas", user, bool(late), attempt, series)
    return name_in(stem_of(item))


def name_in(stem: str) -> Name:
    label = _COPY.sub("", stem)
    numbers = () if re.fullmatch(r"\d+-\d{1,3}", label) else _numbers(label)  # 202301-7: a class and a seat
    return Name(label, _person(_without(numbers, label)), numbers)


def names_of(items: list[Item]) -> list[Name]:
    """For a whole folder, since Blackboard's TITLE_USER may have underscores in both halves."""
    names = [name_of(item) for item in items]
    whole = [name.label for name in names if name.platform == "Blackboard"]
    title = commonprefix(whole).rpartition("_")[0]  # noqa: RUF071 (these are no paths)
    receipts = dict(filter(None, map(_on_receipt, items, names)))

    def without_title(name: Name) -> Name:
        guess = name.label.removeprefix(f"{title}_") if title else name.label.split("_", 1)[-1]
        person, user = receipts.get(name.label, ("", guess))
        return name._replace(label=user, person=person, numbers=_numbers(user), user=user)

    return [without_title(name) if name.platform == "Blackboard" else name for name in names]


def is_receipt(item: Item, name: Name) -> bool:
    """Blackboard writes one for each attempt. It starts "Name: Li Lei (li)"."""
    return name.platform == "Blackboard" and item.ends(f"_{name.attempt}.txt")


def _on_receipt(item: Item, name: Name) -> tuple[str, tuple[str, str]] | None:
    with suppress(Refused):
        text = decode(item.read(2**16)) if is_receipt(item, name) else ""
        found = re.match(r"[^:：\n]+[:：] *(.+?) *[(（]([^()（）\n]+)[)）]\s*$", text, re.MULTILINE)
        if found and name.label.endswith(f"_{found[2]}"):
            return name.label, (found[1], found[2])
    return None


def stem_of(item: Item) -> str:
    return item.path.name if item.is_folder else _ENDING.sub("", item.path.name)


def says_class(text: str) -> bool:
    """As 计科2班 does, and 计科2班-张三 does not."""
    person = _person(text)
    return bool(_CLASS.search(text.lower())) and not _CHINESE_NAME.fullmatch(person)


def class_in(text: str) -> str:
    """计科2班, of 计科2班第3周作业. "class 2" could be a meeting."""
    found = re.search(
        r"[^\W_]{1,20}?班|(?<![a-z])section[ _-]?(\d+|[a-z])(?![a-z])", _WORK.sub(" ", text.lower())
    )
    return found[0] if found else ""


def says_work(text: str) -> bool:
    """As 补交 and week 3 do, which name neither a person nor a class."""
    return bool(_WORK.search(text.lower())) and not (_person(text) or _numbers(text) or says_class(text))


def is_date(number: str) -> bool:
    return bool(_DATE.fullmatch(number))


def same_id(one: str, other: str) -> bool:
    return one.casefold().lstrip("0") == other.casefold().lstrip("0")


def same_person(one: str, other: str) -> bool | None:
    """None if the two names cannot be compared. Canvas writes Jan Doe as doejan."""
    if not (one and other) or bool(re.search("[一-鿿]", one)) != bool(re.search("[一-鿿]", other)):
        return None
    first, second = (
        re.findall(
            r"[^\W\d_]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.casefold()))
        )
        for name in (one, other)
    )
    return any(all(word in "".join(b) for word in a) for a, b in ((first, second), (second, first)))


def share_a_word(one: str, other: str) -> bool:
    """As smithbob and Robert Smith do, who may be one."""
    return any(word in one.lower() for word in re.findall("[a-z]{3,}", other.lower()))


def _could_be_from_canvas(name: str) -> bool:
    """Canvas writes the name in lower case. hw_3_2023001_li.zip is somebody's own way of naming."""
    return name == name.lower() and bool(_person(name) or _numbers(name)) and not says_class(name)


def _numbers(text: str) -> tuple[str, ...]:
    """The likeliest first: a date comes last, and a number that ends a word, as in 计科230101, before it."""
    text = unicodedata.normalize("NFKC", text)
    found = sorted(_NUMBER.finditer(text), key=lambda n: (is_date(n[0]), text[: n.start()][-1:].isalpha()))
    return tuple(number[0] for number in found if not _TIME.fullmatch(number[0]))


def _without(numbers: tuple[str, ...], text: str) -> str:
    for number in numbers:
        text = unicodedata.normalize("NFKC", text).replace(number, " ")
    return text.strip(" -_")


def _person(text: str) -> str:
    kept = _WORK.sub(" ", _CLASS.sub(" ", text.lower()))
    words = re.findall(r"[一-鿿·]+|[^\W\d_一-鿿]+", kept)
    chinese = [word for word in words if _CHINESE_NAME.fullmatch(word)]
    if len(chinese) == 1:
        return str(chinese[0])
    return " ".join(
        word for word in re.findall(r"[一-鿿·]+|[^\W\d_一-鿿]+", text) if word.lower() in words
    ) or (" ".join(words))
