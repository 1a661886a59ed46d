"""Random edits, moves and renames, with each line's identity kept beside its text."""

import random
from collections import Counter

import pytest

COMMON = ["}", "", "return None", "else:", "log(error)"]


class World:
    """Files as lists of (identity, text). A third of the lines have text that others share."""

    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.made = 0
        self.files = {f"f{n}": self.fresh(60) for n in range(5)}

    def fresh(self, count):
        lines = []
        for _ in range(count):
            self.made += 1
            unique = f"{self.dice.choice(['call', 'set', 'if'])}_{self.dice.getrandbits(40):x}()"
            lines.append(
                (self.made, self.dice.choice(COMMON) if self.dice.random() < 0.33 else unique)
            )
        return lines

    def edit(self):
        dice = self.dice
        name, other = dice.sample(sorted(self.files), 2)
        lines = self.files[name]
        at, size = dice.randrange(len(lines)), dice.randint(1, 8)
        action = dice.choice(["insert", "delete", "replace", "move", "export", "rename"])
        if action == "rename":
            self.files[f"{name}x"] = self.files.pop(name)
        elif action == "insert":
            lines[at:at] = self.fresh(size)
        else:
            block, lines[at : at + size] = lines[at : at + size], []
            if action == "replace":
                lines[at:at] = self.fresh(size)
            elif action != "delete":
                target = lines if action == "move" else self.files[other]
                place = dice.randint(0, len(target))
                target[place:place] = block

    def texts(self):
        return {
            name: "".join(f"{text}\n" for _, text in lines) for name, lines in self.files.items()
        }


@pytest.mark.parametrize("seed", range(8))
def test_no_result_has_a_wrong_location(kb, upstream, seed):
    world = World(seed)
    before = {name: list(lines) for name, lines in world.files.items()}
    written = world.made
    commit = upstream.commit(world.texts())
    for _ in range(12):
        world.edit()
    upstream.commit(dict.fromkeys(before) | world.texts())
    ranges = {}
    for _ in range(250):
        name, start = world.dice.choice(sorted(before)), world.dice.randint(1, 55)
        end = start + world.dice.choice([0, 0, 1, 2, 5])
        ranges[upstream.link(commit, name, start, end)] = before[name][start - 1 : end]
    kb.finding(*ranges)
    rows = kb.run("drift", "--to=main", "--format=json", "--repo", f"widget={upstream.path}").json

    places = {line: (n, at) for n, lines in world.files.items() for at, line in enumerate(lines)}
    tally = Counter()
    for row in rows["drift"]:
        cited = ranges[row["target"]]
        name, at = places.get(cited[0], (None, 0))
        survives = name and world.files[name][at : at + len(cited)] == cited
        distinct = any(text not in COMMON for _, text in cited)
        if row["state"] in ("unchanged", "moved"):
            there = world.files[row["path"]][row["start"] - 1 : row["end"]]
            assert [text for _, text in there] == [text for _, text in cited], row
            # Lines written anew with the text of deleted ones look just like a move or no edit.
            rewritten = all(
                new == old or new[0] > written for new, old in zip(there, cited, strict=True)
            )
            # So does a copy that has come to stand among the cited lines' own neighbours.
            around = world.files[row["path"]][max(row["start"] - 2, 0) : row["end"] + 1]
            stands_in = {n for n, _ in around} & set(range(cited[0][0] - 1, cited[-1][0] + 2))
            # And so does the file's only such text, when the cited lines were that before.
            needle = "".join(f"\n{text}" for _, text in cited) + "\n"
            sole = not distinct and ("\n" + world.texts()[row["path"]]).count(needle) == 1
            assert there == cited or (rewritten and not survives) or stands_in or sole, row
            tally["exact" if there == cited else "look-alike"] += 1
        elif survives:
            assert row["state"] != "gone", row
            assert not distinct, row
            tally["not followed"] += 1
    assert tally["exact"] > 10 * (tally["not followed"] + tally["look-alike"])
