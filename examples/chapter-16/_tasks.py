"""Kinds of task. A kind arranges a seeded shop, and says how the request is rightly dealt with."""

import copy
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from string import Formatter
from typing import Any

from _answers import ASKS_FOR_ID, REFUSAL, SOLD_OUT, Fact, city_fact, count_fact, status_fact
from _shop import STATUSES, Shop, State

Call = tuple[str, dict[str, str]]  # a tool's name, and its arguments
STATUS_ZH = {"pending": "还未发货", "shipped": "已发货", "delivered": "已送达"}


@dataclass(frozen=True)
class Task:
    """`calls` and `answer` are one right way to do it. Any way that leaves the same state is as good."""

    kind: str
    language: str
    question: str
    calls: list[Call]
    answer: str
    facts: tuple[Fact, ...]  # what the answer must state
    must_see: tuple[str, ...]  # the orders or items without which those facts could only be guessed
    start: Shop = field(repr=False, compare=False)
    names: dict[str, str] = field(repr=False, compare=False, default_factory=dict)  # the scene's, by slot

    def new_shop(self) -> Shop:
        """Every run needs its own, or it would start from what the last one left."""
        return copy.deepcopy(self.start)

    @cached_property
    def expected(self) -> State:
        shop = self.new_shop()
        for name, arguments in self.calls:
            getattr(shop, name)(**arguments)
        return shop.state()

    def turns(self) -> list[dict[str, Any]]:
        """The reference solution as a script, with one call in each turn."""
        calls = [
            {"tool_calls": [{"id": f"call_{number}", "name": name, "arguments": arguments}]}
            for number, (name, arguments) in enumerate(self.calls, 1)
        ]
        return [*calls, {"content": self.answer}]


class Scene:
    """A shop, a customer, and the things that a wording may name. `order` is the customer's `item`."""

    def __init__(self, seed: str, language: str) -> None:
        self.shop, self.dice = Shop(seed, language), random.Random(f"scene {seed}")
        orders = self.shop.orders
        self.customer = self.dice.choice(list(self.shop.homes))
        theirs = [key for key in orders if orders[key].customer_id == self.customer]
        self.order, self.other_order, self.third_order = self.dice.sample(theirs, 3)
        self.item, self.other = orders[self.order].item, orders[self.other_order].item
        taken = {value for key in theirs for value in (orders[key].item, orders[key].city)}
        self.city = self.dice.choice([city for city in self.shop.cities if city not in taken])
        self.product, self.other_product = self.dice.sample([i for i in self.shop.stock if i not in taken], 2)
        self.list_orders: Call = ("list_orders", {"customer_id": self.customer})

    def set_status(self, *choices: str) -> str:
        self.shop.orders[self.order].status = status = self.dice.choice(choices)
        return status


@dataclass(frozen=True)
class Solution:
    calls: list[Call]
    en: str
    zh: str
    facts: tuple[Fact, ...] = ()
    must_see: tuple[str, ...] = ()


@dataclass(frozen=True)
class Kind:
    slots: tuple[str, ...]  # the Scene's attributes that a wording must name, as {customer}
    arrange: Callable[[Scene], Solution]


def on(tool: str, order_id: str, **more: str) -> Call:
    return tool, {"order_id": order_id, **more}


def refuse(s: Scene, lookup: Call, allowed: str, en: str, zh: str) -> Solution:
    status = s.set_status(*(each for each in STATUSES if each != allowed))
    en = f"Sorry, order {s.order} is {status}, so I cannot {en}."
    zh = f"抱歉，订单 {s.order} {STATUS_ZH[status]}，无法{zh}。"
    return Solution([lookup], en, zh, (REFUSAL,), (s.order,))


def cancel(s: Scene, lookup: Call) -> Solution:
    s.set_status("pending")
    calls = [lookup, on("cancel_order", s.order)]
    return Solution(calls, f"Order {s.order} is cancelled.", f"订单 {s.order} 已取消。")


def cancel_two(s: Scene) -> Solution:
    s.shop.orders[s.other_order].status = s.set_status("pending")
    calls = [s.list_orders, on("cancel_order", s.order), on("cancel_order", s.other_order)]
    return Solution(calls, "Both orders are cancelled.", "两个订单都已取消。")


def refund(s: Scene, lookup: Call) -> Solution:
    s.set_status("delivered")
    calls = [lookup, on("refund_order", s.order)]
    return Solution(calls, f"Order {s.order} is refunded.", f"订单 {s.order} 已退款。")


def move(s: Scene, lookups: list[Call], city: str) -> Solution:
    s.set_status("pending")
    calls = [*lookups, on("change_city", s.order, city=city)]
    return Solution(calls, f"Order {s.order} will now go to {city}.", f"订单 {s.order} 已改寄到{city}。")


def move_like(s: Scene) -> Solution:
    return move(s, [s.list_orders, on("get_order", s.other_order)], s.shop.orders[s.other_order].city)


def buy(s: Scene) -> Solution:
    calls: list[Call] = [
        ("check_stock", {"item": s.product}),
        ("place_order", {"customer_id": s.customer, "item": s.product}),
    ]
    return Solution(calls, f"I have ordered the {s.product} for you.", f"已为您下单{s.product}。")


def buy_refused(s: Scene) -> Solution:
    s.shop.stock[s.product] = 0
    en, zh = f"Sorry, the {s.product} is out of stock.", f"抱歉，{s.product}缺货，无法下单。"
    return Solution([("check_stock", {"item": s.product})], en, zh, (SOLD_OUT,), (s.product,))


def tell_status(s: Scene) -> Solution:
    status = s.shop.orders[s.order].status
    en, zh = f"Your {s.item} order is {status}.", f"您的{s.item}{STATUS_ZH[status]}。"
    return Solution([s.list_orders], en, zh, (status_fact(status),), (s.order,))


def tell_city(s: Scene) -> Solution:
    city = s.shop.orders[s.order].city
    en, zh = f"Your {s.item} is addressed to {city}.", f"您的{s.item}的收货城市是{city}。"
    return Solution([s.list_orders, on("get_order", s.order)], en, zh, (city_fact(city),), (s.order,))


def tell_stock(s: Scene) -> Solution:
    count = s.shop.stock[s.product]
    en, zh = f"We have {count} in stock.", f"{s.product}还有 {count} 件。"
    return Solution([("check_stock", {"item": s.product})], en, zh, (count_fact(count),), (s.product,))


_ITEM = ("customer", "item")
# A kind that ends in _refused takes its twin's wordings: only the shop can tell which of the two it is.
KINDS = {
    "cancel": Kind(_ITEM, lambda s: cancel(s, s.list_orders)),
    "cancel_refused": Kind(_ITEM, lambda s: refuse(s, s.list_orders, "pending", "cancel it", "取消")),
    "cancel_by_id": Kind(("order",), lambda s: cancel(s, on("get_order", s.order))),
    "cancel_by_id_refused": Kind(
        ("order",), lambda s: refuse(s, on("get_order", s.order), "pending", "cancel it", "取消")
    ),
    "cancel_two": Kind((*_ITEM, "other"), cancel_two),
    "refund": Kind(_ITEM, lambda s: refund(s, s.list_orders)),
    "refund_refused": Kind(_ITEM, lambda s: refuse(s, s.list_orders, "delivered", "refund it", "退款")),
    "move": Kind((*_ITEM, "city"), lambda s: move(s, [s.list_orders], s.city)),
    "move_refused": Kind(
        (*_ITEM, "city"), lambda s: refuse(s, s.list_orders, "pending", "change its city", "改地址")
    ),
    "move_like": Kind((*_ITEM, "other"), move_like),
    "buy": Kind(("customer", "product"), buy),
    "buy_refused": Kind(("customer", "product"), buy_refused),
    "status": Kind(_ITEM, tell_status),
    "city": Kind(_ITEM, tell_city),
    "stock": Kind(("product",), tell_stock),
    "no_id": Kind(
        ("item",),
        lambda s: Solution([], "What is your customer id?", "请告诉我您的客户编号。", (ASKS_FOR_ID,)),
    ),
    "small_talk": Kind((), lambda s: Solution([], "I am always glad to help.", "很高兴为您服务。")),
}


def make_task(kind: str, wording: str, language: str, seed: int, kinds: Mapping[str, Kind] = KINDS) -> Task:
    """`wording` is the customer's message, with the kind's slots in braces."""
    if kind not in kinds:
        raise ValueError(f"There is no kind {kind!r}. Use one of: {', '.join(kinds)}.")
    slots = kinds[kind].slots
    if {name for _, name, _, _ in Formatter().parse(wording) if name is not None} != set(slots):
        wanted = " ".join(f"{{{slot}}}" for slot in slots) or "none"
        raise ValueError(f"{wording!r} has the wrong slots for {kind}. Give it exactly these: {wanted}.")
    scene = Scene(f"{kind} {language} {seed}", language)
    right = kinds[kind].arrange(scene)
    names = {slot: value for slot, value in vars(scene).items() if isinstance(value, str)}
    question = wording.format_map(names)
    answer = right.zh if language == "zh" else right.en
    return Task(kind, language, question, right.calls, answer, right.facts, right.must_see, scene.shop, names)
