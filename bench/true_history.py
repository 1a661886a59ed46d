"""A random git history that knows which of its releases each defect affects.

It shares no code with kbgen. A defect is one or two functions that use their input unchecked.
"""

import random
import subprocess
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

DEFECTS = 10
_FILES = 3
_START = 1_700_000_000
_DAY = 86_400

Cure = Literal["none", "fix", "afresh"]
"""`afresh` is a backport that shares no line with the fix."""


@dataclass(frozen=True)
class Function:
    defect: int
    part: int
    file: int
    cure: Cure = "none"
    has_helper: bool = False
    edits_nearby: int = 0

    @property
    def name(self) -> str:
        return f"task_{self.defect}_{'ab'[self.part]}"

    def lines(self) -> list[str]:
        """By the defect's number, its fix adds a guard, replaces a call, or adds a helper."""
        name, option = self.name, ", retry" * (self.edits_nearby % 2)
        use = [f"    result = run_{name}(job, request.user)"]
        helper = []
        if self.cure == "afresh":
            use = [f"    result = sandboxed(job, allow=ALLOWED_{self.defect})"]
        elif self.cure == "fix" and self.defect % 3 == 0:
            use = [f"    if not owns_{name}(job):", f'        raise Denied("not {name}")', *use]
        elif self.cure == "fix":
            use = [f"    result = checked_{name}(job, request.user)"]
        if self.has_helper:
            helper = [f"def checked_{name}(job, user):", f"    verify_{name}(job, user)"]
            helper += [f"    return execute_{name}(job)", "", ""]
        body = [f'    job = load_{name}(request, "job"{option})', *use]
        body.append(f"    save_{name}(result, attempts={1 + self.edits_nearby // 2})")
        return [*helper, f"def {name}(request):", *body, "    return result", "", ""]

    def cured(self, cure: Cure) -> "Function":
        has_helper = cure == "fix" and self.defect % 3 == 2
        return replace(self, cure=cure, has_helper=has_helper)


@dataclass(frozen=True)
class Tree:
    functions: tuple[Function, ...] = ()
    paths: tuple[str, ...] = tuple(f"app/module_{number}.py" for number in range(_FILES))
    is_reformatted: bool = False

    def files(self) -> dict[str, list[str]]:
        files = {}
        for number, path in enumerate(self.paths):
            files[path] = [f"MODULE_{number}_SETTING_{each} = {each}" for each in range(8)]
        for function in self.functions:
            files[self.paths[function.file]] += function.lines()
        if self.is_reformatted:
            return {path: _reformatted(lines) for path, lines in files.items()}
        return files

    def parts_of(self, defect: int) -> list[Function]:
        return [function for function in self.functions if function.defect == defect]

    def is_affected(self, defect: int) -> bool:
        return any(function.cure == "none" for function in self.parts_of(defect))

    def with_function(self, new: Function) -> "Tree":
        functions = {function.name: function for function in (*self.functions, new)}
        return replace(self, functions=tuple(functions.values()))


@dataclass(frozen=True)
class Commit:
    mark: int
    title: str
    tree: Tree


@dataclass
class Defect:
    introduced: Commit
    fixes: list[Commit] = field(default_factory=list)
    """One for each of its functions."""
    pull: int | None = None
    """The pull request that made all of the fix."""


class History:
    def __init__(self, seed: int, releases: int) -> None:
        self._dice = random.Random(seed)
        self._stream: list[str] = []
        self._marks = 0
        self._tips: dict[str, Commit] = {}
        self._patches: dict[str, int] = {}
        self.defects: list[Defect] = []
        self.releases: dict[str, Commit] = {}
        self.ids: dict[int, str] = {}
        self._commit("main", "Begin", Tree())
        weights = {
            self._introduce: 3.0,
            self._fix: 3,
            self._backport: 5,
            self._undo: 2,
            self._move: 1,
            self._edit_nearby: 1.5,
            self._reformat: 0.3,
            self._merge_and_keep_ours: 0.3,
            self._release: 5,
        }
        while len(self.releases) < releases:
            (step,) = self._dice.choices(list(weights), list(weights.values()))
            step(self._dice.choice(["main", "main", *list(self._patches)[-3:]]))

    def write(self, repo: Path) -> None:
        marks = repo / "marks"
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", repo], check=True)
        subprocess.run(["git", "-C", repo, "config", "uploadpack.allowFilter", "true"], check=True)
        command = ["git", "-C", str(repo), "fast-import", "--quiet", f"--export-marks={marks}"]
        subprocess.run(command, input="\n".join([*self._stream, ""]), text=True, check=True)
        for mark, commit in map(str.split, marks.read_text().splitlines()):
            self.ids[int(mark[1:])] = commit

    def _introduce(self, _: str) -> None:
        if (number := len(self.defects)) == DEFECTS:
            return
        tree = self._tips["main"].tree
        for part in range(self._dice.choice([1, 1, 2])):
            tree = tree.with_function(Function(number, part, self._dice.randrange(_FILES)))
        self.defects.append(Defect(self._commit("main", f"Add task {number}", tree)))

    def _fix(self, _: str) -> None:
        unfixed = [number for number, defect in enumerate(self.defects) if not defect.fixes]
        if not unfixed:
            return
        number = self._dice.choice(unfixed)
        defect, pull = self.defects[number], 100 + number
        way = self._dice.choice(["pushed", "squashed", "merged", "fast-forwarded", "rebased"])
        tree, branch, suffix = self._tips["main"].tree, "main", ""
        if way != "pushed":
            defect.pull = pull
        if way == "merged":
            branch = f"fix-{number}"
            self._tips[branch] = self._tips["main"]
        if way in ("squashed", "rebased"):
            suffix = f" (#{pull})"
        for function in tree.parts_of(number):
            tree = tree.with_function(function.cured("fix"))
            if way != "squashed" or not tree.is_affected(number):
                defect.fixes.append(self._commit(branch, f"Check {function.name}{suffix}", tree))
            if way == "pushed" and self._dice.random() < 0.3:
                self._release("main")
        if way == "merged":
            title = f"Merge pull request #{pull} from someone/{branch}"
            self._commit("main", title, tree, merged=self._tips[branch])
        if way == "fast-forwarded":
            head = self._commit("main", f"Describe the fix of task {number}", tree)
            self._stream.append(f"reset refs/pull/{pull}/head\nfrom :{head.mark}")

    def _backport(self, branch: str) -> None:
        """On the default branch, this lands a fix again after it was undone."""
        tree = self._tips[branch].tree
        needed = [
            n for n, defect in enumerate(self.defects) if defect.fixes and tree.is_affected(n)
        ]
        if not needed:
            return
        number = self._dice.choice(needed)
        defect, parts = self.defects[number], tree.parts_of(number)
        claim = f"Backport #{100 + number}"
        way = self._dice.choice(["picked", "picked", "squashed", "part", "note", "afresh"])
        if way == "picked" and len(defect.fixes) == len(parts):
            for fix, function in zip(defect.fixes, parts, strict=True):
                tree = tree.with_function(function.cured("fix"))
                self._commit(branch, fix.title, tree)
            return
        cure: Cure = "fix"
        if way == "afresh":
            cure = "afresh"
        for function in {"part": parts[:1], "note": []}.get(way, parts):
            tree = tree.with_function(function.cured(cure))
        if way == "squashed" and self._dice.random() < 0.3:
            tree = replace(tree, is_reformatted=not tree.is_reformatted)
        self._commit(branch, self._dice.choice([claim, f"Maintenance {self._marks}"]), tree)

    def _undo(self, branch: str) -> None:
        tree = self._tips[branch].tree
        cured = [function for function in tree.functions if function.cure == "fix"]
        if not cured:
            return
        function = self._dice.choice(cured)
        fixes = self.defects[function.defect].fixes
        revert = f'Revert "{fixes[min(function.part, len(fixes) - 1)].title}"'
        way = self._dice.choice(["reverted", "silently", "by hand", "only said"])
        undone = function.cured("none")
        if way == "by hand":
            edits_nearby = function.edits_nearby + self._dice.randrange(3)
            undone = replace(function, cure="none", edits_nearby=edits_nearby)
        if way != "only said":
            tree = tree.with_function(undone)
        if way in ("reverted", "only said"):
            self._commit(branch, revert, tree)
        else:
            self._commit(branch, f"Rework {self._marks}", tree)

    def _move(self, branch: str) -> None:
        tree, file = self._tips[branch].tree, self._dice.randrange(_FILES)
        if tree.functions and self._dice.random() < 0.6:
            tree = tree.with_function(replace(self._dice.choice(tree.functions), file=file))
        else:
            paths = list(tree.paths)
            paths[file] = f"src/part_{self._marks}/handlers_{self._marks}.py"
            tree = replace(tree, paths=tuple(paths))
        self._commit(branch, f"Move code {self._marks}", tree)

    def _edit_nearby(self, branch: str) -> None:
        tree = self._tips[branch].tree
        if tree.functions:
            function = self._dice.choice(tree.functions)
            edited = replace(function, edits_nearby=function.edits_nearby + 1)
            self._commit(branch, f"Tune {self._marks}", tree.with_function(edited))

    def _reformat(self, branch: str) -> None:
        tree = self._tips[branch].tree
        reformatted = replace(tree, is_reformatted=not tree.is_reformatted)
        self._commit(branch, f"Reformat {self._marks}", reformatted)

    def _merge_and_keep_ours(self, branch: str) -> None:
        if branch != "main":
            self._commit("main", f"Merge {branch}", self._tips["main"].tree, self._tips[branch])

    def _release(self, branch: str) -> None:
        """A release of the default branch begins a line of its own."""
        line = branch
        if branch == "main":
            line = f"1.{len(self._patches)}"
        self._patches[line] = self._patches.get(line, -1) + 1
        version = f"{line}.{self._patches[line]}"
        release = self._commit(branch, f"Release {version}", self._tips[branch].tree)
        self._tips[line] = self.releases[version] = release
        self._stream.append(f"reset refs/tags/v{version}\nfrom :{release.mark}")

    def _commit(self, branch: str, title: str, tree: Tree, merged: Commit | None = None) -> Commit:
        self._marks += 1
        mark, stream = self._marks, self._stream
        stream.append(f"commit refs/heads/{branch}\nmark :{mark}")
        stream.append(f"committer A <a@example.org> {_START + _DAY * mark} +0000")
        stream.append(f"data <<END\n{title}\nEND")
        if branch in self._tips:
            stream.append(f"from :{self._tips[branch].mark}")
        if merged:
            stream.append(f"merge :{merged.mark}")
        stream.append("deleteall")
        for path, lines in (tree.files() | {"CHANGELOG.md": [f"Change {mark}"]}).items():
            stream += [f"M 100644 inline {path}\ndata <<END", *lines, "END"]
        self._tips[branch] = Commit(mark, title, tree)
        return self._tips[branch]


def _reformatted(lines: list[str]) -> list[str]:
    """With other quotes and indentation, and one call wrapped."""
    text = "\n".join(lines).replace("    ", "  ").replace('"', "'")
    return text.replace("(job, request.user)", "(\n    job,\n    request.user,\n  )").split("\n")
