"""The policy that inline_policy.c asks: more inlining in loops, and less elsewhere."""

import json
import sys


def should_inline(features: dict[str, int], *, by_default: bool) -> bool:
    """Decide one call. docs/plugin-decisions.md lists the features."""
    growth = features["callee_cost"] - features["call_cost"] - features["bonus"]
    if features["in_loop"] and not features["is_cold"]:
        return by_default or growth <= 150
    is_only_call = features["is_local"] == 1 and features["callee_calls"] == 1
    return by_default and (is_only_call or growth <= 0)


def main() -> None:
    """Answer each line of the input."""
    for line in sys.stdin:
        call = json.loads(line)
        print(int(should_inline(call["features"], by_default=call["answer"] == 1)))


if __name__ == "__main__":
    main()
