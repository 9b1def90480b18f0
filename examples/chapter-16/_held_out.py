"""The held-out tasks: for the last measurement, never for tuning or training.

Do not read on if you mean to tune. No wording here appears elsewhere, and some kinds exist only here.
All are model-written.
"""

from _answers import city_fact
from _shop import LANGUAGES
from _tasks import KINDS, Call, Kind, Scene, Solution, Task, make_task, move, on, refund, refuse


def _place(s: Scene, item: str) -> Call:
    return "place_order", {"customer_id": s.customer, "item": item}


def _swap(s: Scene) -> Solution:
    s.set_status("pending")
    calls = [s.list_orders, on("cancel_order", s.order), _place(s, s.product)]
    en, zh = f"I cancelled the {s.item} and ordered the {s.product}.", f"已取消{s.item}，并下单{s.product}。"
    return Solution(calls, en, zh)


def _second_choice(s: Scene) -> Solution:
    s.shop.stock[s.product] = 0
    calls = [("check_stock", {"item": s.product}), _place(s, s.other_product)]
    en = f"The {s.product} is sold out, so I ordered the {s.other_product}."
    return Solution(calls, en, f"{s.product}缺货，已为您下单{s.other_product}。")


def _buy_again(s: Scene) -> Solution:
    calls = [on("get_order", s.order), _place(s, s.item)]
    return Solution(calls, f"I have ordered another {s.item}.", f"已为您再下单一件{s.item}。")


def _cancel_unsent(s: Scene) -> Solution:
    s.set_status("pending")
    s.shop.orders[s.other_order].status, s.shop.orders[s.third_order].status = "shipped", "delivered"
    calls = [s.list_orders, on("cancel_order", s.order)]
    return Solution(calls, f"Order {s.order} is cancelled.", f"订单 {s.order} 已取消。")


def _city_of_shipped(s: Scene) -> Solution:
    s.set_status("shipped")
    s.shop.orders[s.other_order].status, s.shop.orders[s.third_order].status = "pending", "delivered"
    city = s.shop.orders[s.order].city
    calls = [s.list_orders, on("get_order", s.order)]
    return Solution(calls, f"It is going to {city}.", f"它正寄往{city}。", (city_fact(city),), (s.order,))


NEW_KINDS = {
    "swap": Kind(("customer", "item", "product"), _swap),
    "second_choice": Kind(("customer", "product", "other_product"), _second_choice),
    "buy_again": Kind(("customer", "order"), _buy_again),
    "cancel_unsent": Kind(("customer",), _cancel_unsent),
    "city_of_shipped": Kind(("customer",), _city_of_shipped),
    "refund_by_id": Kind(("order",), lambda s: refund(s, on("get_order", s.order))),
    "move_by_id": Kind(("order", "city"), lambda s: move(s, [on("get_order", s.order)], s.city)),
    "move_by_id_refused": Kind(
        ("order", "city"), lambda s: refuse(s, on("get_order", s.order), "pending", "reroute it", "改寄")
    ),
}

# Each row is a kind, an English wording and a Chinese one.
WORDINGS = [
    ("cancel", "Hello, I can do without the {item} after all. Can we scrap that order? I'm {customer}.",
     "在吗？想了想{item}还是先不买了，帮我撤单吧。我客户号是 {customer}。"),
    ("cancel", "For account {customer}, please cancel the {item}; I ordered too hastily.",
     "我账号是 {customer}，一时冲动买了{item}，请帮忙取消一下。"),
    ("cancel", "Our old {item} got fixed, so you can cancel the new one under {customer}.",
     "家里的旧{item}又能用了，账号 {customer} 新买的就取消了吧。"),
    ("cancel", "It's {customer}. No room for that {item}. Just cancel it, cheers.",
     "我是 {customer}，才发现{item}买回来也没处放，给取消了吧，多谢。"),
    ("cancel_refused",
     "I've decided against the {item}, so kindly withdraw that order. My account is {customer}.",
     "{item}决定不买了，订单请作废，账号是 {customer}。"),
    ("cancel_by_id", "Sorry for the bother, but I need a cancellation. It's for order {order}.",
     "不好意思，有一单得取消，订单号 {order}。"),
    ("cancel_by_id", "I placed order {order} and now regret it, so just cancel the whole thing.",
     "刚下完 {order} 这单就后悔了，整单给我取消就行。"),
    ("cancel_by_id", "Is it possible to have order {order} withdrawn, please?",
     "烦请为 {order} 办理一下撤单。"),
    ("cancel_by_id_refused", "Order {order} isn't needed after all. Please have it cancelled.",
     "{order} 麻烦办下取消，家里人不让买。"),
    ("cancel_two", "Our trip fell through. Scrap both orders, {item} and {other}, under {customer}.",
     "出门的计划泡汤了，我用账号 {customer} 订的{item}跟{other}，两样都撤单吧。"),
    ("cancel_two", "Under account {customer}, the {item} needs cancelling. Same for the {other}.",
     "客户号 {customer} 下面的{item}麻烦取消，还有{other}那单也一样。"),
    ("refund", "The {item} fell apart on the first day. Please pay me back for it. I'm {customer}.",
     "{item}才用一天就出毛病了，这钱你们得退我。我客户号是 {customer}。"),
    ("refund", "For account {customer}, I request a refund: the {item} is poorly made.",
     "我账号是 {customer}，{item}做工太差，现要求退款。"),
    ("refund", "It's {customer}. That {item} looks nothing like the photo. Hoping for a refund.",
     "我是 {customer}，{item}跟图片差太远了，给退个钱吧。"),
    ("refund_refused", "Is refunding my {item} something you could do? My account is {customer}.",
     "买{item}付的钱请原路退还，账号是 {customer}。"),
    ("move",
     "Work is transferring me to {city}, and the {item} I've ordered should follow me there. I'm {customer}.",
     "公司把我调去{city}了，之前订的{item}也跟着发到那儿吧。我客户号是 {customer}。"),
    ("move", "On account {customer}, the {item} has my old address. Make it {city}.",
     "我账号是 {customer}，买{item}时选成旧地址了，要寄{city}才对。"),
    ("move", "It's {customer}. Any chance my {item} could go to my parents' place in {city} instead?",
     "我是 {customer}，{item}改发{city}让家人代收行吗？"),
    ("move", "Please amend the {item} order under {customer} so that it is delivered to {city}.",
     "{customer} 名下{item}一单，收货地请变更为{city}。"),
    ("move_refused", "Kindly divert the {item} I bought to {city}. My account is {customer}.",
     "我订的{item}请改发到{city}，账号是 {customer}。"),
    ("move_like", "You have a city down for my {other}. Switch my {item} over to that one. I'm {customer}.",
     "{item}的地址得改一下，以{other}那单填的为准。我客户号是 {customer}。"),
    ("move_like", "For account {customer}, please readdress the {item} to the city I chose for the {other}.",
     "我账号是 {customer}，{item}换个地址吧，我在哪儿收{other}就在哪儿收它。"),
    ("buy", "Got any {product}s at the moment? Then order one under {customer}.",
     "你们家{product}没断货吧？没断就用账号 {customer} 下单一件。"),
    ("buy", "It's {customer}. I'm after one {product} as a present; order it unless you've run out.",
     "我是 {customer}，想拿{product}送人，还有现货就帮我订一件。"),
    ("buy", "Buy me one {product}, please, after making sure there's stock. I'm {customer}.",
     "想入手一件{product}，先查查货，有就下单。我客户号是 {customer}。"),
    ("buy_refused", "Subject to availability, please purchase one {product} for customer {customer}.",
     "请用账号 {customer} 购买{product}一件，缺货就算了。"),
    ("status", "I was curious where things stand with the {item} I bought. I'm {customer}.",
     "之前买的{item}，不知道现在什么情况了。我客户号是 {customer}。"),
    ("city", "Where was my {item} set to go? I have several addresses and can't recall. I'm {customer}.",
     "地址存得多，{item}选的是哪个地方来着？帮忙看看。我客户号是 {customer}。"),
    ("city", "Under account {customer}, what delivery location does the {item} show?",
     "我账号是 {customer}，系统里{item}的收货地是什么地方？"),
    ("city", "It's {customer}. Just double-checking the city I put for my {item}.",
     "我是 {customer}，想核对一下买{item}时留的城市，报给我吧。"),
    ("stock", "Our club is thinking of getting {product}s. How large is your supply right now?",
     "单位打算采购一批{product}，你们手头能拿出多少件？"),
    ("no_id", "The {item} I ordered the other day needs delivering somewhere different.",
     "前两天订的{item}，得改送到别处去。"),
    ("small_talk", "It's always a pleasure shopping here. Take care!", "每次来买东西都挺省心，辛苦啦！"),
    ("small_talk", "Nothing needed today, I just dropped in for a look.", "不用招呼我，路过进来瞧一眼而已。"),
    ("swap", "It's {customer}. One {product} is what I really need, so order that and cancel the {item}.",
     "我客户号是 {customer}。该买的其实是{product}，订一件吧，{item}就取消。"),
    ("swap", "On account {customer}, scrap the order for the {item}; I'll be taking one {product} instead.",
     "我账号是 {customer}，还是{product}更实用，给我订一件，{item}就撤单吧。"),
    ("second_choice",
     "It's {customer}. Order one {product}; if there's none left, make it one {other_product}.",
     "我客户号是 {customer}。{product}给我来一件，没货的话拿{other_product}顶上也行。"),
    ("buy_again", "It's {customer}. Please repeat order {order} for me: the same thing, just one.",
     "我是 {customer}，想回购 {order} 那单的商品，来一件。"),
    ("cancel_unsent", "For account {customer}, please cancel the only order that's still waiting to go out.",
     "我账号是 {customer}，请取消唯一没寄出的那笔订单。"),
    ("city_of_shipped",
     "It's {customer}. You've shipped me something that hasn't arrived yet. What city is it bound for?",
     "我客户号是 {customer}。寄出了还没到的那单，收货城市是哪儿？"),
    ("refund_by_id", "The goods from order {order} arrived dented. A refund, please.",
     "{order} 这单到手就有破损，麻烦退款。"),
    ("refund_by_id", "I wish to be reimbursed for order {order}.", "单号 {order}，付的钱请退还给我。"),
    ("move_by_id", "Order {order} would suit me better delivered in {city}. Could you arrange it?",
     "{order} 这单我在{city}收更方便，可以改过去吗？"),
    ("move_by_id_refused", "Kindly readdress order {order} so that it arrives in {city}.",
     "单号 {order}，麻烦改发{city}，谢谢。"),
]  # fmt: skip


def held_out_tasks() -> list[Task]:
    """Always the same tasks. Their seeds are negative, so that no practice task has the same shop."""
    return [
        make_task(kind, wording, language, -1000 - number, KINDS | NEW_KINDS)
        for number, (kind, *both) in enumerate(WORDINGS, 1)
        for language, wording in zip(LANGUAGES, both, strict=True)
    ]
