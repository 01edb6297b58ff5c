"""Random commands, with a dict's replies to them."""
import random

draw = random.Random(5).random


def case(title, keys, steps, deletions):
    model, commands, replies = {}, [], []
    for step in range(steps):
        key, action = f"k{int(draw() * keys)}", draw()
        if action < deletions:
            commands.append(f"del {key}")
            model.pop(key, None)
        elif action < 0.7:
            commands.append(f"set {key} {step}")
            model[key] = step
        else:
            commands.append(f"get {key}")
            replies.append(model.get(key, "missing"))
    commands += [f"get k{key}" for key in range(keys)] + ["count"]
    replies += [model.get(f"k{key}", "missing") for key in range(keys)] + [len(model)]
    return title, "\n".join(commands) + "\n", "\n".join(map(str, replies))


CASES = [
    case("a few keys", keys=5, steps=40, deletions=0),
    case("many keys", keys=5000, steps=10000, deletions=0),
    case("deleting among a few keys", keys=12, steps=2000, deletions=0.3),
    case("deleting among many keys", keys=3000, steps=20000, deletions=0.3),
    ("short-lived keys", "".join(f"set k{n} 1\ndel k{n}\n" for n in range(3000)) + "get k1\ncount\n", "missing\n0"),
]
