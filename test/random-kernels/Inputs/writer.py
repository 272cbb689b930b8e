"""A kernel while it is written: its text, its memory, and who runs each place.

Every thread has the integers a, b and c, the floats x, y and z, and some words
of its own in each region. It touches other threads' words only between barriers,
which is what keeps a kernel free of races.
"""

import contextlib
import dataclasses
import enum
import random

OWN_WORDS = 12
SHARED_WORDS = 10_000
BLOCKS = [
    (32, 1, 1), (32, 1, 1), (64, 1, 1), (64, 1, 1), (96, 1, 1), (128, 1, 1),
    (32, 4, 1), (16, 4, 1), (8, 4, 3), (256, 1, 1), (7, 1, 1), (48, 1, 1),
    (100, 1, 1), (16, 5, 1), (5, 7, 2), (33, 2, 1),
]  # fmt: skip
LARGE_BLOCKS = [(544, 1, 1), (24, 25, 1)]
# So many successive seeds are built for one of these in turn. With "", they have
# only sm_80's dense MMAs.
SEEDS_OF_ARCH = 25
ARCHS = ["sm_89", "sm_90a", "sm_120a", "", "", "sm_90a", "", "", "sm_120a", ""]
WARPGROUP_BLOCKS = [(128, 1, 1), (128, 1, 1), (160, 1, 1), (32, 4, 1), (256, 1, 1)]


def arch_of(seed: int) -> str:
    return ARCHS[seed // SEEDS_OF_ARCH % len(ARCHS)]


class Together(enum.IntEnum):
    """Whose live threads all get to a place."""

    THREAD = 0
    # Those of `mask`.
    LANES = 1
    WARP = 2
    BLOCK = 3


@dataclasses.dataclass(frozen=True)
class Place:
    together: Together = Together.BLOCK
    mask: str = "Full"
    has_all_lanes: bool = False
    depth: int = 0
    # The counters of the loops around it, each below 4.
    counters: tuple[str, ...] = ()


@dataclasses.dataclass(frozen=True)
class Region:
    name: str
    is_shared: bool
    # The index of word {j} of thread {t}.
    index: str
    # How many words, from a multiple of that, lie side by side.
    run: int
    words: int

    def word(self, j: object, t: str = "t") -> str:
        return f"{self.name}[{self.index.format(j=f'({j})', t=t)}]"


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.arch = arch_of(seed)
        # Without matrix cores, the later MMAs take seconds to compile.
        is_large = self.chance(0.01 if self.arch else 0.03)
        self.block = self.pick(*(LARGE_BLOCKS if is_large else BLOCKS))
        self.has_bulk_copies = self.arch in ("sm_90a", "sm_120a")
        if self.arch == "sm_90a" and not is_large and self.chance(0.6):
            self.block = self.pick(*WARPGROUP_BLOCKS)
        self.threads = self.block[0] * self.block[1] * self.block[2]
        self.warps = -(-self.threads // 32)
        self.place = Place(has_all_lanes=self.threads % 32 == 0)
        # No thread below this has exited.
        self.live_below = self.threads
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.regions: list[Region] = []
        # Words of each kind of memory.
        self.used = {"static": 0, "pool": 0, "dynamic": 0, "global": 0}
        self.names = 0

    def pick[T](self, *choices: T) -> T:
        return self.random.choice(choices)

    def below(self, limit: int) -> int:
        return self.random.randrange(limit)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    @property
    def has_exits(self) -> bool:
        return self.live_below < self.threads

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def emit(self, *lines: str) -> None:
        self.lines += ["  " * (self.place.depth + 1) + line for line in lines]

    def for_each(self, statement: str, count: int = 4) -> None:
        """Unrolled by the compiler, whose early passes then see a loop, or here."""
        if self.chance(0.75):
            self.emit(
                "#pragma unroll", f"for (int n = 0; n < {count}; ++n) {statement}"
            )
        else:
            self.emit(*(f"{{ const int n = {n}; {statement} }}" for n in range(count)))

    def let(self, value: str, kind: str = "unsigned") -> str:
        name = self.name("v")
        self.emit(f"{kind} {name} = {value};")
        return name

    def integer(self) -> str:
        return self.pick("a", "b", "c")

    def mix(self, value: str) -> None:
        target = self.integer()
        self.emit(f"{target} = mix({target}, {value});")

    @contextlib.contextmanager
    def nested(self, head: str, **changes):
        outer = self.place
        self.emit(head + " {")
        self.place = dataclasses.replace(outer, depth=outer.depth + 1, **changes)
        yield
        self.place = outer
        self.emit("}")

    @contextlib.contextmanager
    def loop(self, count: str, **changes):
        """`count` is at most 4."""
        i = self.name("i")
        if pragma := self.pick("", "", "unroll 1", "unroll 2"):
            self.emit(f"#pragma {pragma}")
        head = f"for (unsigned {i} = 0; {i} < {count}; ++{i})"
        with self.nested(head, counters=(*self.place.counters, i), **changes):
            yield i

    def uniform_count(self) -> str:
        return self.pick("two", "two", "two + 1", "two * 2", "3", "4", "two - 2")

    def condition(self, together: Together) -> str:
        """One that those threads agree on, though the compiler may not see it."""
        if together == Together.BLOCK:
            return self.pick("two == 2", "two == 3", "blockIdx.x == 1", "(in[5] & 8)")
        if together == Together.WARP:
            return self.pick(
                f"t < {32 * self.pick(1, 2, 3)}",
                f"t / 32 % 2 == {self.below(2)}",
                f"(ofWarp[t] >> {self.below(32)} & 1)",
            )
        return self.pick(
            f"({self.integer()} >> {8 + self.below(16)} & 1)",
            f"({self.integer()} >> {8 + self.below(16)} & 7) != 0",
            f"lane < {1 + self.below(31)}",
            f"(t >> {self.below(5)} & 1) == {self.below(2)}",
            f"t < {1 + self.below(self.threads)}",
            "x < y",
        )

    def allocate(self, words: int, shared: bool) -> tuple[str, bool]:
        """An array aligned to 32 bytes, and whether shared memory had room."""
        name, words = self.name("m"), -(-words // 8) * 8
        taken = sum(self.used.values()) - self.used["global"]
        shared = shared and taken + words <= SHARED_WORDS
        kind = self.pick("static", "pool", "dynamic") if shared else "global"
        start = self.used[kind]
        self.used[kind] += words
        self.declarations.append(
            {
                "static": f"__shared__ __align__(32) unsigned {name}[{words}];",
                "pool": f"unsigned *{name} = (unsigned *)(pool + {4 * start});",
                "dynamic": f"unsigned *{name} = dynamic + {start};",
                "global": f"unsigned *{name} = scratch + {2 * start}"
                f" + blockIdx.x * {words};",
            }[kind]
        )
        return name, shared

    def add_region(self) -> Region:
        column = f"{{j}} * {self.threads} + {self.pick('{t}', 'int({t})')}"
        in_fours = f"{{j}} / 4 * {4 * self.threads} + {{t}} * 4 + {{j}} % 4"
        swizzled = f"{{t}} * 16 + ({{j}} ^ ({{t}} >> {self.below(3)} & 3) * 4)"
        index, stride, run = self.pick(
            *[(column, OWN_WORDS, 1)] * 3,
            (in_fours, OWN_WORDS, 4),
            (swizzled, 16, 4),
            ("{t} * 12 + {j}", 12, 4),
            ("{t} * 13 + {j}", 13, 1),
            ("{t} * 16 + {j}", 16, 4),
        )
        words = stride * self.threads
        name, shared = self.allocate(words, self.chance(0.75))
        self.regions.append(Region(name, shared, index, run, words))
        return self.regions[-1]
