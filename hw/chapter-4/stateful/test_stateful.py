"""The autograder for homework 4.3. Each check makes its data afresh, so a pasted answer cannot pass."""

from langchain_core.tools import BaseTool, ToolException

from minimal_agents.course.checks import check, expect, expect_equal


def shop(attempt):
    """Two titles, and their prices."""
    prices = {attempt.word(): attempt.random.randint(10, 99) for _ in range(2)}
    return *prices, prices


def call(action, title, copies):
    return {"action": action, "title": title, "copies": copies}


def expect_items(cart, wanted, why):
    got = getattr(cart, "items", None)
    expect(got == wanted, f"items to be {wanted}. {why}", got)


def refusal(tool, arguments):
    """The text of the failure that a model would be sent for this call, made as an agent makes it."""
    try:
        message = tool.invoke({"type": "tool_call", "id": "call_1", "name": tool.name, "args": arguments})
    except ToolException as error:
        expect(False, "handle_tool_error to be True. If not, a ToolException ends the run.", error)
    expected = f"the call with {arguments} to fail. Raise ToolException. Do not return it, or its text."
    expect(message.status == "error", expected, message.content)
    return message.text


@check
def test_declares_its_fields(attempt):
    *_, prices = shop(attempt)
    cart = attempt.code.new_cart(prices)
    expect_equal(cart.name, "cart", "the tool's name")
    expect(cart.description.strip(), "the tool to have a description", cart.description)
    expect(cart.args.get("copies", {}).get("maximum") == 20, "args_schema to be CartInput", cart.args)
    expect(cart.handle_tool_error, "handle_tool_error to be True", cart.handle_tool_error)
    expect_equal(getattr(cart, "prices", None), prices, "the field prices")
    expect_items(cart, {}, "The cart is new.")


@check
def test_adding_is_remembered(attempt):
    a, b, prices = shop(attempt)
    cart, copies = attempt.code.new_cart(prices), attempt.random.randint(2, 9)
    cart.invoke(call("add", a, copies))
    cart.invoke(call("add", b, 1))
    expected = {"items": {a: copies + 2, b: 1}, "total_yuan": prices[a] * (copies + 2) + prices[b]}
    got = cart.invoke(call("add", a, 2))
    expect(got == expected, f"{expected}. The calls added {copies} of {a}, 1 of {b}, then 2 of {a}.", got)


@check
def test_unknown_title_changes_nothing(attempt):
    *_, prices = shop(attempt)
    cart, missing = attempt.code.new_cart(prices), attempt.word()
    text = refusal(cart, call("add", missing, 1))
    expect(missing in text, f"the message to name the title, {missing}", text)
    expect_items(cart, {}, "A refused call must change nothing.")


@check
def test_removes_copies(attempt):
    a, b, prices = shop(attempt)
    cart, copies = attempt.code.new_cart(prices), attempt.random.randint(3, 9)
    cart.items.update({a: copies + 2, b: 1})
    cart.invoke(call("remove", a, 2))
    expect_items(cart, {a: copies, b: 1}, f"The cart had {copies + 2} of {a}. The call removed 2.")
    cart.invoke(call("remove", a, copies))
    expect_items(cart, {b: 1}, f"The call removed every copy of {a}.")


@check
def test_removing_too_many_changes_nothing(attempt):
    a, b, prices = shop(attempt)
    cart, copies = attempt.code.new_cart(prices), attempt.random.randint(2, 8)
    cart.items[a] = copies
    for title, held in [(a, copies), (b, 0)]:
        text = refusal(cart, call("remove", title, held + 1))
        expect(str(held) in text, f"the message to say that the cart has {held}", text)
        expect_items(cart, {a: copies}, "A refused call must change nothing.")


@check
def test_each_customer_has_a_cart(attempt):
    title, _, prices = shop(attempt)
    first, second, carts = attempt.word(), attempt.word(), {}
    cart = attempt.code.cart_for(first, carts, prices)
    expect(isinstance(cart, BaseTool), "cart_for to return a cart", cart)
    expect(carts.get(first) is cart, f"the new cart to be kept in carts, under {first!r}", list(carts))
    expect_equal(cart.prices, prices, "the new cart's prices")
    cart.items[title] = 1
    expect_equal(attempt.code.cart_for(second, carts, prices).items, {}, "another customer's items")
    expect_equal(
        attempt.code.cart_for(first, carts, prices).items, {title: 1}, "a returning customer's items"
    )
