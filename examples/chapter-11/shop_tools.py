"""Six tools for a sample shop's help desk, described in English and in Chinese. All their data is made up.

Run this file to see what a model is told about them. To score them:

    python course.py eval examples/chapter-11/shop_tools.py --cases examples/chapter-11/cases_en.jsonl
"""

from typing import Annotated, Literal

from pydantic import Field

from minimal_agents import ToolError, ToolRegistry

OrderId = Annotated[str, Field(pattern=r"^A[0-9]{4}$", description="The order's number, such as A1024.")]
Query = Annotated[str, Field(max_length=100, description="The kind of product, such as kettle.")]
Price = Annotated[float, Field(gt=0, le=100_000, description="The most to pay, in yuan, if the user says.")]
Reason = Annotated[Literal["damaged", "size", "unwanted"], Field(description="Why it is going back.")]
Topic = Annotated[Literal["shipping", "returns", "warranty", "payment"], Field(description="Which rules.")]
City = Annotated[Literal["Beijing", "Shanghai", "Guangzhou", "Chengdu"], Field(description="In English.")]

PRICES = {"kettle": 129, "desk lamp": 89, "backpack": 199}
ORDERS = {"A1024": "on its way", "A1025": "not yet sent", "A1026": "delivered"}
POLICIES = {
    "shipping": "Free from 99 yuan.",
    "returns": "Within 30 days.",
    "warranty": "One year.",
    "payment": "Cards, Alipay and WeChat Pay.",
}


def search_products(query: Query, max_price: Price = 100_000) -> dict[str, int]:
    """Find products that we sell, with price and stock. For a customer looking for something to buy.
    搜索在售商品，查看价格和库存。顾客想买东西、要人推荐时使用。"""
    return {name: price for name, price in PRICES.items() if query.lower() in name and price <= max_price}


def track_order(order_id: OrderId) -> str:
    """Give the delivery status of an order: whether the parcel has shipped, its courier, when it will arrive.
    查询订单的物流状态：包裹是否发货，快递到哪了，何时送到。"""
    if order_id not in ORDERS:
        raise ToolError(f"There is no order {order_id}. Ask the user to check the number.")
    return ORDERS[order_id]


def cancel_order(order_id: OrderId) -> str:
    """Cancel an order, to stop it before it is sent, as when it was placed by mistake.
    取消还没寄出的订单，例如下错单、不想要了。"""
    return _move(order_id, "not yet sent", "cancelled")


def return_item(order_id: OrderId, reason: Reason) -> str:
    """Send back an item from a delivered order for a refund: it is damaged, the wrong size, or unwanted.
    为已收到的商品申请退货退款：损坏、尺码不合适或不喜欢。"""
    return _move(order_id, "delivered", f"being returned ({reason})")


def read_policy(topic: Topic) -> str:
    """Read the general rules on shipping fees, the time limit for returns, warranty, and ways to pay.
    查看本店的通用规定和政策：运费、包邮、退货期限、保修、付款方式。"""
    return POLICIES[topic]


def find_store(city: City) -> str:
    """Give the address and opening hours of our store in a city, for a visit in person.
    查询某个城市线下门店的地址和营业时间。"""
    return f"1 Sample Road, {city}. Open from 10:00 to 21:00."


def _move(order_id: str, before: str, after: str) -> str:
    if (status := track_order(order_id)) != before:
        raise ToolError(f"Order {order_id} is {status}. This works only for one that is {before}.")
    ORDERS[order_id] = after
    return after


registry = ToolRegistry()
for _function in (search_products, track_order, cancel_order, return_item, read_policy, find_store):
    registry.register_function(_function, side_effects=_function in (cancel_order, return_item))

if __name__ == "__main__":
    for tool in registry.tools():
        print(f"{tool.name}({', '.join(tool.parameters['properties'])})\n{tool.description}\n")
