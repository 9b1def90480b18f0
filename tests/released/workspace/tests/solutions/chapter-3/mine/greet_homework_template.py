from minimal_agents.course import todo


def greet(name):
    # TODO 1: Return a greeting.
    # BEGIN SOLUTION: todo(1)
    return f"Hello, {name}"
    # END SOLUTION
