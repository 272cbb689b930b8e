"""Statements in which threads meet: warp operations and barriers."""

import thread_statements
from writer import OWN_WORDS, Together, Writer


def present_lanes(k: Writer) -> str:
    if k.place.has_all_lanes and k.place.together >= Together.WARP:
        return "Full"
    return k.let(f"__ballot_sync({k.place.mask}, 1)")


def shuffle(k: Writer) -> None:
    present, by, width = present_lanes(k), 1 + k.below(15), k.pick(32, 32, 16)
    index = k.let(f"{k.pick(str(k.below(32)), 'c >> 9', 'lane * 3')} & 31")
    name, operands, source = k.pick(
        ("", index, index),
        ("_xor", by, f"lane ^ {by}"),
        ("_up", f"{by}, {width}", f"lane % {width} >= {by} ? lane - {by} : lane"),
        (
            "_down",
            f"{by}, {width}",
            f"lane % {width} + {by} < {width} ? lane + {by} : lane",
        ),
    )
    got = k.let(f"__shfl{name}_sync({k.place.mask}, {k.integer()}, {operands})")
    k.mix(f"{present} >> ({source}) & 1 ? {got} : 0")


def vote(k: Writer) -> None:
    mask, condition = k.place.mask, k.condition(Together.THREAD)
    k.mix(
        k.pick(
            f"__ballot_sync({mask}, {condition})",
            f"__any_sync({mask}, {condition})",
            f"__match_any_sync({mask}, {k.integer()} >> 30)",
            f"__reduce_{k.pick('add', 'max')}_sync({mask}, {k.integer()})",
        )
    )


def exchange_in_warp(k: Writer) -> None:
    region, present = k.pick(*k.regions), present_lanes(k)
    thread_statements.store(k, region)
    other = k.let(f"t ^ {1 + k.below(31)}")
    k.emit(f"__syncwarp({k.place.mask});")
    k.mix(f"{present} >> {other} % 32 & 1 ? {region.word(k.below(8), other)} : 0")
    k.emit(f"__syncwarp({k.place.mask});")


def call_out_of_step(k: Writer) -> None:
    """Some lanes make their calls one place earlier than the others."""
    early = k.let(k.condition(Together.THREAD), "bool")
    name = k.pick("__reduce_add_sync", "__ballot_sync", "__match_any_sync")
    for head in (f"if ({early})", "", f"if (!{early})"):
        with k.nested(head):
            k.mix(f"{name}({k.place.mask}, {k.integer()} >> 30)")


def scan_or_reduce(k: Writer) -> None:
    if k.has_exits or (k.place.together < Together.WARP):
        return vote(k)
    v = k.let(k.integer())
    if not k.place.has_all_lanes or k.chance(0.4):
        for distance in (1, 2, 4, 8, 16):
            lower = k.let(f"__shfl_up_sync(Full, {v}, {distance})")
            k.emit(f"if (lane >= {distance}) {v} += {lower};")
        return k.mix(v)
    name = k.pick("xor", "down")
    for distance in k.pick((16, 8, 4, 2, 1), (1, 2, 4, 8, 16), (4, 2, 1)):
        k.emit(f"{v} += __shfl_{name}_sync(Full, {v}, {distance});")
    k.mix(k.pick(v, f"lane == 0 ? {v} : 0"))


def barrier(k: Writer) -> None:
    """Any barrier of the whole block."""
    form = k.below(8)
    if form == 0:
        name = k.pick("count", "and", "or")
        k.mix(f"__syncthreads_{name}({k.condition(Together.THREAD)})")
    elif form == 1:
        number = k.below(3)
        for head in (f"if ({k.condition(k.pick(*Together))})", "else"):
            with k.nested(head):
                k.emit(f"barrierSync({number});")
                thread_statements.integers(k)
    elif form == 2 and not k.has_exits:
        k.emit(
            k.pick(
                "mbarrierArriveAndWait(&phases);", f"barrierSync(1, {32 * k.warps});"
            )
        )
    else:
        k.emit("__syncthreads();")


def read_other(k: Writer, thread: str) -> None:
    k.mix(k.pick(*k.regions).word(k.below(OWN_WORDS), k.let(thread)))


def exchange_in_block(k: Writer) -> None:
    thread_statements.store(k)
    barrier(k)
    for _ in range(k.pick(1, 2)):
        other = k.pick(f"t + {k.below(k.threads)}", "t * 7", "t / 2", k.integer())
        read_other(k, f"({other}) % {k.threads}")
    if k.chance(0.3):
        k.mix(f"counters[{k.pick('lane % 8', k.below(8))}]")
    barrier(k)


def hand_over(k: Writer) -> None:
    """Warp 0 writes, and some of the others read, at a named barrier."""
    if k.warps < 2 or k.has_exits:
        return exchange_in_block(k)
    count, number = 32 * k.pick(2, k.warps), k.pick(2, 3)
    with k.nested("if (t < 32)"):
        thread_statements.store(k)
        k.emit(f"barrier{k.pick('Arrive', 'Sync')}({number}, {count});")
    with k.nested(f"else if (t < {count})"):
        k.emit(f"barrierSync({number}, {count});")
        read_other(k, "lane")
    k.emit("__syncthreads();")


def wait_for_flag(k: Writer) -> None:
    """Each thread waits for an earlier one, of its warp or of another."""
    if k.has_exits:
        return exchange_in_block(k)
    region, distance = k.pick(*k.regions), k.pick(5, 16, 32, 40)
    distance = max(distance, k.threads // 8)
    k.emit(f"{region.word(0)} = 0;", "__syncthreads();")
    with k.nested(f"if (t >= {distance})"):
        other = k.let(f"t - {distance}")
        k.emit(f"waitUntilSet(&{region.word(0, other)});", "__threadfence_block();")
        k.mix(region.word(1, other))
    k.emit(
        f"{region.word(1)} = a ^ b ^ c;",
        "__threadfence_block();",
        f"as<volatile unsigned>({region.word(0)}) = 1;",
        "__syncthreads();",
    )


def copy_together(k: Writer) -> None:
    if k.has_exits:
        return exchange_in_block(k)
    region, words = k.pick(*k.regions), k.pick(1, 2, 4)
    vector = thread_statements.VECTORS[words]
    barrier(k)
    count, start = region.words // words, 4 * k.below(64)
    with k.nested(f"for (unsigned n = t; n < {count}; n += {k.threads})"):
        to, source = f"{region.name}[n * {words}]", f"in[n * {words} + {start}]"
        if region.is_shared and k.chance(0.5):
            k.emit(f"copyAsync<{4 * words}>(&{to}, &{source});")
        else:
            k.emit(f"as<{vector}>({to}) = as<{vector}>({source});")
    k.emit("commitCopies();", "waitForCopies<0>();")
    barrier(k)


WARP_STATEMENTS = [shuffle, shuffle, vote, exchange_in_warp, scan_or_reduce]
BLOCK_STATEMENTS = [exchange_in_block] * 3 + [hand_over, wait_for_flag, copy_together]
