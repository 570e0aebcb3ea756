"""The tools of the quick server: four shapes of schema, and a judge of arguments for them."""

import re
from typing import Any

Json = dict[str, Any]

TYPES: dict[str, tuple[type, ...]] = {
    "array": (list,),
    "boolean": (bool,),
    "integer": (int,),
    "null": (type(None),),
    "number": (int, float),
    "object": (dict,),
    "string": (str,),
}


def typed(kind: str, **keywords: Any) -> Json:
    return {"type": kind, "description": "Größe, 大きさ or size", **keywords}


def record(**properties: Json) -> Json:
    """Only the first property is required."""
    return typed("object", properties=properties, required=list(properties)[:1])


def schema_of(index: int) -> Json:
    """The bounds differ from tool to tool, so that no cache of schemas helps."""
    amount = typed("integer", minimum=-3, maximum=40 + index)
    code = typed("string", pattern="^[A-Z]{3}-[0-9]{2,5}")
    state = typed("string", enum=["held", "sent", "lost", f"bay-{index}"])
    note = {"description": "A remark", "anyOf": [typed("string", maxLength=70 + index), typed("null")]}
    match index % 4:
        case 0:
            return record(parcel=code, state=state, urgent=typed("boolean"))
        case 1:
            return record(lines=typed("array", items=record(amount=amount, parcel=code), maxItems=9))
        case 2:
            return record(route=record(stop=record(state=state, note=note), weight=typed("number", minimum=0.5)))
        case _:
            return record(**{f"shelf_{shelf}": amount for shelf in range(7)}, note=note)


def tool(name: str, schema: Json) -> Json:
    description = f"Looks up {name} in the depot.\nIt changes nothing."
    return {"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": True}}


def tools(count: int) -> list[Json]:
    """The first is `echo`, which a probe knows to be harmless."""
    echo = tool("echo", record(message=typed("string")))
    return [echo, *(tool(f"depot_{index}", schema_of(index)) for index in range(1, count))]


def is_valid(value: Any, schema: Json) -> bool:
    """Knows only the keywords above. A full validator would make the server the slow side."""
    if "anyOf" in schema:
        return any(is_valid(value, branch) for branch in schema["anyOf"])
    if type(value) not in TYPES[schema["type"]] or value not in schema.get("enum", [value]):
        return False
    match value:
        case dict():
            given = [(value[name], inner) for name, inner in schema["properties"].items() if name in value]
            return all(name in value for name in schema["required"]) and all(is_valid(*pair) for pair in given)
        case list():
            return len(value) <= schema["maxItems"] and all(is_valid(item, schema["items"]) for item in value)
        case str():
            return len(value) <= schema.get("maxLength", len(value)) and bool(
                re.search(schema.get("pattern", ""), value)
            )
        case int() | float():
            return bool(schema.get("minimum", value) <= value <= schema.get("maximum", value))
    return True
