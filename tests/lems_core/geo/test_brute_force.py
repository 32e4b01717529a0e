"""Random forms, against a left-to-right evaluator over tuples written out from conftest's facts."""

import random

import pytest

USA, SPIRE, DEEP = ("country", "usa"), ("mountain", "spire"), ("lake", "deep")
NORTH, SOUTH, ISLE = STATES = [("state", name) for name in ("north", "south", "far isle")]
TWIN_NO, PORT, HAMLET, TWIN_SO, COVE = CITIES = [
    ("city", *city.split("/")) for city in ("twin/no", "big port/no", "hamlet/no", "twin/so", "cove/fi")
]
SEAT = ("city", "seat", "so")
LONG, BROOK = RIVERS = [("river", "long"), ("river", "north")]
PEAK, KNOLL, SHORE = PLACES = [("place", name) for name in ("mount spire", "knoll", "shore")]

UNARY = {"state": STATES, "city": CITIES, "river": RIVERS, "place": PLACES, "lake": [DEEP]}
UNARY |= {"mountain": [SPIRE], "capital": [TWIN_NO, SEAT, COVE], "major": [PORT, COVE, LONG, DEEP]}
LISTED_UNDER = {
    NORTH: [TWIN_NO, PORT, HAMLET, LONG, BROOK, SPIRE, PEAK, SHORE],
    SOUTH: [TWIN_SO, SEAT, LONG, DEEP, KNOLL, SHORE],
    ISLE: [COVE],
    USA: [*STATES, *CITIES, *RIVERS, *PLACES, DEEP, SPIRE],
}
TRAVERSE = [(LONG, NORTH), (LONG, SOUTH), (BROOK, NORTH), (LONG, USA), (BROOK, USA)]
CITY_PEOPLE = [(TWIN_NO, 150_000), (PORT, 200_000), (TWIN_SO, 40_000), (COVE, 200_000)]
AREAS = [(NORTH, 100), (SOUTH, 300), (ISLE, 300), (DEEP, 6000)]
LENGTHS = [(LONG, 900), (BROOK, 750)]
PLACE_HEIGHTS = [(PEAK, 3000), (KNOLL, 200), (SHORE, 10), (SHORE, 0)]
HEIGHTS = [*PLACE_HEIGHTS, (SPIRE, 3000)]
BINARY = {
    "loc": [(thing, where) for where, things in LISTED_UNDER.items() for thing in things],
    "traverse": TRAVERSE,
    "next_to": [pair for a, b in [*TRAVERSE, (NORTH, SOUTH)] for pair in ((a, b), (b, a))],
    "capital": [(NORTH, TWIN_NO), (SOUTH, SEAT), (ISLE, COVE)],
    "high_point": [(NORTH, PEAK), (SOUTH, KNOLL)],
    "low_point": [(NORTH, SHORE), (SOUTH, SHORE)],
    "population": [*CITY_PEOPLE, (NORTH, 500_000), (SOUTH, 300_000), (ISLE, 200_000), (USA, 1_000_000)],
    "area": [*AREAS, (USA, 700)],
    "len": LENGTHS,
    "elevation": HEIGHTS,
    "density": [(NORTH, 5000), (SOUTH, 1000), (ISLE, 200_000 / 300), (USA, 1_000_000 / 700)],
    "size": AREAS + CITY_PEOPLE + LENGTHS + PLACE_HEIGHTS,
    "longer": [(LONG, BROOK)],
    "higher": [(a, b) for a, x in HEIGHTS for b, y in HEIGHTS if x > y],
    "lower": [(a, b) for a, x in HEIGHTS for b, y in HEIGHTS if x < y],
}
TERMS = {
    "_stateid ( north )": [NORTH],
    "_stateid ( ' far isle ' )": [ISLE],
    "_riverid ( north )": [BROOK],
    "_cityid ( twin , _ )": [TWIN_NO, TWIN_SO],
    "_cityid ( twin , so )": [TWIN_SO],
    "_cityid ( seat , _ )": [SEAT],
    "_placeid ( shore )": [SHORE],
    "_countryid ( usa )": [USA],
}
BEST = {"largest": ("size", max), "smallest": ("size", min), "highest": ("elevation", max)}
BEST |= {"lowest": ("elevation", min), "longest": ("len", max), "shortest": ("len", min)}


def rows_of(goals, rows=({},)):
    for goal in goals:
        if goal[0] == "not":
            rows = [row for row in rows if not rows_of(goal[1], [row])]
        else:
            table = table_of(*goal)
            joined = (
                a | b for a in rows for b in table if all(a.get(name, b[name]) == b[name] for name in b)
            )
            rows = [dict(items) for items in {frozenset(row.items()) for row in joined}]
    return rows


def table_of(functor, *arguments):
    if functor == "const":
        return [{arguments[0]: value} for value in TERMS[arguments[1]]]
    if functor in ("count", "sum"):
        variable, body, *measure, result = arguments
        values = {row[variable] for row in rows_of(body)}
        return [{result: sum(n for x, n in BINARY[measure[0]] if x in values) if measure else len(values)}]
    if functor in BEST:
        (variable, body), (measure, pick) = arguments, BEST[functor]
        scored = [(n, row) for row in rows_of(body) for x, n in BINARY[measure] if x == row[variable]]
        scored += [(row[variable], row) for row in rows_of(body) if not isinstance(row[variable], tuple)]
        return [row for n, row in scored if n == pick(n for n, _ in scored)]
    if functor in ("most", "fewest"):
        variable, counted, body = arguments
        own = [goal for goal in body if variables_in(goal) == {variable}]
        seen = {row[variable]: set() for row in rows_of(own)}
        for row in rows_of(body):
            seen[row[variable]].add(row[counted])
        pick = max if functor == "most" else min
        return [{variable: x} for x in seen if len(seen[x]) == pick(map(len, seen.values()))]
    if len(arguments) == 1:
        return [{arguments[0]: value} for value in UNARY[functor]]
    first, second = arguments
    return [{first: x, second: y} for x, y in BINARY[functor] if first != second or x == y]


def variables_in(part):
    return {part} & set("ABCD") if isinstance(part, str) else set().union(*map(variables_in, part))


def spelt(part):
    if isinstance(part, str):
        return part
    if isinstance(part, list):
        return f"( {' , '.join(map(spelt, part))} )" if len(part) > 1 else spelt(part[0])
    functor, *arguments = part
    if functor == "sum":
        arguments[2] = (arguments[2], arguments[0])
    return f"\\+ {spelt(part[1])}" if functor == "not" else f"_{functor} ( {spelt_list(arguments)} )"


def spelt_list(arguments):
    return " , ".join(map(spelt, arguments))


def random_atom(rng, about):
    predicate = rng.choice([*BINARY, *["loc", "next_to"] * 6])
    pair = rng.sample([about, rng.choice("ABCD")], 2)
    unary = rng.choice(list(UNARY)), about
    return rng.choice([unary, ("const", about, rng.choice(list(TERMS))), *[(predicate, *pair)] * 3])


def random_goal(rng, depth):
    x, y = rng.sample("ABCD", 2)
    if not depth or rng.random() < 0.4:
        return random_atom(rng, x)
    body = random_body(rng, x, depth - 1)
    counting = [(rng.choice(list(UNARY)), x), (rng.choice(["loc", "next_to"]), *rng.sample([x, y], 2))]
    return rng.choice(
        [
            ("not", body),
            ("not", body),
            ("count", x, body, y),
            ("sum", x, body, rng.choice(["area", "len", "population", "elevation"]), y),
            (rng.choice(list(BEST)), x, body),
            (rng.choice(["most", "fewest"]), x, y, [*counting, random_goal(rng, depth - 1)]),
        ]
    )


def random_body(rng, about, depth):
    goals = [random_atom(rng, about), *(random_goal(rng, depth) for _ in range(rng.randrange(3)))]
    return rng.sample(goals, len(goals))


def plain(values):
    numbers = sorted(value for value in values if not isinstance(value, tuple))
    return [*map(pytest.approx, numbers), *sorted({value[1] for value in values if isinstance(value, tuple)})]


@pytest.mark.parametrize("predicate", BINARY)
def test_each_predicate_holds_for_its_tuples(tiny_geobase, predicate):
    for term, values in TERMS.items():
        found = tiny_geobase.execute(f"_answer(B,(_{predicate}(A,B),_const(A,{term})))").answer
        assert found == plain({y for x, y in BINARY[predicate] if x in values})


def test_random_forms_agree_with_the_plain_evaluator(tiny_geobase):
    rng, answered = random.Random(0), 0
    for _ in range(3000):
        body = random_body(rng, "A", depth=2)
        form, expected = spelt(("answer", "A", body)), plain({row["A"] for row in rows_of(body)})
        assert tiny_geobase.execute(form).answer == expected, form
        answered += bool(expected)
    assert answered > 1000
