// The table of matrix instructions, and the choice among them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/raise/NvidiaOperations.h"
#include "passes/target/MatrixInstructions.h"
#include "llvm/IR/Intrinsics.h"
#include "gtest/gtest.h"

using namespace forge;

static MmaSpec spec(unsigned K, Format F) {
  Arithmetic Math{F, F};
  Math.C = Math.D = Math.sum();
  return {16, 16, K, Math};
}

static std::string choice(llvm::StringRef Arch, const MmaSpec &P,
                          bool AllowFlushing = false) {
  SelectionRules Rules{llvm::cantFail(findTarget(Arch))};
  Rules.AllowFlushing = AllowFlushing;
  return selectInstruction(P, Rules).value().Instruction->Name.str();
}

TEST(MatrixInstructions, RowsAreConsistent) {
  for (const MatrixInstruction &Row : allMatrixInstructions()) {
    SCOPED_TRACE(Row.Name.str());
    auto [First, Second, Result, Sparsity, Scales] = Row.layouts();
    if (Row.isSparse())
      First.Registers.push_back(columnBit(1));
    for (const LinearLayout &Layout : {First, Second, Result})
      EXPECT_TRUE(Layout.isBitPermutation());
    EXPECT_EQ(Result.shape(), (Coord{First.shape().Row, Second.shape().Row}));
    EXPECT_EQ(First.shape().Column, Second.shape().Column);
    if (Row.isSymmetric())
      EXPECT_EQ(mirrored(Row).FirstFormats, Row.SecondFormats);
    EXPECT_TRUE(Row.Intrinsic.empty() ||
                llvm::Intrinsic::lookupIntrinsicID(
                    ("llvm.amdgcn." + Row.Intrinsic).str()));
  }
}

TEST(MatrixInstructions, OnlyTheDocumentedCasesLackMatrixCores) {
  for (const Target &Gpu : allTargets())
    for (const NvidiaShape &Shape : allNvidiaShapes())
      for (Format F : Shape.Formats) {
        bool IsRdna = Gpu.WaveSize == 32;
        bool Lacks = Gpu.Generation == RDNA2 || (IsRdna && F == Format::TF32) ||
                     (F == Format::F64 && (IsRdna || Gpu.Generation == CDNA1));
        EXPECT_EQ(selectInstruction(spec(Shape.K, F), {Gpu})
                      .value()
                      .Instruction->usesMatrixCores(),
                  !Lacks)
            << Gpu.Name.str() << ' ' << stringifyFormat(F).str();
      }
}

TEST(MatrixInstructions, Gfx90aKeepsDenormalsUnlessAsked) {
  EXPECT_EQ(choice("gfx90a", spec(16, Format::F16)), "v_mfma_f32_16x16x4_f32");
  EXPECT_EQ(choice("gfx90a", spec(16, Format::F16), true),
            "v_mfma_f32_16x16x16_f16");
}

TEST(MatrixInstructions, Gfx942WidensFp8) {
  EXPECT_EQ(choice("gfx942", spec(32, Format::E4M3)),
            "v_mfma_f32_16x16x16_f16");
}

TEST(MatrixInstructions, Gfx950UsesDoubleKWhereItIsFull) {
  EXPECT_EQ(choice("gfx950", spec(16, Format::F16)), "v_mfma_f32_16x16x16_f16");
  EXPECT_EQ(choice("gfx950", spec(32, Format::F16)), "v_mfma_f32_16x16x32_f16");
  EXPECT_EQ(choice("gfx950", spec(128, Format::E5M2)),
            "v_mfma_f32_16x16x128_f8f6f4");
}
