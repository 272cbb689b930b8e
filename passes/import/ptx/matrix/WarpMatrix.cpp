// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/ptx/matrix/WarpMatrix.h"
#include "dialects/Builtins.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

Words ptx::callMatrix(IRBuilderBase &B, const Twine &Spelling,
                      ArrayRef<Type *> Results, ArrayRef<Value *> Arguments,
                      ModRefInfo Access) {
  CallInst *Call =
      callBuiltin(B, Builtin::OtherPtx, Spelling,
                  Results.empty() ? B.getVoidTy()
                                  : StructType::get(B.getContext(), Results),
                  Arguments);
  auto *Callee = cast<Function>(Call->getCalledOperand());
  Callee->setMemoryEffects(MemoryEffects::argMemOnly(Access));
  Callee->setWillReturn();
  return map_to_vector<4>(seq<unsigned>(Results.size()), [&](unsigned Index) {
    return B.CreateExtractValue(Call, Index);
  });
}

WarpMatrix::WarpMatrix(Operation &Op)
    : MatrixBuilder(Op.B), Op(Op),
      Lane(B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {})),
      Quad(B.CreateLShr(Lane, 2)), Member(B.CreateAnd(Lane, 3)) {
  Op.require("sync");
  Op.require("aligned");
}

std::array<unsigned, 3> WarpMatrix::takeShape() {
  for (StringRef Modifier : Op.Source.Modifiers) {
    std::array<unsigned, 3> Shape = {};
    StringRef Rest = Modifier;
    for (auto [Letter, Size] : zip(StringRef("mnk"), Shape))
      if (Rest.consume_front(StringRef(&Letter, 1)))
        Rest.consumeInteger(10, Size);
    if (Rest.empty() && Shape[0] && Shape[1] && Op.take(Modifier))
      return Shape;
  }
  Op.refuse("needs a shape");
  return {};
}

unsigned WarpMatrix::bitsOf(StringRef Format) {
  return StringSwitch<unsigned>(Format)
      .Cases("f32", "s32", "tf32", 32)
      .Cases("f16", "bf16", 16)
      .Cases("s8", "u8", "e4m3", "e5m2", "ue8m0", "ue4m3", 8)
      .Cases("e3m2", "e2m3", 6)
      .Cases("s4", "u4", "e2m1", 4)
      .Case("b1", 1)
      .Default(0);
}

StringRef WarpMatrix::takeFormat() {
  for (ArrayRef<StringRef> All = Op.Source.Modifiers; Scanned < All.size();)
    if (StringRef Modifier = All[Scanned++];
        bitsOf(Modifier) && Op.take(Modifier))
      return Modifier;
  Op.refuse("has too few types");
  return "f16";
}

Words WarpMatrix::read(unsigned Index, unsigned Count) {
  return map_to_vector<4>(Op.elements(Index, Count),
                          [&](const Operand &O) { return Op.read(O, B32); });
}

void WarpMatrix::write(ArrayRef<Value *> Results) {
  for (auto [O, Result] : zip_equal(Op.elements(0, Results.size()), Results))
    Op.write(O, Result);
}

Value *WarpMatrix::fromLane(Value *V, Value *Source) {
  return B.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                           {B.getInt32(-1), V, Source, B.getInt32(31)});
}

Value *MatrixBuilder::field(Value *Word, Value *Index, unsigned Width) {
  return B.CreateAnd(B.CreateLShr(Word, B.CreateMul(Index, B.getInt32(Width))),
                     maskTrailingOnes<uint32_t>(Width));
}

Words MatrixBuilder::loadTiles(Value *RowAddress, unsigned Tiles,
                               bool Transposed) {
  return callMatrix(B,
                    formatv("ldmatrix.sync.aligned.m8n8.x{}{}.shared.b16",
                            Tiles, Transposed ? ".trans" : ""),
                    SmallVector<Type *>(Tiles, B.getInt32Ty()),
                    B.CreateIntToPtr(RowAddress, B.getPtrTy(Shared)),
                    ModRefInfo::Ref);
}

Words MatrixBuilder::multiply(MmaTypes Types, unsigned K, StringRef Modifiers,
                              ArrayRef<Supplied> Gathered,
                              const MmaStep &Operands, const Words &C) {
  SmallVector<Value *> Arguments;
  for (auto [Word, Origin] : Gathered)
    Arguments.append({Word, Origin});
  append_range(Arguments, concat<Value *const>(Operands.A, Operands.B, C));
  return callMatrix(
      B,
      formatv("mma.sync.aligned.m16n8k{0}.row.col.{1}.{2}.{3}.{1}{4}{5}", K,
              Types.D, Types.A, Types.B, Types.Variant, Modifiers),
      SmallVector<Type *>(C.size(), B.getInt32Ty()), Arguments,
      ModRefInfo::NoModRef);
}

Supplied WarpMatrix::readMetadata(unsigned Index, unsigned Bits,
                                  unsigned Steps) {
  unsigned Suppliers = Bits > 8 ? Steps : 2 * Steps;
  Value *Word = Op.read(Index, B32);
  return {Word, B.getInt32(Supplied::Lane * Suppliers *
                           Op.readConstant(Index + 1, 4 / Suppliers - 1))};
}
