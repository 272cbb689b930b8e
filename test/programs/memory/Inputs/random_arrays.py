"""Writes a self-checking CUDA program of random kernels on shared arrays.

    random_arrays.py FIRST_SEED LAST_SEED > program.cu

A kernel is a list of phases, with barriers between them. In a phase, threads
only read, or write distinct words, so the host can run them one after another.
"""

import random
import sys

HEAD = """#include "Check.cuh"
#define BOTH __host__ __device__ __forceinline__
BOTH unsigned mix(unsigned S, unsigned V) { return S * 31 + V; }
BOTH unsigned mix(unsigned S, uint2 V) { return mix(mix(S, V.x), V.y); }
BOTH unsigned mix(unsigned S, uint4 V) {
  return mix(mix(mix(mix(S, V.x), V.y), V.z), V.w);
}
BOTH void set(unsigned &To, unsigned S) { To = S; }
BOTH void set(uint2 &To, unsigned S) { To = {S, S + 1}; }
BOTH void set(uint4 &To, unsigned S) { To = {S, S + 1, S + 2, S + 3}; }
"""
TYPES = {1: "unsigned", 2: "uint2", 4: "uint4"}


class Tile:
    """Rows of `width` words and some padding, from word `start` of the array."""

    def __init__(self, rng, start):
        self.rng, self.start = rng, start
        self.width = rng.choice([8, 16, 16, 32, 64])
        self.pitch = self.width + rng.choice([0, 1, 2, 4, 4, 4, 8])
        self.rows = rng.choice([16, 32, 64] if self.width < 64 else [16, 32])
        self.end = start + (self.rows * self.pitch + 3) // 4 * 4

    def vector(self):
        return self.rng.choice([n for n in (1, 2, 4, 4) if self.pitch % n == 0])

    def at(self, n, row, chunk):
        index = f"{self.start} + ({row}) * {self.pitch} + ({chunk}) * {n}"
        return f"*({TYPES[n]} *)&A[{index}]"

    def fill(self, threads):
        n = self.vector()
        chunks = self.width // n
        column = f"I % {chunks}"
        if self.rng.random() < 0.3:
            column = f"(I ^ I / {chunks}) % {chunks}"
        place = self.at(n, f"I / {chunks}", column)
        count = self.rows * chunks
        rounds = -(-count // threads)
        pragma = "#pragma unroll" + (" 1" if rounds > 8 else "")
        return f"""{pragma}
for (int J = 0; J < {rounds}; ++J)
  if (int I = J * {threads} + T; I < {count}) set({place}, S + 4 * I);"""

    def read(self, wild):
        """If `wild`, it may read the padding, or rows that its data choose."""
        rng, n = self.rng, self.vector()
        chunks, half = self.width // n, self.rows // 2
        row = rng.choice([f"T % {half}", f"T / 2 % {half}", f"T / 4 % {half}"])
        chunk = rng.choice([f"T / {half} % {chunks}", f"T % {chunks}", "0"])
        own = self.at(n, row, chunk)
        use = "S = mix(S, {});".format
        loop = "#pragma unroll 1\nfor (int J = 0; J < {}; ++J) {{ {} }}".format
        ways = [
            use(own) + use(self.at(n, f"{row} + {half}", chunk)),
            use(self.at(n, f"{row} + R % 2 * {half}", chunk)),
            loop(chunks, use(self.at(n, row, "J"))),
            loop("N", use(self.at(n, f"{row} + N - 1 - J", chunk))),
            f"auto *P = &{own};\n" + loop("N", use("*P") + f"P += {self.pitch // n};"),
        ]
        if wild:
            ways += [
                loop(self.pitch // n, use(self.at(n, row, "J"))),
                use(self.at(n, f"T * 3 % {half}", chunk)),
                use(self.at(n, f"S % {self.rows}", chunk)),
                use(f"((unsigned char *)&{own})[T % 4]"),
            ]
        return rng.choice(ways)


def kernel(seed):
    rng = random.Random(seed)
    threads = rng.choice([32, 64, 96, 128, 256])
    tiles = [Tile(rng, 0)]
    if rng.random() < 0.6:
        # After the first, or over it.
        tiles.append(Tile(rng, rng.choice([0, tiles[0].end, tiles[0].end])))
    words = max(tile.end for tile in tiles)
    wild = rng.random() < 0.5
    once = [f"for (int I = T; I < {words}; I += {threads}) A[I] = I;" * wild]
    rounds = [tiles[0].fill(threads), tiles[0].read(False)]
    last = [tiles[0].read(wild)]
    for tile in tiles[1:]:
        (rounds if tile.start else last).extend([tile.fill(threads), tile.read(False)])
        last.append(tile.read(wild))
    phases = once + rounds + last
    dynamic = rng.random() < 0.5
    array = "extern __shared__ __align__(16) unsigned A[]"
    if not dynamic:
        array = f"__shared__ __align__(16) unsigned A[{words}]"
    functions = "".join(
        f"BOTH void phase{seed}_{i}(unsigned *A, int T, int R, int N, unsigned &S)"
        f" {{\n{body}\n}}\n"
        for i, body in enumerate(phases)
    )

    def schedule(call):
        calls = [call.format(f"phase{seed}_{i}") for i in range(len(phases))]
        body = "".join(calls[1 : -len(last)])
        return f"""int R = 0; {calls[0]}
  for (int Q = 0; Q < N; ++Q) for (R = 0; R < N; ++R) {{ {body} }}
  {"".join(calls[-len(last) :])}"""

    each = f"for (int T = 0; T < {threads}; ++T)"
    return f"""{functions}
__global__ void kernel{seed}(unsigned *Out, int N) {{
  {array};
  unsigned S = threadIdx.x;
  {schedule("{}(A, threadIdx.x, R, N, S); __syncthreads();")}
  Out[threadIdx.x] = S;
}}
void check{seed}(unsigned *Out, int N) {{
  kernel{seed}<<<1, {threads}, {words * 4 * dynamic}>>>(Out, N);
  finish();
  alignas(16) unsigned A[{words}], S[{threads}];
  {each} S[T] = T;
  {schedule(each + " {}(A, T, R, N, S[T]);")}
  {each} expect("seed {seed}", T, Out[T], S[T]);
}}"""


def main():
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    print(HEAD, *map(kernel, seeds), sep="\n")
    print("int main() {\n  unsigned *Out = allocate<unsigned>(256);")
    print(*(f"  check{seed}(Out, 3);" for seed in seeds), sep="\n")
    print("  return verdict();\n}")


main()
