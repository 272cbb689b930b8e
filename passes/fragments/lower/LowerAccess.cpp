// Loads and stores a fragment in its own layout: each lane moves just its
// elements, in the longest runs that memory's order allows.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/lanes/Expression.h"
#include "passes/fragments/layout/Access.h"
#include "passes/fragments/lower/Lowering.h"

using namespace mlir;
using namespace forge;

Value forge::choosePointer(Emitter &E, LaneBuilder &Lanes, ValueRange Pointers,
                           const LaneTable &Choice, LaneTable Bytes,
                           function_ref<Value(Value)> AsSeenByLane) {
  SmallVector<Value> Bases;
  LaneTable BaseIndex;
  for (auto [Index, Offset] : llvm::zip(Choice, Bytes)) {
    auto [Base, Constant] = splitConstantOffset(Pointers[Index]);
    if (!llvm::isInt<24>(Constant))
      std::tie(Base, Constant) = std::pair(Pointers[Index], 0);
    if (!llvm::is_contained(Bases, Base))
      Bases.push_back(Base);
    BaseIndex.push_back(llvm::find(Bases, Base) - Bases.begin());
    Offset += Constant;
  }
  Value Pointer = AsSeenByLane(Bases[0]);
  for (size_t I = 1; I < Bases.size(); ++I)
    Pointer = E.select(E.equal(Lanes.lookUp(BaseIndex), I),
                       AsSeenByLane(Bases[I]), Pointer);
  // What all lanes add comes last, where it can be the instruction's offset.
  int Common = *llvm::min_element(Bytes);
  for (int &Offset : Bytes)
    Offset -= Common;
  return E.advance(E.advance(Pointer, Lanes.lookUp(Bytes)), E.int32(Common));
}

static Value stridedAddress(Emitter &E, LaneBuilder &Lanes, ValueRange Pointers,
                            Value Stride, const AccessPattern &Access,
                            FragmentType Type, ArrayRef<Coord> At) {
  unsigned Share = Type.getColumns() / Pointers.size();
  auto InMemory = [&](unsigned L) {
    Coord Element = {At[L].Row, At[L].Column % Share};
    return Access.ColumnMajor ? Element.transposed() : Element;
  };
  bool FoldsStride = Access.StrideBytes && llvm::isInt<20>(Access.StrideBytes);
  Value Pointer = choosePointer(
      E, Lanes, Pointers,
      Lanes.tabulate([&](unsigned L) { return At[L].Column / Share; }),
      Lanes.tabulate([&](unsigned L) {
        return InMemory(L).Column * Type.getBits() / 8 +
               (FoldsStride ? InMemory(L).Row * Access.StrideBytes : 0);
      }),
      [](Value Uniform) { return Uniform; });
  if (FoldsStride)
    return Pointer;

  unsigned IndexBits = Access.Shared ? 32 : 64, First = InMemory(0).Row;
  Value Bytes = E.resize(Stride, IndexBits);
  Bytes = Type.getBits() < 8
              ? E.shiftRight(Bytes, llvm::Log2_32(8 / Type.getBits()))
              : E.mul(Bytes, Type.getBits() / 8);
  Value Line = Lanes.lookUp(
      Lanes.tabulate([&](unsigned L) { return InMemory(L).Row - First; }));
  Pointer = E.advance(Pointer,
                      E.create<LLVM::MulOp>(E.resize(Line, IndexBits), Bytes));
  return First ? E.advance(Pointer, E.mul(Bytes, First)) : Pointer;
}

static Value tiledAddress(Emitter &E, LaneBuilder &Lanes, ValueRange Pointers,
                          ArrayRef<int> Tiles, const AccessPattern &Access,
                          FragmentType Type, ArrayRef<Coord> At) {
  unsigned Width = TileRowBits / Type.getBits();
  auto TileOf = [&](unsigned L) {
    return Tiles[(At[L].Row / TileRows * Type.getColumns() + At[L].Column) /
                 Width];
  };
  auto InTile = [&](unsigned L) {
    Coord Element = {At[L].Row % TileRows, At[L].Column % Width};
    return Access.ColumnMajor ? Element.transposed() : Element;
  };
  LaneTable Supplier = Lanes.tabulate([&](unsigned L) {
    return TileOf(L) % TilesPerPointer * TileRows + InTile(L).Row;
  });
  return choosePointer(
      E, Lanes, Pointers,
      Lanes.tabulate([&](unsigned L) { return TileOf(L) / TilesPerPointer; }),
      Lanes.tabulate(
          [&](unsigned L) { return InTile(L).Column * Type.getBits() / 8; }),
      [&](Value Base) { return Lanes.pointerOfLane(E, Base, Supplier); });
}

/// Each lane's address for instruction \p Index of \p Plan.
static Value addressOf(Emitter &E, LaneBuilder &Lanes, Operation *Op,
                       FragmentType Type, const AccessPlan &Plan,
                       unsigned Index) {
  AccessPattern Access = *AccessPattern::of(Op);
  auto At = llvm::map_to_vector(Plan.Starts, [&](Coord Start) {
    return Start ^ combine(Plan.Between, Index);
  });
  if (auto Load = dyn_cast<FragmentLoadOp>(Op))
    return stridedAddress(E, Lanes, Load.getPointers(), Load.getStride(),
                          Access, Type, At);
  if (auto Store = dyn_cast<FragmentStoreOp>(Op))
    return stridedAddress(E, Lanes, Store.getPointer(), Store.getStride(),
                          Access, Type, At);
  if (auto Load = dyn_cast<LdMatrixOp>(Op))
    return tiledAddress(E, Lanes, Load.getPointers(), Load.getTiles(), Access,
                        Type, At);
  auto Store = cast<StMatrixOp>(Op);
  return tiledAddress(E, Lanes, Store.getPointer(), Store.getTiles(), Access,
                      Type, At);
}

// PTX aligns every line to 16 bytes, but a stride in plain sight may not.
static unsigned alignmentOf(const AccessPattern &Access,
                            const AccessPlan &Plan) {
  return llvm::MinAlign(Plan.Bits / 8, Access.StrideBytes);
}

Registers forge::lowerLoad(Emitter &E, LaneBuilder &Lanes, Operation *Load) {
  FragmentType Fragment = fragmentType(Load->getResult(0));
  AccessPattern Access = *AccessPattern::of(Load);
  AccessPlan Plan(Access, Fragment.getLayout(), Lanes.config());
  Type RunType = E.getIntegerType(Plan.Bits);
  if (Plan.Bits > 32)
    RunType = VectorType::get(Plan.Bits / 32, E.getI32Type());
  SmallVector<Registers> Parts;
  for (unsigned Index : llvm::seq(Plan.count())) {
    Value Address = addressOf(E, Lanes, Load, Fragment, Plan, Index);
    Value Run = Plan.Transposes
                    ? E.intrinsic("llvm.amdgcn.ds.read.tr16.b64",
                                  VectorType::get(4, E.getI16Type()), Address)
                    : E.create<LLVM::LoadOp>(RunType, Address,
                                             alignmentOf(Access, Plan));
    Parts.push_back(Registers::fromValue(E, Fragment.getBits(), Run));
  }
  return Registers::concat(E, Parts).rearrange(
      E, llvm::to_vector(llvm::concat<Coord>(Plan.Within, Plan.Between)),
      Fragment.getLayout().Registers);
}

void forge::lowerStore(Emitter &E, LaneBuilder &Lanes, Operation *Store,
                       const Registers &Held) {
  FragmentType Fragment = fragmentType(Store->getOperand(0));
  AccessPattern Access = *AccessPattern::of(Store);
  AccessPlan Plan(Access, Fragment.getLayout(), Lanes.config());
  for (unsigned Index : llvm::seq(Plan.count())) {
    Value Run = Held.rearrange(E, Fragment.getLayout().Registers, Plan.Within,
                               combine(Plan.Between, Index))
                    .toValue(E);
    E.create<LLVM::StoreOp>(Run,
                            addressOf(E, Lanes, Store, Fragment, Plan, Index),
                            alignmentOf(Access, Plan));
  }
}
