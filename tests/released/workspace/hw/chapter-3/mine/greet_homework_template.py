from minimal_agents.course import todo


def greet(name):
    # TODO 1: Return a greeting.
    return "Hello, " + name
