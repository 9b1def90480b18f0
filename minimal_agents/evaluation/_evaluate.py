"""Puts each question to a model with the tools' schemas, and judges its first reply."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from minimal_agents import HelloAgentsLLM, LLMError, Tool, Usage
from minimal_agents.evaluation._asking import Pool, ask
from minimal_agents.evaluation._cases import Case, check_labels, misplaced_arguments
from minimal_agents.evaluation._judge import Answer, judge
from minimal_agents.evaluation._replies import SavedReplies, request_key
from minimal_agents.evaluation._report import Report

_NOT_ASKED = Answer(error="Not asked, since several requests in a row had failed.")


def evaluate(
    tools: Sequence[Tool],
    cases: Sequence[Case],
    endpoint: Mapping[str, Any],
    *,
    jobs: int = 4,
    replies: str | Path | None = None,
    on_progress: Callable[[int, int], object] = lambda done, total: None,
) -> Report:
    """Score `tools` on `cases`, with `jobs` requests at a time. No tool is run.

    `endpoint` is what `connect_baseline()` returns. `replies` names a file in which to keep each reply, so
    that no request is made twice. Raises LLMError only if no case at all was answered.
    """
    if jobs < 1:
        raise ValueError(f"jobs is the number of requests at a time, so it must be 1 or more, not {jobs}.")
    check_labels(cases, tools)
    llm = HelloAgentsLLM(**endpoint)
    schemas = [tool.schema() for tool in tools]
    keys = [request_key(endpoint, schemas, case.question) for case in cases]
    questions = {key: case.question for key, case in zip(keys, cases, strict=True)}
    saved = SavedReplies(None if replies is None else Path(replies))
    answers = {key: saved.earlier[key] for key in questions if key in saved.earlier}

    def ask_and_save(key: str) -> Answer:
        answer = ask(llm, schemas, questions[key])
        saved.add(key, answer)
        return answer

    pool = Pool(ask_and_save, [key for key in questions if key not in answers], jobs)
    try:
        on_progress(len(answers), len(questions))
        for key, answer in pool.answers():
            answers[key] = answer
            on_progress(len(answers), len(questions))
    finally:
        pool.stop()
    if all(answer.error is not None for answer in answers.values()):
        raise LLMError(f"No case was answered, so there is nothing to score.\n{answers[keys[0]].error}")

    by_name = {tool.name: tool for tool in tools}
    outcomes = [
        judge(case, answers.get(key, _NOT_ASKED), by_name) for key, case in zip(keys, cases, strict=True)
    ]
    usage = Usage(
        sum(answer.usage.prompt_tokens for answer in answers.values()),
        sum(answer.usage.completion_tokens for answer in answers.values()),
    )
    reused = sum(answer.reused for answer in answers.values())
    return Report(
        endpoint["model"], list(by_name), outcomes, usage, reused, misplaced_arguments(cases, by_name)
    )
