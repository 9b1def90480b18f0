"""Answer a question from files with one agent that plans for itself.

python course.py run examples/chapter-6/single_agent.py [FOLDER ["question"]]
"""

from _arguments import folder_and_question

from minimal_agents import HelloAgentsLLM
from minimal_agents.display import LiveTrace
from minimal_agents.offline import connect
from minimal_agents.offline.file_qa import script
from minimal_agents.qa import SearchFirst, file_agent


def main() -> None:
    folder, question = folder_and_question(__doc__)
    llm = HelloAgentsLLM(**connect(script))
    # A head start: code makes the first search. With nothing to go on, a small model guesses file names.
    found = SearchFirst(folder).search(question)[:3]
    leads = "\n".join(["A first search found:", *(f"{f.file}, line {f.number}: {f.text}" for f in found)])
    file_agent(llm, folder, on_event=LiveTrace()).run(f"{leads}\n\nQuestion: {question}")


if __name__ == "__main__":
    main()
