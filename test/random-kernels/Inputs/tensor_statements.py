"""Tensor copies, through maps among the arguments or in memory. No thread has exited."""

import dataclasses
import math

import bulk_statements
import sync_statements
from writer import Together, Writer

BOX_BYTES = 4096
TENSOR_BYTES = 32768
# The last map is for stores.
MAPS = 3


@dataclasses.dataclass(frozen=True)
class Tensor:
    element_bytes: int
    swizzle: int
    sizes: list[int]
    # In bytes, from the second dimension on, and then those of the whole.
    strides: list[int]
    box: list[int]
    steps: list[int]
    first_word: int = 0

    @property
    def box_bytes(self) -> int:
        counts = (-(-b // s) for b, s in zip(self.box, self.steps, strict=True))
        return self.element_bytes * math.prod(counts)

    def initialiser(self) -> str:
        fields = [self.first_word, len(self.sizes), self.element_bytes, self.swizzle]
        text = str([*fields, self.sizes, self.strides[:-1], self.box, self.steps])
        return text.replace("[", "{").replace("]", "}")


def draw_tensor(k: Writer) -> Tensor:
    """Most have the rows that GEMMs use, for which Forge has faster ways."""
    is_regular = k.chance(0.6)
    element, swizzle = k.pick(1, 2, 2, 4, 4, 8), k.pick(0, 0, 32, 64, 128, 128)
    row = swizzle or (k.pick(16, 64, 256) if is_regular else 16 * (1 + k.below(7)))
    box, steps = [row // element], [1]
    for axis in range(1, k.pick(1, 2, 2, 2, 3, 3, 4, 5)):
        count = k.pick(1, 8, 16, 32, 64) if is_regular else 1 + k.below(9)
        box.append(count if axis < 3 else k.pick(1, 1, 2))
        steps.append(1 if is_regular else k.pick(1, 1, 2, 3))
    ragged = 0 if is_regular else k.below(16 // element)
    sizes = [size * k.pick(1, 1, 2) + k.below(3) for size in box]
    sizes[0] = box[0] * k.pick(1, 2, 3) + 16 // element * k.below(2) - ragged
    strides = [-(-sizes[0] * element // 16) * 16 + k.pick(0, 0, 16)]
    for size in sizes[1:]:
        strides.append(strides[-1] * size)
    tensor = Tensor(element, swizzle, sizes, strides, box, steps)
    # A swizzle keeps only whole lines within the box.
    fits = tensor.box_bytes <= BOX_BYTES and not (swizzle and tensor.box_bytes % 128)
    return tensor if fits and strides[-1] <= TENSOR_BYTES else draw_tensor(k)


class Tensors:
    def __init__(self, k: Writer) -> None:
        self.k = k
        self.maps = [draw_tensor(k) for _ in range(MAPS)]
        starts = [4 * k.below(64) for _ in range(MAPS - 1)] + [2 * k.used["global"]]
        self.maps = [
            dataclasses.replace(tensor, first_word=start)
            for tensor, start in zip(self.maps, starts, strict=True)
        ]
        k.used["global"] += -(-self.maps[-1].strides[-1] // 64) * 8
        words = (BOX_BYTES + 1024) // 4
        k.declarations.append(f"__shared__ __align__(1024) unsigned boxes[{words}];")
        k.used["static"] += words + 256

    def map(self, number: int) -> str:
        return f"{self.k.pick('maps.', 'maps.', 'mapsInMemory->')}Of + {number}"

    def corner(self, tensor: Tensor, may_be_negative: bool) -> str:
        k, is_inside, places = self.k, self.k.chance(0.6), []
        for axis, (size, box) in enumerate(zip(tensor.sizes, tensor.box, strict=True)):
            unit = 1 if axis else 16 // tensor.element_bytes
            if is_inside or k.chance(0.4):
                at = k.below(max(size - box, 0) // unit + 1)
            else:
                at = k.below(size // unit + 3) - (k.below(3) if may_be_negative else 0)
            places.append(k.pick(f"{at * unit}", f"int(two + {at - 2}) * {unit}"))
        return f"{{{', '.join(places)}}}"

    def place(self, tensor: Tensor) -> str:
        """At the start of the swizzle's pattern."""
        unit = 2 * tensor.swizzle or 32
        return f"boxes + {unit * self.k.below(256 // unit + 1)}"

    def read(self, at: str, tensor: Tensor) -> None:
        words, k = tensor.box_bytes // 4, self.k
        with k.nested(f"for (unsigned n = t; n < {words}; n += {k.threads})"):
            k.mix(f"({at})[n]")

    def load(self) -> None:
        k, number = self.k, self.k.below(MAPS - 1)
        tensor = self.maps[number]
        at, corner = self.place(tensor), self.corner(tensor, may_be_negative=True)
        k.emit("fenceProxies();")
        sync_statements.barrier(k)
        steps = [
            f"arriveExpecting(&byOne, {tensor.box_bytes});",
            f"tensorLoad({at}, {self.map(number)}, {corner}, &byOne);",
        ]
        k.random.shuffle(steps)
        k.emit(f"if ({bulk_statements.one_thread(k)}) {{ {' '.join(steps)} }}")
        k.emit("waitForPhase(&byOne, byOnePhase++ % 2);")
        self.read(at, tensor)
        sync_statements.barrier(k)

    def store(self) -> None:
        k, tensor = self.k, self.maps[-1]
        at, corner = self.place(tensor), self.corner(tensor, may_be_negative=False)
        words = tensor.box_bytes // 4
        with k.nested(f"for (unsigned n = t; n < {words}; n += {k.threads})"):
            k.emit(f"({at})[n] = mix({k.integer()}, n);")
        k.emit("fenceProxies();")
        sync_statements.barrier(k)
        name = "tensorAdd" if tensor.element_bytes == 4 and k.chance(0.4) else ""
        # Always the same block, since the two have one tensor.
        with k.nested(f"if (blockIdx.x == 1 && {bulk_statements.one_thread(k)})"):
            k.emit(f"{name or 'tensorStore'}({self.map(MAPS - 1)}, {corner}, {at});")
            k.emit("finishBulkStores();")
        sync_statements.barrier(k)

    def stream(self) -> None:
        """One thread keeps two boxes in flight, for other warps or for its own."""
        k, number = self.k, self.k.below(MAPS - 1)
        tensor = self.maps[number]
        if tensor.box_bytes > BOX_BYTES // 2:
            return self.load()
        corners = [self.corner(tensor, may_be_negative=False) for _ in range(2)]
        k.emit("fenceProxies();", "__syncthreads();")

        def produce(at: str, barrier: str, i: str) -> None:
            for head, corner in zip([f"if ({i} % 2)", "else"], corners, strict=True):
                with k.nested(head, together=Together.THREAD):
                    k.emit(
                        f"tensorLoad({at}, {self.map(number)}, {corner}, {barrier});"
                    )

        stride = BOX_BYTES // 8
        bulk_statements.through_ring(k, "boxes", stride, tensor.box_bytes // 4, produce)

    def statement(self) -> None:
        if self.k.has_exits:
            return sync_statements.exchange_in_block(self.k)
        self.k.pick(self.load, self.load, self.store, self.stream)()
