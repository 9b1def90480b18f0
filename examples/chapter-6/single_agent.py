"""Answer a question from files with one agent that plans for itself.

python course.py run examples/chapter-6/single_agent.py [FOLDER ["question"]]
"""

from _arguments import folder_and_question

from minimal_agents import HelloAgentsLLM
from minimal_agents.display import LiveTrace
from minimal_agents.offline import connect
from minimal_agents.qa import SearchFirst, file_agent
from minimal_course.scripts.file_qa import script


def main() -> None:
    folder, question = folder_and_question(__doc__)
    llm = HelloAgentsLLM(**connect(script))
    agent = file_agent(llm, folder, on_event=LiveTrace())
    # A head start: code makes the first search. With nothing to go on, a small model guesses file names.
    agent.trim_messages = search = SearchFirst(folder)
    answer = agent.run(question)
    print("source ", search.cite(question, answer))


if __name__ == "__main__":
    main()
