// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/form/WordLoads.h"
#include "dialects/WarpOps.h"
#include "passes/analysis/GroupUniformity.h"
#include "passes/analysis/MeetingPlaces.h"
#include "passes/analysis/lanes/LaneFormula.h"
#include "passes/fragments/Elements.h"
#include "passes/fragments/raise/NvidiaOperations.h"

using namespace mlir;
using namespace forge;

constexpr unsigned RowBytes = TileRowBits / 8, WordBytes = 4,
                   LanesPerRow = RowBytes / WordBytes;

namespace {

class WordLoadRaiser {
public:
  explicit WordLoadRaiser(LLVM::LLVMFuncOp Function)
      : Function(Function), Uniform(Function), Places(Uniform),
        Addresses(Function) {}

  void run(ArrayRef<PackOp> Packs);

private:
  using Address = LaneValue<Value>;

  LLVM::GlobalOp arrayOf(const Address &At) const;
  bool readsTile(LLVM::LoadOp Load);
  Value rowPointer(LLVM::LoadOp Load);

  LLVM::LLVMFuncOp Function;
  Uniformity Uniform;
  MeetingPlaces Places;
  LaneValueAnalysis<Value> Addresses;
  /// The row pointers of the current block that others can be derived from.
  SmallVector<std::pair<const Address *, Value>> Origins;
};

} // namespace

/// What each lane must add to its address to get that of the row which it gives
/// ldmatrix. Empty unless the lanes read rows, and alike in every warp.
static std::optional<LaneFormula> distanceToRows(const LaneOffsets &Offsets) {
  LaneOffsets Distances(WarpSize);
  for (unsigned Thread : llvm::seq(llvm::alignDown(Offsets.size(), WarpSize))) {
    unsigned Lane = Thread % WarpSize, InRow = Lane % LanesPerRow;
    uint32_t Start = Offsets[Thread - InRow];
    uint32_t Distance = Offsets[Thread - Lane + Lane % TileRows * LanesPerRow] -
                        Offsets[Thread];
    if (Start % RowBytes || Offsets[Thread] != Start + InRow * WordBytes ||
        (Thread >= WarpSize && Distances[Lane] != Distance))
      return std::nullopt;
    Distances[Lane] = Distance;
  }
  return LaneFormula::fit(Distances);
}

LLVM::GlobalOp WordLoadRaiser::arrayOf(const Address &At) const {
  auto Named = At.Base.getDefiningOp<LLVM::AddressOfOp>();
  return Named ? SymbolTable::lookupNearestSymbolFrom<LLVM::GlobalOp>(
                     Function, Named.getGlobalNameAttr())
               : nullptr;
}

bool WordLoadRaiser::readsTile(LLVM::LoadOp Load) {
  if (!Load || !plainAddress(Load) || !isShared(Load.getAddr()) ||
      bitWidth(Load.getType()) != 8 * WordBytes ||
      !Uniform.hasAllLanes(Load->getBlock()) ||
      !Places.allows(Load->getBlock()))
    return false;
  const Address &At = Addresses.of(Load.getAddr());
  auto MovesByRows = [&](const Address::Term &T) {
    BitFacts Facts = Uniform.warp().facts(T.Index.Narrow);
    return Facts.isUniform() &&
           llvm::countr_zero(T.Scale) + Facts.Known.countMinTrailingZeros() >=
               llvm::Log2_32(RowBytes);
  };
  return arrayOf(At) && llvm::all_of(At.Variable, MovesByRows) &&
         distanceToRows(At.fixedOffsets());
}

Value WordLoadRaiser::rowPointer(LLVM::LoadOp Load) {
  Emitter E(Load);
  const Address &At = Addresses.of(Load.getAddr());
  for (auto [Origin, Pointer] : Origins)
    if (std::optional<int64_t> Bytes = Origin->distanceTo(At))
      return E.advance(Pointer, E.int32(*Bytes));
  LLVM::GlobalOp Array = arrayOf(At);
  Array.setAlignment(
      std::max<uint64_t>(Array.getAlignment().value_or(1), RowBytes));
  Value Lane = E.bitAnd(E.create<ThreadIdOp>(), WarpSize - 1);
  Value Distance =
      distanceToRows(At.fixedOffsets())->buildWithConstant(E, Lane);
  return Origins.emplace_back(&At, E.advance(Load.getAddr(), Distance)).second;
}

static LLVM::LoadOp loadOf(Value Register) {
  Value Source = traceElement(Register, 0, 8 * WordBytes).Source;
  return Source ? Source.getDefiningOp<LLVM::LoadOp>() : nullptr;
}

void WordLoadRaiser::run(ArrayRef<PackOp> Packs) {
  DenseMap<Operation *, SmallVector<OpOperand *>> Registers;
  for (PackOp Pack : Packs)
    if (llvm::all_of(Pack.getRegisters(),
                     [&](Value V) { return readsTile(loadOf(V)); }))
      for (OpOperand &Register : Pack->getOpOperands())
        Registers[loadOf(Register.get())].push_back(&Register);

  auto Layout = LayoutAttr::get(Function.getContext(), tileLayout(1));
  for (Block &B : Function) {
    Origins.clear();
    for (auto Load : B.getOps<LLVM::LoadOp>()) {
      if (!Registers.contains(Load))
        continue;
      Emitter E(Load);
      Value Tile = E.create<LdMatrixOp>(Layout.getFragmentType(16),
                                        rowPointer(Load), ArrayRef<int>{0},
                                        /*transposed=*/false);
      auto Word = E.create<UnpackOp>(Tile, Layout, LayoutSource::Specified);
      for (OpOperand *Register : Registers[Load])
        Register->set(Word.getResult(0));
      emitRemark(Load.getLoc(), "this load reads a tile, as ldmatrix does");
    }
  }
}

void forge::raiseWordLoads(LLVM::LLVMFuncOp Function, ArrayRef<PackOp> Packs) {
  if (llvm::any_of(Packs,
                   [](PackOp Pack) { return loadOf(Pack.getOperand(0)); }))
    WordLoadRaiser(Function).run(Packs);
}
