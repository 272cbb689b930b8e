"""A GEMM's long loop over K, which takes a short piece of each row at a time."""

from writer import SHARED_WORDS, Writer

# With the longest pitch and the most steps, these end within `small`.
SOURCE_ROWS, SOURCE_BYTES = 16, 8192


class KLoop:
    """Each thread copies 16 bytes of A and of B to a ring of stages."""

    def __init__(self, k: Writer) -> None:
        self.k = k
        self.piece = k.pick(32, 64, 64)
        self.pitch = k.pick(128, 256, 256, 384, 272)
        self.stages = k.pick(1, 1, 2, 2, 3)
        self.stage_bytes = 16 * k.threads
        self.words = self.stages * self.stage_bytes // 2
        self.rows = self.stage_bytes // self.piece
        self.change = ""

    def write(self) -> None:
        k = self.k
        taken = sum(k.used.values()) - k.used["global"]
        if k.threads % 32 or taken + self.words > SHARED_WORDS:
            return
        self.ring = f"(char *){k.allocate(self.words, shared=True)[0]}"
        self.steps = k.let(f"two * {k.below(14)} + {k.below(4)}", "int")
        self.sums = k.name("s")
        k.emit(f"float {self.sums}[2][4] = {{}};")
        source = self.own_source() if k.chance(0.3) else "(const char *)small"
        across = self.piece // 16
        own = f"t / {across} % {SOURCE_ROWS} * {self.pitch} + t % {across} * 16"
        self.sources = [
            k.let(f"{source} + {own} + {start}", "const char *")
            for start in (k.pick(0, 0, 32, 64, 80), k.pick(128, 128, 192))
        ]
        if self.stages == 1:
            k.pick(self.one_stage, self.through_registers)()
        else:
            self.pipelined()
        k.emit("__syncthreads();")
        k.for_each(f"c = mix(c, int({self.sums}[n / 4][n % 4]));", 8)

    def own_source(self) -> str:
        """A copy of `small` that the block writes before the loop, or also in it."""
        k, words = self.k, SOURCE_BYTES // 4
        name, _ = k.allocate(words, shared=False)
        k.emit(
            f"for (unsigned n = t; n < {words}; n += {k.threads})",
            f"  {name}[n] = ((const unsigned *)small)[n];",
            "__syncthreads();",
        )
        if self.stages == 1 and k.chance(0.5):
            self.change = f"{name}[(step + 1) * {self.piece // 4} + t] = 0;"
        return f"(const char *){name}"

    def place(self, operand: int, stage: str) -> str:
        return f"{self.ring} + {operand * self.stages * self.stage_bytes} + {stage}"

    def multiply(self, stage: str) -> None:
        k, f = self.k, self.k.name("f")
        k.emit(f"unsigned {f}[2][4];")
        for part in range(self.piece // 32):
            for operand in (0, 1):
                row = f"(lane % 16 + {operand * 16}) % {self.rows} * {self.piece}"
                at = f"{self.place(operand, stage)} + {row} + lane / 16 * 16"
                flag = k.pick("false", "false", "true")
                k.emit(f"loadMatrices<4, {flag}>({f}[{operand}], {at} + {32 * part});")
            for n in (0, 1):
                k.emit(f"mmaHalf({self.sums}[{n}], {f}[0], {f}[1] + {2 * n});")

    def loop(self):
        self.k.emit("#pragma unroll 1")
        return self.k.nested(f"for (int step = 0; step < {self.steps}; ++step)")

    def through_registers(self) -> None:
        """The next tile is loaded under a branch, while this one is used."""
        k = self.k
        held = [k.let(f"*(const uint4 *){source}", "uint4") for source in self.sources]
        with self.loop():
            for operand, name in enumerate(held):
                k.emit(f"*(uint4 *)({self.place(operand, 't * 16')}) = {name};")
            k.emit("__syncthreads();")
            more = k.pick(f"step + 1 < {self.steps}", f"step != {self.steps} - 3")
            with k.nested(f"if ({more})"):
                for name, source in zip(held, self.sources, strict=True):
                    k.emit(f"{name} = *(const uint4 *)({source} += {self.piece});")
            self.multiply("0")
            k.emit("__syncthreads();")

    def one_stage(self) -> None:
        k = self.k
        with self.loop():
            for operand, source in enumerate(self.sources):
                k.emit(
                    f"*(uint4 *)({self.place(operand, 't * 16')}) ="
                    f" *(const uint4 *)({source} + step * {self.piece});"
                )
            k.emit("__syncthreads();", self.change)
            self.multiply("0")
            k.emit("__syncthreads();")

    def pipelined(self) -> None:
        """The copies end by a branch, by reading nothing, or by a cleared mask."""
        k, ahead, ring_bytes = self.k, self.stages - 1, self.stages * self.stage_bytes
        ending = k.pick("branch", "zeros", "mask")
        mask = k.let(k.pick("3", "a >> 20 | 1", "t < 40 ? 3 : 0"))
        stride = k.pick(str(self.piece), k.let(f"two + {self.piece - 2}"))
        # The warp's own rows, and then whole stages.
        first = f"t / 32 * {16 * self.piece} % {self.stage_bytes}"
        read = k.let(first if self.rows % 16 == 0 and k.chance(0.5) else "0", "int")
        self.rows = min(self.rows, 16)

        def copy(step: str) -> None:
            inside = f"{step} < {self.steps}"
            if ending == "mask":
                k.emit(f"if ({step} == {self.steps}) {mask} = 0;")
            stage = f"({step}) % {self.stages} * {self.stage_bytes} + t * 16"
            for operand, source in enumerate(self.sources):
                reads = f"({mask} >> {operand} & 1)"
                reads += f" && {inside}" * (ending == "zeros")
                guard = f"if ({inside}) " * (ending == "branch")
                k.emit(
                    f"{guard}copyAsync<16>({self.place(operand, stage)}, {source},"
                    f" {reads} ? 16 : 0);",
                    f"{source} += {stride};",
                )
            k.emit("commitCopies();")

        for step in range(ahead):
            copy(str(step))
        stage = k.let("0", "int")
        with self.loop():
            k.emit(f"waitForCopies<{ahead - 1}>();", "__syncthreads();")
            copy(f"step + {ahead}")
            self.multiply(read)
            k.emit(
                f"{stage} = {stage} == {ahead} ? 0 : {stage} + 1;",
                f"{read} += {self.stage_bytes} - ({stage} ? 0 : {ring_bytes});",
            )
        k.emit("waitForCopies<0>();")
