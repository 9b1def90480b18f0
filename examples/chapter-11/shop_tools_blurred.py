"""The shop's tools with one description blurred, and nothing else changed. Give this file to --compare."""

from dataclasses import replace

import shop_tools

from minimal_agents import ToolRegistry

registry = ToolRegistry()
for _tool in shop_tools.registry.tools():
    if _tool.name == "track_order":
        _tool = replace(_tool, description="Handles orders. 处理订单。")
    registry.register(_tool)

if __name__ == "__main__":
    for before, after in zip(shop_tools.registry.tools(), registry.tools(), strict=True):
        if before.description != after.description:
            print(f"{before.name}, before:\n{before.description}\n\nAfter:\n{after.description}")
