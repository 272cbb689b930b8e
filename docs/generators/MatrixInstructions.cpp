// Prints docs/matrix-instructions.md.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/target/MatrixInstructions.h"
#include "passes/fragments/raise/NvidiaOperations.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;

static std::string instructionFor(const MmaSpec &P,
                                  const SelectionRules &Rules) {
  Selection Choice = *selectInstruction(P, Rules);
  StringRef Name = Choice.Instruction->Name;
  if (!Choice.Instruction->usesMatrixCores())
    return formatv("*{0}*", Name.drop_front(2));
  return formatv("{0}{1}{2}", Name.drop_front(2),
                 Choice.A != P.Math.A ? " ↑" : "",
                 Choice.Scales > Scaling::ByInstruction ? " ×" : "");
}

static std::string cell(MmaSpec P, const Target &Gpu) {
  std::string Alone = instructionFor(P, {Gpu});
  if (selectInstruction(P, {Gpu})->Scales != Scaling::ToSums)
    P.K = 1024;
  std::string Joined = instructionFor(P, {Gpu});
  std::string Fast = instructionFor(P, {.Gpu = Gpu, .AllowFlushing = true});
  return Alone + (Joined == Alone ? "" : "<br>joined: " + Joined) +
         (Fast == Joined ? "" : "<br>fast: " + Fast);
}

int main() {
  outs() << R"(# Matrix instructions

The AMD instruction, less its `v_`, that does each of NVIDIA's MMAs. This page is
generated from the compiler's tables; [tensor-cores.md](tensor-cores.md) explains them.

- ↑: the operands are widened, exactly.
- ×: vector instructions apply the scales.
- joined: where successive MMAs along K become one.
- fast: with `--fast-matrix-denormals`.
- *Italics*: without matrix cores.

Each GPU stands for its family.

| Operation |)";
  MapVector<unsigned, const Target *> Families;
  for (const Target &Gpu : allTargets())
    if (Families.try_emplace(Gpu.Generation, &Gpu).second)
      outs() << ' ' << Gpu.Name << " |";
  outs() << "\n| --- |";
  for (size_t I = 0; I < Families.size(); ++I)
    outs() << " --- |";
  auto Row = [&](const Twine &Opcode, MmaSpec P, Format F) {
    P.Math = {F, F};
    P.Math.C = P.Math.D = P.Math.sum();
    outs() << formatv("\n| `{0}.m{1}n{2}k{3}.{4}{5}{6}` |", Opcode, P.M, P.N,
                      P.K, stringifyFormat(F), P.Scales ? "." : "",
                      P.Scales ? stringifyFormat(*P.Scales) : "");
    for (const Target *Gpu : make_second_range(Families))
      outs() << ' ' << cell(P, *Gpu) << " |";
  };
  for (const NvidiaShape &Shape : allNvidiaShapes())
    for (Format F : Shape.Formats)
      Row(Shape.IsWmma ? "wmma" : "mma", {Shape.M, Shape.N, Shape.K}, F);
  using enum Format;
  for (Format F : {F16, BF16, TF32, S8, S4, E4M3})
    Row("mma.sp",
        {16,
         8,
         512 / bitsOf(F),
         {},
         F == TF32 ? 2U
         : F == S4 ? 8
                   : 4},
        F);
  Row("mma.kind::f8f6f4", {16, 8, 32}, E3M2);
  for (Format F : {E4M3, E3M2})
    Row("mma.kind::mxf8f6f4", {16, 8, 32, {}, 1, UE8M0}, F);
  Row("mma.kind::mxf4", {16, 8, 64, {}, 1, UE8M0}, E2M1);
  Row("mma.kind::mxf4nvf4", {16, 8, 64, {}, 1, UE4M3}, E2M1);
  outs() << '\n';
}
