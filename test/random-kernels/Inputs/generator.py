"""Writes whole kernels that are valid CUDA and have no race, one for each seed."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from pathlib import Path

import bulk_statements
import sync_statements
import thread_statements
from cluster_statements import Cluster
from k_loops import KLoop
from later_matrices import LaterMatrices
from matrix_statements import Matrices
from tensor_statements import Tensors
from writer import OWN_WORDS, Together, Writer

BLOCKS = 2
COUNTERS = 8


class Kernel(Writer):
    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.seed = seed
        self.matrices = Matrices(self) if self.arch or self.chance(0.65) else None
        self.later = (
            LaterMatrices(self.matrices) if self.matrices and self.arch else None
        )
        if self.has_bulk_copies:
            bulk_statements.declare(self)
        has_maps = self.has_bulk_copies and seed % 3 != 2
        self.tensors = Tensors(self) if has_maps else None
        self.cluster = (
            Cluster(self, self.tensors) if self.tensors and self.chance(0.4) else None
        )
        counters, _ = self.allocate(COUNTERS, self.chance(0.5))
        self.declarations.append(f"unsigned *counters = {counters};")
        for _ in range(self.pick(1, 2, 2)):
            self.add_region()
        self.start()
        statements = [self.statement] * (3 + self.below(3))
        if self.later:
            # Before any exit, and in place of two others, since it costs more.
            is_hopper = self.arch == "sm_90a"
            statements[:2] = [self.later.wgmma if is_hopper else self.later.multiply]
        elif self.matrices:
            mma = self.pick(self.matrices.multiply, self.matrices.wmma)
            statements.insert(self.below(len(statements) + 1), mma)
            statements += [self.matrices.double_buffered] * (seed % 4 == 0)
        for extra in self.tensors, self.cluster, self.cluster:
            if extra:
                statements.insert(1 + self.below(len(statements)), extra.statement)
        if self.matrices and seed % 8 in (0, 7):
            statements.insert(0, KLoop(self).write)
        for statement in statements:
            statement()
        self.finish()

    def start(self) -> None:
        self.emit(
            "unsigned t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x"
            " + threadIdx.x, lane = t % 32;",
            "unsigned a = in[t], b = mix(a, blockIdx.x), c = t * 40503;",
            "float x = reals[a % 64], y = reals[b >> 26], z = reals[t % 64];",
            f"if (t < {COUNTERS}) counters[t] = 0;",
        )
        if self.threads < COUNTERS:
            self.emit(f"if (t == 0) counters[{COUNTERS - 1}] = 0;")
        for region in self.regions:
            self.emit(
                f"for (int n = 0; n < {OWN_WORDS}; ++n) {region.word('n')} = a * n + b;"
            )
        self.barrier_setup = len(self.lines)
        if self.has_bulk_copies:
            bulk_statements.initialise(self)
        if self.later:
            self.later.fill_sides()
            self.later.fill("0")
        if self.matrices:
            self.matrices.start()
        else:
            self.emit("__syncthreads();")

    def finish(self) -> None:
        """Writes all that the thread holds. Global memory is compared as it is."""
        for region in self.regions:
            if region.is_shared:
                self.emit(
                    f"for (int n = 0; n < {OWN_WORDS}; ++n) a = a * 33 + {region.word('n')};"
                )
        values = ["a", "b", "c", "bitsOf(x)", "bitsOf(y)", "bitsOf(z)"]
        if self.matrices:
            values += [f"int({name}[{n}])" for name in "de" for n in range(4)]
        self.out_words = len(values) * self.threads * BLOCKS
        own = self.let(
            f"out + (blockIdx.x * {self.threads} + t) * {len(values)}", "unsigned *"
        )
        self.emit(" ".join(f"{own}[{n}] = {value};" for n, value in enumerate(values)))

    def statements(self) -> None:
        for _ in range(self.pick(1, 1, 2)):
            self.statement()

    def statement(self) -> None:
        place, matrices = self.place, self.matrices
        functions = list(thread_statements.STATEMENTS)
        if place.together >= Together.LANES:
            functions += sync_statements.WARP_STATEMENTS
            functions += [sync_statements.call_out_of_step] * self.chance(0.4)
        if place.together == Together.BLOCK:
            functions += sync_statements.BLOCK_STATEMENTS
            functions += bulk_statements.STATEMENTS * 2 * self.has_bulk_copies
        choices: list[Callable[[], None]] = [
            functools.partial(f, self) for f in functions
        ]
        if matrices:
            choices += [matrices.elements] * 3
            if place.together >= Together.WARP:
                choices += [matrices.multiply] * 3 + [matrices.wmma]
            if place.together == Together.BLOCK:
                choices += [matrices.pipeline]
        if self.later and place.together >= Together.WARP:
            choices += [self.later.multiply] * 3
            if place.together == Together.BLOCK and self.arch == "sm_90a":
                choices += [self.later.wgmma] * 2
        if self.tensors and place.together == Together.BLOCK:
            choices += [self.tensors.statement] * 4
        if place.depth < 2:
            choices += [self.branch, self.repeat] * (5 - 3 * place.depth)
        if not place.counters and place.together != Together.LANES:
            choices += [self.exit]
        self.pick(*choices)()

    def branch(self) -> None:
        agree = self.pick(*Together)
        together = min(agree, self.place.together)
        condition = self.let(self.condition(agree), "bool")
        masks = [self.place.mask] * 2
        if agree == together == Together.LANES:
            taken = self.let(f"__ballot_sync({masks[0]}, {condition})")
            masks = [taken, f"({masks[0]} & ~{taken})"]
        heads = [f"if ({condition})", "else"][: self.pick(1, 2)]
        for head, mask in zip(heads, masks, strict=False):
            with self.nested(head, together=together, mask=mask):
                self.statements()
            self.note_exits()

    def repeat(self) -> None:
        count, agree = self.pick(
            (self.uniform_count(), Together.BLOCK),
            (self.uniform_count(), Together.BLOCK),
            ("ofWarp[t] % 3", Together.WARP),
            (f"{self.integer()} >> 30", Together.THREAD),
        )
        if agree != Together.BLOCK:
            count = self.let(count)
        with self.loop(count, together=min(agree, self.place.together)):
            self.statements()
            if agree == Together.THREAD and self.chance(0.5):
                self.emit(
                    f"if ({self.condition(agree)}) {self.pick('break', 'continue')};"
                )
                self.statement()

    def exit(self) -> None:
        first = self.below(self.threads)
        condition, first = self.pick(
            (f"t >= {first}", first),
            (f"t >= {first // 32 * 32 + 32}", first // 32 * 32 + 32),
            (f"{self.integer()} >> 29 == 0", 0),
        )
        with self.nested(f"if ({condition})"):
            if self.chance(0.5):
                self.finish()
            self.emit("return;")
        self.live_below = min(self.live_below, first)
        self.note_exits()

    def note_exits(self) -> None:
        if self.has_exits:
            self.place = dataclasses.replace(self.place, has_all_lanes=False)

    def text(self) -> str:
        lines, head = list(self.lines), []
        if any("&phases" in line for line in lines):
            head.append("__shared__ unsigned long long phases;")
            setup = f"  if (t == 0) mbarrierInit(&phases, {self.threads});"
            lines.insert(self.barrier_setup, setup)
        if self.used["pool"]:
            head.append(f"__shared__ __align__(32) char pool[{4 * self.used['pool']}];")
        if self.used["dynamic"]:
            head.append("DYNAMIC_SHARED(whole);")
            head.append(f"unsigned *dynamic = whole + {self.unused_words()};")
        restrict = "__restrict__" if self.seed % 2 else ""
        cluster = f"__cluster_dims__({BLOCKS}, 1, 1) " if self.cluster else ""
        parameters = f"PARAMETERS({restrict}, __grid_constant__)"
        return "\n".join(
            [
                f"__global__ void {cluster}seed{self.seed}({parameters}) {{",
                *(f"  {line}" for line in head + self.declarations),
                *lines,
                "}\n",
            ]
        )

    def unused_words(self) -> int:
        """In some kernels, so many that 64 KiB end within the dynamic regions."""
        if self.seed % 3 or not self.used["dynamic"]:
            return 0
        before = self.used["dynamic"] * (self.seed % 5) // 6
        return (16384 - self.used["static"] - self.used["pool"] - before) // 256 * 256

    def launch(self) -> str:
        dynamic = self.unused_words() + self.used["dynamic"]
        sizes = (4 * dynamic, BLOCKS * self.used["global"], self.out_words)
        fields = (self.seed, f"seed{self.seed}", *self.block, *sizes)
        if self.tensors:
            maps = ", ".join(tensor.initialiser() for tensor in self.tensors.maps)
            fields += (f"{{{maps}}}",)
        return f"{{{', '.join(map(str, fields))}}},"


def write_sources(seeds: Iterable[int], folder: Path) -> list[Path]:
    """The same kernels as CUDA, and as plain C++ for the model."""
    kernels = [Kernel(seed) for seed in seeds]
    text = '#include "Helpers.h"\n\n' + "\n".join(kernel.text() for kernel in kernels)
    launches = "\n".join(kernel.launch() for kernel in kernels)
    sources = {
        folder / "device.cu": f'#include "Device.cuh"\n#include "LaterDevice.cuh"\n'
        f'#include "TensorDevice.cuh"\n{text}'
        f"const Launch DeviceLaunches[] = {{\n{launches} {{}}}};\n",
        folder
        / "model.cpp": f'#include "TensorModel.h"\n#include "MatrixModel.h"\nnamespace model {{\n{text}}}\n'
        f"using namespace model;\nconst Launch ModelLaunches[] = {{\n{launches} {{}}}};\n",
    }
    for path, source in sources.items():
        path.write_text(source)
    return list(sources)
