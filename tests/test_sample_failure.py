"""Lesson 1 quotes a failed check. The quotation must stay what the grader really prints."""

import json

from support import COURSE

from minimal_course.grader import Grader
from minimal_course.progress import score_lines
from minimal_course.workspace import without_markers


def test_lesson_one_quotes_a_real_failure(tmp_path):
    [homework] = COURSE.select("1.1")
    answer = tmp_path / homework.template.name
    source = without_markers(COURSE.solution(homework))
    answer.write_text(source.replace("total_tokens +=", "total_tokens ="), encoding="utf-8")
    with Grader() as grader:
        score = grader.grade(homework, answer, "1")
    for language in ("en", "zh"):
        cells = json.loads(COURSE.lesson(1, language).read_text("utf-8"))["cells"]
        [sample] = [part for part in "".join(cells[-1]["source"]).split("```") if "Expected:" in part]
        printed = "\n".join("".join(text for text, _ in line) for line in score_lines(score, language))
        assert sample in printed
