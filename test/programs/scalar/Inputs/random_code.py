"""Writes a self-checking CUDA program of random functions of one thread.

    random_code.py FIRST_SEED LAST_SEED > program.cu

They have loops, switches, gotos, a local array, integers of each width, and inline
PTX with branches, which the host runs as C++. None has undefined behaviour.
"""

import itertools
import random
import sys

GOLDEN = 2654435761
TYPES = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
CONSTANTS = [0, 1, 7, 255, 65535, 1 << 23, 1 << 24]
REGISTERS = [("%0", "a"), ("%1", "b"), ("%2", "c"), ("t", "t")]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()

    def pick(self, *choices):
        return self.random.choice(choices)

    def variable(self):
        return self.pick(*"abcd")

    def condition(self):
        bits = f"({self.variable()} >> {self.pick(*range(5))} & {self.pick(1, 3)})"
        return f"{bits} {self.pick('==', '!=')} 0"

    def expression(self, depth):
        t = self.pick(*TYPES)
        if not depth:
            v = self.variable()
            spread = f"{t}({v} * 0x9e3779b97f4a7c15)"
            return self.pick(f"{t}({v})", spread, f"m[{v} & 3]", self.pick(*CONSTANTS))
        x, y = self.expression(depth - 1), self.expression(self.pick(*range(depth)))
        value = self.pick(
            *(f"uint64_t({x}) {op} {y}" for op in "+-*&|^"),
            *(f"{t}({x}) {op} {t}(({y} & 63) + 1)" for op in "/%"),
            f"uint64_t({x}) / (uint64_t({y}) | 1)",
            f"uint64_t({x}) << ({y} & 63)",
            f"int64_t({x}) >> ({y} & 63)",
            f"std::min({t}({x}), {t}({y}))",
            f"__builtin_popcountll({x})",
        )
        return f"{t}({value})"

    def ptx_step(self, index, count, label):
        """Returns the same step as PTX and as C++."""
        (px, x), (py, y), (pz, z) = self.random.choices(REGISTERS, k=3)
        test = f"setp.lt.u32 p, {py}, {pz};"
        ahead, back = (
            self.random.randint(index + 1, count),
            self.random.randint(0, index),
        )
        return self.pick(
            (
                f"mad.lo.u32 {px}, {py}, {GOLDEN}, {pz};",
                f"{x} = {y} * {GOLDEN}U + {z};",
            ),
            (
                f"{test} @p mov.u32 {px}, {pz}; @!p add.u32 {py}, {py}, {px};",
                f"if ({y} < {z}) {x} = {z}; else {y} += {x};",
            ),
            (f"{test} @p bra L{ahead};", f"if ({y} < {z}) goto {label}{ahead};"),
            (
                f"add.u32 k, k, 1; setp.lt.u32 p, k, 5; @p bra L{back};",
                f"if (++k < 5) goto {label}{back};",
            ),
        )

    def ptx(self):
        count, label = self.random.randint(4, 12), f"L{next(self.numbers)}_"
        steps = [self.ptx_step(i, count, label) for i in range(count)]
        steps.append(("add.u32 %0, %0, t;", "a += t;"))
        device = " ".join(f"L{i}: {step[0]}" for i, step in enumerate(steps))
        host = " ".join(f"{label}{i}: {step[1]}" for i, step in enumerate(steps))
        return f"""
#ifdef __CUDA_ARCH__
asm volatile("{{.reg .pred p; .reg .u32 t, k; mov.u32 t, 7; mov.u32 k, 0; {device}}}"
             : "+r"(a), "+r"(b), "+r"(c));
#else
{{ unsigned t = 7, k = 0; {host} }}
#endif
"""

    def loop(self, depth):
        i = f"i{next(self.numbers)}"
        limit = self.pick(0, 1, 3, 4, "n", f"({self.variable()} & 3)")
        body = self.pick("", f"m[{i} & 3] += {self.variable()};")
        body += self.block(depth, in_loop=True)
        pragma = self.pick("", "\n#pragma unroll\n")
        loop = self.pick(
            f"unsigned end = {limit}; {pragma} for (; {i} < end; ++{i}) {{ {body} }}",
            f"while (true) {{ if ({i}++ >= {limit} || {i} > 4) break; {body} }}",
            f"do {{ {body} }} while (++{i} < 3 && {self.condition()});",
        )
        after = self.pick("", f"{self.variable()} += {i};")
        return f"{{ unsigned {i} = 0; {loop} {after} }}"

    def switch(self, depth):
        cases = "".join(
            f"case {case}: {self.block(depth)} {self.pick('', 'break;')}"
            for case in self.random.sample(range(7), 3)
        )
        return f"switch ({self.variable()} % 7) {{ {cases} default: ++d; }}"

    def cycle_of_two_entries(self, depth, in_loop):
        i = f"i{next(self.numbers)}"
        return f"""{{ unsigned {i} = 0; if ({self.condition()}) goto B{i};
A{i}: {self.block(depth, in_loop)} B{i}: {self.block(depth, in_loop)}
if (++{i} < 4) {{
  if ({self.condition()}) goto A{i};
  if ({self.condition()}) goto B{i}; }} }}"""

    def statement(self, depth, in_loop):
        v, chance = self.variable(), self.random.random()
        if depth and chance < 0.3:
            return self.loop(depth - 1)
        if depth and chance < 0.42:
            arms = (self.block(depth - 1, in_loop) for _ in range(2))
            return f"if ({self.condition()}) {' else '.join(arms)}"
        if depth and chance < 0.47:
            return self.switch(depth - 1)
        if depth and chance < 0.52:
            return self.cycle_of_two_entries(depth - 1, in_loop)
        chance = self.random.random()
        if in_loop and chance < 0.3:
            leave = self.pick("break", "continue", f"return {v} + m[1]")
            return f"if ({self.condition()}) {leave};"
        if chance < 0.5:
            return self.ptx()
        if chance < 0.75:
            return f"{v} += uint64_t({self.expression(3)}) * 0x100000001 >> 32;"
        factor, other = self.random.randrange(3, 999, 2), self.variable()
        return f"{v} = {self.variable()} * {factor} + ({other} >> 3) + m[{factor % 4}];"

    def block(self, depth, in_loop=False):
        count = self.random.randint(1, 3)
        statements = "\n".join(self.statement(depth, in_loop) for _ in range(count))
        return f"{{ {statements} }}"


def main():
    seeds = range(int(sys.argv[1]), int(sys.argv[2]) + 1)
    print('#include "SameAsHost.cuh"\n#include <algorithm>\n#include <cstdint>')
    for seed in seeds:
        writer = Writer(seed)
        print(f"""__host__ __device__ unsigned seed{seed}(unsigned a, unsigned n) {{
unsigned b = a * 77777777, c = b ^ b >> 9, d = n, m[4] = {{1, 2, 3, 4}};
{writer.block(3)}
{writer.block(3)}
return a ^ b * 3 ^ c * 5 ^ d * 7 ^ m[0] ^ m[1] ^ m[2] ^ m[3];
}}""")
    checks = (f"EXPECT_SAME_AS_HOST(seed{seed});" for seed in seeds)
    print("int main() {", *checks, "return verdict();\n}", sep="\n")


main()
