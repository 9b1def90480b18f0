import pytest

# Sample texts, made up for these tests.
TEXTS = {
    "club/handbook.md": """\
# Rowing club handbook

## Fees

Adults pay 240 pounds a year.
Students pay 90 pounds.

## Boathouse

The boathouse is unlocked by the duty captain at six every morning, and
the spare key hangs behind the noticeboard in the kitchen.

## What to bring

- a towel
- dry socks

## Questions
Can guests row?
Yes, twice a season, if a member signs them in.
""",
    "history.txt": """\
Marta Olsen founded the bakery in 1987.
Her nephew Piet carried the ovens across the river.
The bakery stopped selling rye bread after the flood.
Marta Olsen bought two cherry orchards near Delft.
The C++ evening class meets upstairs in room 12.
The template {name} is filled in from {"a": [1]}, served at example.com:8080.
A category of education grants paid for the roof.
The cat sleeps on the flour sacks.
""",
    "制度/员工手册.md": """\
# 员工手册

## 报销

发票须在三十天内提交给财务部。

## 休假

正式员工每年享有十二天年假。
病假需要医院开具的证明。

## 食堂

营业时间：
- 工作日 11:30 到 13:30
- 周末休息
""",
    "日记.txt": """\
周一，林晓梅在旧货市场买了一台缝纫机。
周二，赵大勇把自行车借给了邻居。
周三，林晓梅用Python写了一个记账程序。
红烧肉要小火炖九十分钟。
家里的猫叫团子，今年三岁。
""",
}


@pytest.fixture
def folder(tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path
