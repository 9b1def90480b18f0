"""What this chapter's examples share: two tools over a sample company, and a scripted model's logic."""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

OFFICES = {"support": "Singapore", "design": "Nairobi"}  # sample data
UTC_OFFSETS = {"Beijing": 8, "Singapore": 8, "Nairobi": 3}

QUESTION = "What time is it for the support team?"


def find_office(team: str) -> str:
    """Give the city where a team works. Takes the team's name, such as "design"."""
    if team not in OFFICES:
        raise ValueError(f"There is no team called {team}. The teams are: {', '.join(OFFICES)}.")
    return OFFICES[team]


def get_time(city: str) -> str:
    """Give the date and time now in a city. Takes the city's English name, such as "Beijing"."""
    if city not in UTC_OFFSETS:
        raise ValueError(f"I have no clock for {city}. I have one for: {', '.join(UTC_OFFSETS)}.")
    now = datetime.now(UTC) + timedelta(hours=UTC_OFFSETS[city])
    return now.strftime("%Y-%m-%d %H:%M")


def worked_example(observation: Callable[[str], str] = str) -> list[dict[str, str]]:
    """Two earlier exchanges for the model to imitate. A small model follows these where it ignores rules."""
    turns = [
        ("user", "What is the date in Nairobi?"),
        ("assistant", 'Thought: Nairobi is a city, so I can ask its clock.\nAction: get_time("Nairobi")'),
        ("user", f"Observation: {observation('2020-01-06 09:30')}"),
        ("assistant", "Final: In Nairobi it is 2020-01-06."),
        ("user", "Is it morning for the design team?"),
        ("assistant", 'Thought: design is a team, so I need its city first.\nAction: find_office("design")'),
        ("user", f"Observation: {observation('Nairobi')}"),
        ("assistant", 'Thought: Now I need the time there.\nAction: get_time("Nairobi")'),
        ("user", f"Observation: {observation('2020-01-06 09:31')}"),
        ("assistant", "Final: Yes. In Nairobi it is 09:31."),
    ]
    return [{"role": role, "content": content} for role, content in turns]


def latest_task(messages: list[dict[str, str]]) -> tuple[str, list[str]]:
    """For the script: the latest question, and the observations since."""
    said = [message["content"] for message in messages if message["role"] == "user"]
    start = max(index for index, text in enumerate(said) if not text.startswith("Observation: "))
    return said[start], [text.removeprefix("Observation: ") for text in said[start + 1 :]]


def scripted_reply(question: str, seen: list[str]) -> str:
    """The scripted model's next reply, built from the question and the observations so far."""
    if not (question.startswith("What time is it for the ") and question.endswith(" team?")):
        return "Final: I am a scripted model, and that question is outside my script."
    team = question.split()[-2]
    if not seen:
        return f'Thought: I need the city first.\nAction: find_office("{team}")'
    if seen[-1].startswith("Error:"):
        return f"Final: I could not find out. {seen[-1]}"
    if len(seen) == 1:
        return f'Thought: Now I need the time there.\nAction: get_time("{seen[0]}")'
    return f"Final: The {team} team works in {seen[0]}, where it is {seen[1]}."
