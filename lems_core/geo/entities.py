"""The values that a variable can take.

An entity is the string "kind:state:name", because joins mostly hash values and a string keeps its hash.
Only a city has a state. A number is a float.
"""

Entity = str
Value = Entity | float
Row = tuple[Value, ...]


def entity(kind: str, name: str, state: str = "") -> Entity:
    return f"{kind}:{state}:{name}"


def parts(value: Entity) -> tuple[str, str, str]:
    """The kind, name and state abbreviation."""
    kind, state, name = value.split(":", 2)
    return kind, name, state
