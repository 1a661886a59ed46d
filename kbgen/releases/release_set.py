"""A set of releases, kept as a bit for each so that hundreds of tags cost one operation."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

T = TypeVar("T")


# Never changed, but not `frozen`: a build makes millions, and that would double their cost.
@dataclass(slots=True, unsafe_hash=True)
class ReleaseSet:
    """Its members are positions in a `ReleaseList`, and are iterated oldest first."""

    bits: int = 0

    @classmethod
    def of(cls, *positions: int) -> "ReleaseSet":
        return cls(sum(1 << position for position in set(positions)))

    @classmethod
    def where(cls, tests: Iterable[object]) -> "ReleaseSet":
        """The positions at which `tests` has a true value."""
        return cls(sum(1 << position for position, passed in enumerate(tests) if passed))

    @classmethod
    def span(cls, start: int, stop: int) -> "ReleaseSet":
        """The positions in `range(start, stop)`."""
        return cls((1 << stop) - 1 >> start << start)

    @classmethod
    def union(cls, sets: Iterable["ReleaseSet"]) -> "ReleaseSet":
        bits = 0
        for each in sets:
            bits |= each.bits
        return cls(bits)

    @property
    def first(self) -> int:
        """The oldest, of a set that is not empty."""
        return (self.bits & -self.bits).bit_length() - 1

    @property
    def last(self) -> int:
        """The newest, of a set that is not empty."""
        return self.bits.bit_length() - 1

    def before(self, position: int) -> "ReleaseSet":
        return ReleaseSet(self.bits & (1 << position) - 1)

    def after(self, position: int) -> "ReleaseSet":
        return ReleaseSet(self.bits & -1 << position + 1)

    def __and__(self, other: "ReleaseSet") -> "ReleaseSet":
        return ReleaseSet(self.bits & other.bits)

    def __or__(self, other: "ReleaseSet") -> "ReleaseSet":
        return ReleaseSet(self.bits | other.bits)

    def __sub__(self, other: "ReleaseSet") -> "ReleaseSet":
        return ReleaseSet(self.bits & ~other.bits)

    def __contains__(self, position: int) -> bool:
        return bool(self.bits >> position & 1)

    def __iter__(self) -> Iterator[int]:
        bits = self.bits
        while bits:
            yield (bits & -bits).bit_length() - 1
            bits &= bits - 1

    def __len__(self) -> int:
        return self.bits.bit_count()

    def __bool__(self) -> bool:
        return bool(self.bits)


NO_RELEASES = ReleaseSet()


def add_to(groups: dict[T, ReleaseSet], key: T, releases: ReleaseSet) -> None:
    if releases:
        groups[key] = groups.get(key, NO_RELEASES) | releases


def grouped(answers: Iterable[T], asked: Mapping[Any, ReleaseSet]) -> dict[T, ReleaseSet]:
    """The releases that have each answer, given an answer for each key of `asked`."""
    groups: dict[T, ReleaseSet] = {}
    for answer, releases in zip(answers, asked.values(), strict=True):
        add_to(groups, answer, releases)
    return groups
