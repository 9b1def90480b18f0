"""Answer a question from files with a fixed workflow: keyword, search, read, answer.

python course.py run examples/chapter-6/four_agent_workflow.py [FOLDER ["question"]]
"""

from _arguments import folder_and_question
from langchain_openai import ChatOpenAI

from minimal_agents.offline import connect, needs_larger_model
from minimal_agents.qa.workflow import Answer, ask_files
from minimal_course.scripts.file_qa import script


def report(question: str, answer: Answer) -> None:
    print("question ", question)
    print("keywords ", ", ".join(answer.keywords))
    for hit in answer.hits[:5]:
        print(f"hit       {hit['file']}:{hit['line']} matched {len(hit['patterns'])} pattern(s)")
    for (file, line), text in answer.evidence.items():
        print(f"read      {file}:{line} {text[:80]}")
    print(f"\n{answer.text}")


def main() -> None:
    folder, question = folder_and_question(__doc__)
    llm = ChatOpenAI(**connect(script))
    with needs_larger_model():  # the small model finds and reads the line, but does not cite it
        report(question, ask_files(llm, folder, question))


if __name__ == "__main__":
    main()
