from minimal_agents.course.checks import check, expect_equal


@check
def test_greets_by_name(attempt):
    name = attempt.word()
    expect_equal(attempt.code.greet(name), f"Hello, {name}", f"greet({name!r})")
