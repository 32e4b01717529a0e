"""A test set with two systems, one of which has planted faults."""

import numpy as np

COUNT, EMPTY, COPIED = 240, 3, 5
MARKUP = "**a** <b>b</b> $c$ :red[d]"


def made_up_outputs():
    """Lines by name. `faulty` loses the end of every question, and has an empty line and a copied one."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghiklmnop"), 5)) for _ in range(80)]
    drawn = [random.choice(words, random.integers(7, 14)).tolist() for _ in range(COUNT)]
    marks = ["?" if row % 6 == 0 else "." for row in range(COUNT)]

    def translated(noise):
        return [
            " ".join(f"{word}x" if random.random() < noise else f"ü{word[::-1]}" for word in each) + mark
            for each, mark in zip(drawn, marks, strict=True)
        ]

    lines = {"source": [" ".join(each) + mark for each, mark in zip(drawn, marks, strict=True)]}
    lines |= {"first": translated(0), "second": translated(0.05), "good": translated(0.1)}
    lines["faulty"] = [text[: len(text) // 2].strip() if "?" in text else text for text in translated(0.1)]
    lines["source"][0] = f"{MARKUP} {lines['source'][0]}"
    lines["faulty"][EMPTY], lines["faulty"][COPIED] = "", lines["source"][COPIED]
    lines["good"][1] = "e\u0301 " + lines["good"][1]  # sacreBLEU does not join accents
    lines["first"][1] = "\u00e9 " + lines["first"][1]
    return lines | {"document": [f"doc{row // 4}" for row in range(COUNT)]}


def written(folder):
    paths = {name: folder / f"{name}.txt" for name in made_up_outputs()}
    for name, lines in made_up_outputs().items():
        paths[name].write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return paths
