"""Bulk copies, and the mbarriers that count their bytes. No thread has exited."""

import itertools
from collections.abc import Callable

import sync_statements
import thread_statements
from writer import OWN_WORDS, Together, Writer

STAGE_WORDS = 32
# What a wave can load straight into the LDS is a multiple of this.
DIRECT_WORDS = 256


def declare(k: Writer) -> None:
    """`byOne` expects one arrival, and `byAll` one from each thread."""
    k.declarations += [
        "__shared__ unsigned long long byOne, byAll, full[2], empty[2];",
        "unsigned byOnePhase = 0, byAllPhase = 0, turn = 0;",
        f"__shared__ __align__(16) unsigned ring[{2 * STAGE_WORDS}];",
    ]
    k.used["static"] += 2 * STAGE_WORDS + 16


def first_consumer(k: Writer) -> int:
    return 32 if k.threads > 32 else 1


def initialise(k: Writer) -> None:
    counts = {"byOne": 1, "byAll": k.threads, "full[0]": 1, "full[1]": 1}
    counts |= dict.fromkeys(["empty[0]", "empty[1]"], k.threads - first_consumer(k))
    with k.nested("if (t == 0)"):
        k.emit(*(f"initCounting(&{name}, {count});" for name, count in counts.items()))


def one_thread(k: Writer) -> str:
    if k.threads >= 32 and k.chance(0.5):
        return f"t / 32 == {k.below(k.threads // 32)} && electOne()"
    return f"t == {k.below(k.threads)}"


def load(k: Writer, to: str, source: str, words: int) -> None:
    """Some thread or all of them copy, and all wait. `words` is a multiple of 4."""
    name = k.pick("byOne", "byOne", "byAll")
    if name == "byAll":
        each = 4 * k.pick(1, 2)
        with k.nested(f"if (t < {words // each})"):
            k.emit(f"arriveExpecting(&byAll, {4 * each});")
            k.emit(
                f"bulkLoad({to} + t * {each}, {source} + t * {each}, {4 * each}, &byAll);"
            )
        k.emit("else arrive(&byAll);")
    else:
        cut = 4 * k.below(words // 4)
        cuts = sorted({0, 0 if words == DIRECT_WORDS else cut, words})
        steps = [
            f"bulkLoad({to} + {first}, {source} + {first}, {4 * (end - first)}, &byOne);"
            for first, end in itertools.pairwise(cuts)
        ]
        expect = k.pick(
            f"arriveExpecting(&byOne, {4 * words});",
            f"expectBytes(&byOne, {4 * words}); arrive(&byOne);",
        )
        steps.insert(k.below(len(steps) + 1), expect)
        for step in k.pick([" ".join(steps)], steps):
            k.emit(f"if ({one_thread(k)}) {{ {step} }}")
    k.emit(f"waitForPhase(&{name}, {name}Phase++ % 2);")


def copy(k: Writer) -> None:
    # The padding of the others is never written.
    regions = [r for r in k.regions if r.is_shared and r.words == OWN_WORDS * k.threads]
    if k.has_exits or not regions:
        return stream(k)
    region = k.pick(*regions)
    words = 4 * (1 + k.below(min(region.words // 4, 64)))
    if words > DIRECT_WORDS * 5 // 8 and region.words >= DIRECT_WORDS:
        words = DIRECT_WORDS
    part = f"{region.name} + {4 * k.below((region.words - words) // 4 + 1)}"
    thread_statements.store(k, region)
    k.emit("fenceProxies();")
    sync_statements.barrier(k)
    if k.chance(0.65):
        load(k, part, f"in + {4 * k.below(64)}", words)
        sync_statements.read_other(k, f"t * 7 % {k.threads}")
    else:
        to, _ = k.allocate(words, shared=False)
        with k.nested(f"if ({one_thread(k)})"):
            k.emit(f"{k.pick('bulkStore', 'bulkAdd')}({to}, {part}, {4 * words});")
            k.emit("finishBulkStores();")
    sync_statements.barrier(k)


def through_ring(
    k: Writer,
    ring: str,
    stride: int,
    words: int,
    produce: Callable[[str, str, str], None],
) -> None:
    """Thread 0 fills two stages in turn, for other warps or for its own.

    `produce` takes the stage, its mbarrier and the loop's counter.
    """
    count = k.uniform_count()
    for is_producer, threads in (True, "t == 0"), (False, f"t >= {first_consumer(k)}"):
        head = f"{k.pick('', '' if is_producer else 'else ')}if ({threads})"
        with k.nested(head, together=Together.THREAD), k.loop(count) as i:
            stage, phase = k.let(f"(turn + {i}) % 2"), k.let(f"(turn + {i}) / 2 % 2")
            at = f"{ring} + {stage} * {stride}"
            if is_producer:
                k.emit(
                    f"waitForPhase(empty + {stage}, {phase} ^ 1);",
                    f"arriveExpecting(full + {stage}, {4 * words});",
                )
                produce(at, f"full + {stage}", i)
            else:
                k.emit(f"waitForPhase(full + {stage}, {phase});")
                k.mix(f"({at})[{k.integer()} % {words}]")
                k.emit(f"arrive(empty + {stage});")
    k.emit(f"turn += {count};", "__syncthreads();")


def stream(k: Writer) -> None:
    if k.has_exits:
        return sync_statements.exchange_in_block(k)

    def produce(at: str, barrier: str, i: str) -> None:
        k.emit(f"bulkLoad({at}, in + 4 * (turn + {i}), {4 * STAGE_WORDS}, {barrier});")

    through_ring(k, "ring", STAGE_WORDS, STAGE_WORDS, produce)


STATEMENTS = [copy, copy, stream]
