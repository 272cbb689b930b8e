"""mma.sp, the narrow and scaled kinds of mma, and wgmma.

Each is written twice: as PTX, and as a call of LaterModel.h. Elements and
products of scales are small integers, so every order of summation is exact.
"""

import contextlib
import dataclasses

import bulk_statements
from matrix_statements import Matrices
from writer import Together


@dataclasses.dataclass(frozen=True)
class Format:
    name: str
    # Of its place in a register.
    bits: int
    # 0 for an integer.
    exponent: int = 0
    mantissa: int = 0
    # The unused bits below it.
    padding: int = 0

    def codes(self, word: str) -> str:
        """A register of elements from -3 to 3, or of any integers."""
        if not self.exponent:
            return word
        unit = 1 << self.mantissa + self.padding
        two = unit << self.exponent - 1
        ones = (2**32 - 1) // (2**self.bits - 1)
        return f"codesOf({word}, {ones}, {two - unit}, {two}, {two + unit // 2})"

    def __str__(self) -> str:
        fields = (self.bits, self.exponent, self.mantissa, self.padding)
        return f"{{{', '.join(map(str, fields))}, {int(self.name[0] != 'u')}}}"


F16, BF16 = Format("f16", 16, 5, 10), Format("bf16", 16, 8, 7)
F32, TF32, S32 = Format("f32", 32, 8, 23), Format("tf32", 32, 8, 23), Format("s32", 32)
FP8 = [Format("e4m3", 8, 4, 3), Format("e5m2", 8, 5, 2)]
FP6 = [Format("e3m2", 8, 3, 2), Format("e2m3", 8, 2, 3), Format("e2m1", 8, 2, 1, 2)]
FP4 = [Format("e2m1", 4, 2, 1)]
BYTES, NIBBLES = [Format("s8", 8), Format("u8", 8)], [Format("s4", 4), Format("u4", 4)]
OF_WGMMA = [[F16], [F16], [BF16], [TF32], BYTES, FP8]
FAMILIES = {
    "sm_89": [*OF_WGMMA, [F16], NIBBLES],
    "sm_90a": OF_WGMMA,
    "sm_120a": [FP4, FP4, FP8, FP8 + FP6, FP6],
}
# The bytes of `codes`: up to 64 rows of A and then 32 of B, each of 128 bytes.
START_OF_B, CODE_BYTES = 8192, 12288


class Asm:
    """Numbers the operands of one instruction. Its sums come first."""

    def __init__(self, sums: str, count: int, form: Format) -> None:
        letter = "f" if form == F32 else "r"
        self.outputs = [f'"+{letter}"({sums}[{n}])' for n in range(count)]
        self.sums = f"{{{', '.join(f'%{n}' for n in range(count))}}}"
        self.inputs: list[str] = []

    def input(self, value: str, letter: str = "r") -> str:
        self.inputs.append(f'"{letter}"({value})')
        return f"%{len(self.outputs) + len(self.inputs) - 1}"

    def vector(self, array: str, count: int) -> str:
        return f"{{{', '.join(self.input(f'{array}[{n}]') for n in range(count))}}}"

    def statement(self, ptx: str, model: str, clobbers: str = "") -> str:
        operands = f"{', '.join(self.outputs)} : {', '.join(self.inputs)}"
        return f'PTX_OR_MODEL(("{ptx}" : {operands}{clobbers}), {model});'


class LaterMatrices:
    """`codes` is a shared array with elements of the kernel's two formats."""

    def __init__(self, matrices: Matrices) -> None:
        k = self.k = matrices.k
        self.matrices = matrices
        self.side_source = k.pick("computed", "load", "ldmatrix")
        family = k.pick(*FAMILIES[k.arch])
        self.a, self.b = k.pick(*family), k.pick(*family)
        k.used["static"] += CODE_BYTES // 4 + 4 * 64
        k.declarations.append("__shared__ __align__(16) unsigned sides[4][64];")
        k.declarations.append(
            f"__shared__ __align__(1024) unsigned codes[{CODE_BYTES // 4}];"
        )

    def fill(self, step: str) -> None:
        k = self.k
        for form, first, end in (
            (self.a, 0, START_OF_B),
            (self.b, START_OF_B, CODE_BYTES),
        ):
            head = (
                f"for (unsigned n = {first // 4} + t; n < {end // 4}; n += {k.threads})"
            )
            k.emit(f"{head} codes[n] = {form.codes(f'in[n + {step}]')};")
        k.emit(*["fenceProxies();"] * k.has_bulk_copies, "__syncthreads();")

    def side_words(self, word: str) -> list[str]:
        """Metadata, ue8m0 scales of A and of B whose exponents cancel, and ue4m3."""
        bits, positions = f"({word} & 0x01010101)", f"positionsOf({word}, 1)"
        if self.a == TF32:
            positions = f"0x44444444 | ({word} & 0x22222222) * 5"
        return [
            positions,
            f"{bits} + 0xf7f7f7f7",
            f"{bits} + 0x07070707",
            f"0x38383838 + {bits} * 12",
        ]

    def fill_sides(self) -> None:
        with self.k.nested(f"for (unsigned n = t; n < 64; n += {self.k.threads})"):
            for row, word in enumerate(self.side_words("in[n + 99]")):
                self.k.emit(f"sides[{row}][n] = {word};")

    def side_word(self, row: int) -> str:
        """Computed, or read from `sides` in the way of the MMAs around it."""
        k = self.k
        if self.side_source == "ldmatrix":
            name = k.name("f")
            k.emit(f"unsigned {name}[2];")
            k.emit(f"loadMatrices<2, false>({name}, sides[{row}] + lane % 16 * 4);")
            return f"{name}[{k.below(2)}]"
        if self.side_source == "load":
            own = k.pick("lane", "lane ^ 5", "lane % 4 * 8 + lane / 4", "a >> 27")
            return k.let(f"sides[{row}][({own}) + {self.matrices.step()} * 32]")
        return k.let(self.side_words(self.word())[row])

    def word(self) -> str:
        k = self.k
        return k.pick(f"mix({k.integer()}, t)", f"in[t + {k.below(512)}]")

    def operand(self, is_a: bool, count: int, source: int) -> str:
        k, name = self.k, self.k.name("f")
        start = f"codes + {0 if is_a else START_OF_B // 4 + 256 * k.below(2)}"
        k.emit(f"unsigned {name}[4];")

        def chunk(row: str, number: str) -> str:
            number = f"({number} + {self.matrices.step()} * 4) ^ ({row}) % 8"
            return f"{start} + ({row}) * 32 + ({number}) * 4"

        if source == 0:
            at = (
                chunk("lane % 16", "lane / 16")
                if is_a
                else chunk("lane % 8", "lane / 8")
            )
            k.emit(f"loadMatrices<{count}, false>({name}, {at});")
            return name
        value = (self.a if is_a else self.b).codes(f"mix({self.word()}, n) * 7919 >> 3")
        if source == 1:
            at = (
                chunk("lane / 4 + n % 2 * 8", "n / 2")
                if is_a
                else chunk("lane / 4", "n")
            )
            value = f"({at})[lane % 4]"
        k.for_each(f"{name}[n] = {value};", count)
        return name

    def metadata(self, steps: int, is_ordered: bool) -> tuple[str, int]:
        """A register, and its selector."""
        k = self.k
        if is_ordered or self.a in (TF32, *FP8):
            word = self.side_word(0)
        else:
            word = k.let(f"positionsOf({self.word()}, 0)")
        return word, k.below((4 if self.a.bits > 8 else 2) // steps)

    def scales(self, is_a: bool, blocks: int) -> tuple[str, str, str]:
        """A register, its byte and its thread."""
        k, word = self.k, self.side_word(3 if blocks == 4 else 1 if is_a else 2)

        def below(limit: int) -> str:
            if k.chance(0.85):
                return str(k.below(limit))
            return k.pick("two", "in[7]", *k.place.counters) + f" % {limit}"

        return word, f"{below(4 // blocks)} * {blocks}", below(2 if is_a else 4)

    def sum_format(self, may_be_half: bool) -> Format:
        if not self.a.exponent:
            return S32
        return F16 if may_be_half and self.k.chance(0.25) else F32

    def declare_sums(self, form: Format, count: int) -> str:
        k, name = self.k, self.k.name("s")
        k.emit(f"{'float' if form == F32 else 'unsigned'} {name}[{count}] = {{}};")
        if form != F16 and k.chance(0.7):
            first = "d[n % 4]" if form == F32 else "0x7fffff00 * (lane & 1) + n"
            k.for_each(f"{name}[n] = {first};", count)
        return name

    def use_sums(self, form: Format, name: str, count: int) -> None:
        value = f"halfOf({name}[n / 2], n % 2)" if form == F16 else f"{name}[n]"
        self.k.for_each(f"c = mix(c, int({value}));", count)

    def multiply(self) -> None:
        k = self.k
        with (
            self.matrices.in_full_warps(),
            k.loop(k.uniform_count()) if k.chance(0.4) else contextlib.nullcontext(),
        ):
            self.multiply_steps()

    def multiply_steps(self) -> None:
        k, a, b = self.k, self.a, self.b
        kind, blocks = "", 0
        if a in FP4:
            kind, blocks = k.pick(
                ("mxf4", 2), ("mxf4", 2), ("mxf4nvf4", 2), ("mxf4nvf4", 4)
            )
        elif k.arch == "sm_120a":
            kind, blocks = k.pick(("f8f6f4", 0), ("mxf8f6f4", 1))
        is_sparse = not kind or k.chance(0.3)
        is_ordered = bool(kind) or k.chance(0.7)
        # Of 32 bytes of B's rows.
        steps = k.pick(1, 2, 2) if not kind and a not in FP8 else 1 + is_sparse
        total = self.sum_format(a == F16 or kind == "f8f6f4")
        saturates = total == S32 and k.chance(0.3)
        name = "".join(
            [
                "mma" + is_sparse * (".sp" + "::ordered_metadata" * is_ordered),
                f".sync.aligned.m16n8k{256 * steps // a.bits}.row.col",
                f".kind::{kind}" * bool(kind),
                f".block_scale.scale_vec::{blocks}X" * bool(blocks),
                ".satfinite" * saturates,
                f".{total.name}.{a.name}.{b.name}.{total.name}",
                (".ue4m3" if blocks == 4 else ".ue8m0") * bool(blocks),
            ]
        )
        form = f"{{{total}, {a}, {b}, {256 * steps // a.bits}, {int(saturates)}}}"
        of_a = 2 * steps if is_sparse else 4
        tiles = k.pick(1, 2, 2)
        sums = ["d", "e"][:tiles]
        if total != F32:
            sums = [self.declare_sums(total, 4) for _ in sums]
        sources = [k.pick(0, 0, 0, 1, 2) for _ in "ab"]
        # Enough to fill gfx950's instructions. More would only cost time.
        most = 4 if kind and not is_sparse and tiles == 1 and total != F16 else 2
        for _ in range(k.pick(1, 1, 2, most)):
            left = self.operand(True, of_a, sources[0])
            for tile, to in enumerate(sums):
                right = self.operand(False, 2 * steps, sources[1])
                if tile == 0 or k.chance(0.1):
                    kept = self.metadata(steps, is_ordered) if is_sparse else None
                    scales = [self.scales(True, blocks)] if blocks else []
                asm = Asm(to, total.bits // 8, total)
                parts = [
                    asm.sums,
                    asm.vector(left, of_a),
                    asm.vector(right, 2 * steps),
                    asm.sums,
                ]
                model = [form, to, left, right, "{}"]
                if kept:
                    parts += [asm.input(kept[0]), str(kept[1])]
                    model[-1] = f"{{true, {kept[0]}, {kept[1]}}}"
                for word, *ids in scales and [*scales, self.scales(False, blocks)]:
                    parts.append(asm.input(word))
                    numbers = (asm.input(f"(unsigned short)({n})", "h") for n in ids)
                    parts.append(f"{{{', '.join(numbers)}}}")
                    model.append(f"{{{blocks}, {word}, {', '.join(ids)}}}")
                k.emit(
                    asm.statement(
                        f"{name} {', '.join(parts)};", f"mma({', '.join(model)})"
                    )
                )
        for to in sums if total != F32 else []:
            self.use_sums(total, to, 4)

    def descriptor(self, is_a: bool, is_transposed: bool, row_bytes: int) -> str:
        k = self.k
        span = k.pick(16, *(span for span in (32, 64, 128, 128) if span >= row_bytes))
        start = str(0 if is_a else START_OF_B)
        leading, stride = (128, 512) if span == 16 else (32 * span, 8 * span)
        if span == 128 and not is_transposed:
            start += f" + {self.matrices.step()} * 64"
        mode = {16: 0, 128: 1, 64: 2, 32: 3}[span]
        return (
            f"descriptorOf(sharedAddress(codes) + {start}, {leading}, {stride}, {mode})"
        )

    def wgmma(self) -> None:
        k = self.k
        if k.threads < 128 or k.has_exits:
            return self.multiply()
        groups = 1 + k.below(min(k.threads // 128, 2))
        first = k.below(k.threads // 128 - groups + 1)
        with k.loop(k.uniform_count()) if k.chance(0.4) else contextlib.nullcontext():
            if k.chance(0.4):
                self.refill()
            head = f"if (t / 128 - {first} < {groups})"
            with k.nested(head, together=Together.WARP, has_all_lanes=True):
                self.multiply_in_group()

    def refill(self) -> None:
        """The halves of `small` are also small as e5m2."""
        k = self.k
        k.emit("fenceProxies();", "__syncthreads();")
        if self.a.exponent in (0, 5):
            return bulk_statements.load(k, "codes", "(const unsigned *)small", 256)
        self.fill(self.matrices.step())

    def multiply_in_group(self) -> None:
        k, a, b = self.k, self.a, self.b
        columns, is_sparse = k.pick(8, 16, 16, 24, 32), k.chance(0.25)
        total, depth = (
            self.sum_format(a == F16 or a in FP8),
            (256 << is_sparse) // a.bits,
        )
        saturates = total == S32 and k.chance(0.3)
        name = (
            f"wgmma.mma_async{'.sp' * is_sparse}.sync.aligned.m64n{columns}k{depth}"
            f"{'.satfinite' * saturates}.{total.name}.{a.name}.{b.name}"
        )
        sums, count = self.declare_sums(total, columns // 2), columns * total.bits // 64
        statements = []
        for _ in range(k.pick(1, 2, 2 if total == F16 else 3)):
            asm, in_registers = Asm(sums, count, total), k.chance(0.35)
            across = [a.bits == 16 and k.chance(0.4) for _ in "ab"]
            if in_registers:
                left = self.operand(True, 4, k.below(3))
                parts = [asm.sums, asm.vector(left, 4)]
            else:
                left = self.descriptor(True, across[0], 32)
                parts = [asm.sums, asm.input(left, "l")]
                left = f"Described{{codes, {left}, {int(across[0])}}}"
            right = self.descriptor(False, across[1], 32 << is_sparse)
            parts.append(asm.input(right, "l"))
            kept = "{}"
            if is_sparse:
                word, selector = self.metadata(2, k.chance(0.7))
                parts += [asm.input(word), str(selector)]
                kept = f"{{true, {word}, {selector}}}"
            adds = k.let(k.pick("1", "1", "0", k.condition(Together.BLOCK)), "bool")
            signs = [k.pick(1, 1, -1) for _ in "ab"] if a.exponent else []
            parts += ["p", *map(str, signs)]
            parts += [str(int(flag)) for flag in across[in_registers:] if a.bits == 16]
            ptx = f"{{ .reg .pred p; setp.ne.b32 p, {asm.input(f'int({adds})')}, 0;"
            model = (
                f"wgmma({{{total}, {a}, {b}, {depth}, {int(saturates)}}}, {columns}, {sums},"
                f" {left}, {{codes, {right}, {int(across[1])}}}, {kept}, {adds},"
                f" {-1 if signs.count(-1) == 1 else 1})"
            )
            statements.append(
                asm.statement(
                    f"{ptx} {name} {', '.join(parts)}; }}", model, ' : "memory"'
                )
            )
        k.emit("beginGroupMmas();", *statements, "finishGroupMmas();")
        k.for_each(f"pin({sums}[n]);", count)
        self.use_sums(total, sums, columns // 2)
