"""Homework 2.2: read a model's reply, in the clean form and with three common slips. The brief is README.md.
作业 2.2：解析模型的回复，既认标准写法，也认三种常见的走样写法。题目见 README.zh.md。

Run it / 运行:    python course.py run 2.2
Grade it / 评分:  python course.py check 2.2
"""

from minimal_agents.course import run_homework, todo


def read_action(line: str) -> dict[str, str]:
    # TODO 1: For a line like Action: name("text"), return {"kind": "action", "name": ..., "argument": ...}.
    #         For any other line, return {"kind": "unclear"}.
    # TODO 1：如果这一行形如 Action: name("text")，返回 {"kind": "action", "name": ..., "argument": ...}；
    #         否则返回 {"kind": "unclear"}。
    # BEGIN SOLUTION: todo(1)
    head, _, rest = line.rstrip().partition('("')
    name = head.removeprefix("Action:").strip()
    if not (line.startswith("Action:") and name and rest.endswith('")')):
        return {"kind": "unclear"}
    return {"kind": "action", "name": name, "argument": rest.removesuffix('")')}
    # END SOLUTION


def parse_clean(reply: str) -> dict[str, str]:
    # TODO 2: The first line that starts with "Action:" or "Final:" decides. Read an action with
    #         read_action. For "Final:", return {"kind": "final", "answer": all the text after that
    #         label, stripped}. If there is no such line, return {"kind": "unclear"}.
    # TODO 2：以第一个用 "Action:" 或 "Final:" 开头的行为准。是 Action 就交给 read_action；
    #         是 Final 就返回 {"kind": "final", "answer": 该标签之后的全部文字（去掉首尾空白）}。
    #         没有这样的行，则返回 {"kind": "unclear"}。
    # BEGIN SOLUTION: todo(2)
    lines = reply.splitlines()
    for index, line in enumerate(lines):
        if line.startswith("Action:"):
            return read_action(line)
        if line.startswith("Final:"):
            answer = "\n".join(lines[index:]).removeprefix("Final:")
            return {"kind": "final", "answer": answer.strip()}
    return {"kind": "unclear"}
    # END SOLUTION


def fix_bold(line: str) -> str:
    # TODO 3: If the line starts with a bold Action or Final label, return it without the label's
    #         asterisks. Change nothing else.
    # TODO 3：如果行首是加粗的 Action 或 Final 标签，去掉标签两侧的星号后返回。其余内容一律不动。
    # BEGIN SOLUTION: todo(3)
    plain = line.replace("**", "", 2)
    if line.startswith("**") and plain.startswith(("Action:", "Action：", "Final:", "Final：")):
        return plain
    return line
    # END SOLUTION


def fix_punctuation(line: str) -> str:
    # TODO 4: Turn a full-width colon after Action or Final into ":". On an Action line, also turn the
    #         call's own full-width brackets into "(" and ")". Leave the argument and the answer alone.
    # TODO 4：把 Action 或 Final 后面的全角冒号换成 ":"。如果是 Action 行，再把调用最外层的全角括号
    #         换成 "(" 和 ")"。参数和答案里的标点不要动。
    # BEGIN SOLUTION: todo(4)
    if line.startswith(("Action：", "Final：")):
        line = line.replace("：", ":", 1)
    if line.startswith("Action:"):
        head, bracket, rest = line.partition("（")
        if bracket and "(" not in head:  # otherwise this bracket is inside the argument
            line = f"{head}({rest}"
        if line.endswith("）"):
            line = line.removesuffix("）") + ")"
    return line
    # END SOLUTION


def fix_quotes(line: str) -> str:
    # TODO 5: On an Action line, put the argument in "double quotes" if it has 'single' ones,
    #         “curly” ones or none. Return any other line, or one that does not end with ")", unchanged.
    #         Optional: also leave a call that is cut off just after a bracket. See the brief.
    # TODO 5：如果是 Action 行，而参数用了 '单引号'、“中文引号”或没加引号，改成 "英文双引号"。
    #         其他的行，以及不以 ")" 结尾的行，原样返回。
    #         选做：恰好断在右括号之后的调用也原样返回，详见题目。
    # BEGIN SOLUTION: todo(5)
    head, _, rest = line.partition("(")
    if not (line.startswith("Action:") and rest.endswith(")")):
        return line
    argument = rest.removesuffix(")")
    if len(argument) >= 2 and argument[0] + argument[-1] in ("''", "“”"):
        argument = argument[1:-1]
    elif argument.startswith(('"', "'", "“")):
        return line  # it is clean already, or its quote was never closed
    elif argument.count("(") + argument.count("（") > argument.count(")") + argument.count("）"):
        return line  # the last bracket was the argument's own, so the call never closed
    return f'{head}("{argument}")'
    # END SOLUTION


def parse_reply(reply: str) -> dict[str, str]:
    """Repair each line into the clean form, so that only one form ever has to be read."""
    lines = [fix_quotes(fix_punctuation(fix_bold(line.rstrip()))) for line in reply.splitlines()]
    return parse_clean("\n".join(lines))


def main() -> None:
    # Sample replies, written for this homework.
    for number, function, text in [
        (1, read_action, 'Action: find_book("Poems (Volume 2)")'),
        (2, parse_clean, "Thought: I have the shelf.\nFinal: Shelf B2.\nIt is upstairs."),
        (3, fix_bold, "**Final:** It is on shelf **B2**."),
        (4, fix_punctuation, 'Action：find_book（"西游记（上）"）'),
        (5, fix_quotes, "Action: find_book(Gulliver's Travels)"),
        ("All together", parse_reply, "Thought: 先查书架。\n**Action：** find_book（“西游记（上）”）"),
    ]:
        result = function(text)
        print(f"{number}. {function.__name__}({text!r})\n   -> {result!r}")


if __name__ == "__main__":
    run_homework(main)
