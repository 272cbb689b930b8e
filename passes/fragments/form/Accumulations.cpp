// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/form/Accumulations.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/form/ElementwiseCode.h"

using namespace mlir;
using namespace forge;

namespace {

struct Accumulation {
  UnpackOp Added;
  /// By slot, each sum once it includes that element.
  SmallVector<Value> Sums;
};

/// The one element that a value follows from, of the latest unpack that it
/// follows from.
struct Origin {
  UnpackOp Unpack;
  unsigned Slot = 0;
};

class Finder {
public:
  void search(Block &B, SmallVector<Accumulation> &Found);

private:
  Origin originOf(Value V) const;
  Origin originOfResult(Operation &Op) const;
  bool onlyAccumulates(Value Sum, UnpackOp Added) const;

  DenseMap<Value, Origin> Origins;
};

} // namespace

Origin Finder::originOf(Value V) const {
  unsigned Bits = bitWidth(V.getType());
  if (!Bits || Bits > 64)
    return {};
  Element Traced = traceElement(V, 0, Bits);
  auto Unpack =
      Traced.Source ? Traced.Source.getDefiningOp<UnpackOp>() : nullptr;
  if (!Unpack)
    return Origins.lookup(Traced.Source);
  if (Unpack->getBlock() != V.getParentBlock() ||
      Unpack.getFragment().getDefiningOp<LdMatrixOp>() ||
      Unpack.getFragment().getType().getBits() != Bits)
    return {};
  unsigned Register = cast<OpResult>(Traced.Source).getResultNumber();
  return {Unpack, (Register * registerBits(Bits) + Traced.Offset) / Bits};
}

Origin Finder::originOfResult(Operation &Op) const {
  Origin Latest;
  for (Value Operand : Op.getOperands()) {
    Origin One = originOf(Operand);
    if (!One.Unpack || One.Unpack->getBlock() != Op.getBlock())
      continue;
    if (One.Unpack == Latest.Unpack && One.Slot != Latest.Slot)
      return {};
    if (!Latest.Unpack || Latest.Unpack->isBeforeInBlock(One.Unpack))
      Latest = One;
  }
  return Latest;
}

/// Whether \p Sum only leaves its block, or takes in a later fragment.
bool Finder::onlyAccumulates(Value Sum, UnpackOp Added) const {
  return llvm::all_of(Sum.getUsers(), [&](Operation *User) {
    if (isa<LLVM::BitcastOp>(User))
      return onlyAccumulates(User->getResult(0), Added);
    if (User->getBlock() != Added->getBlock() || User->getNumSuccessors())
      return true;
    UnpackOp Next = User->getNumResults() == 1
                        ? Origins.lookup(User->getResult(0)).Unpack
                        : nullptr;
    return Next && Next != Added;
  });
}

void Finder::search(Block &B, SmallVector<Accumulation> &Found) {
  llvm::MapVector<UnpackOp, Accumulation> Candidates;
  for (Operation &Op : B) {
    if (auto Unpack = dyn_cast<UnpackOp>(Op))
      Candidates[Unpack] = {
          Unpack, SmallVector<Value>(
                      Unpack.getLayout().getValue().size(Dim::Register))};
    if (!isLanewise(&Op) || !isa<FloatType>(Op.getResult(0).getType()))
      continue;
    if (Origin From = originOfResult(Op); From.Unpack) {
      Origins[Op.getResult(0)] = From;
      Candidates[From.Unpack].Sums[From.Slot] = Op.getResult(0);
    }
  }
  for (Accumulation &Candidate : llvm::make_second_range(Candidates))
    if (llvm::all_of(Candidate.Sums, [&](Value Sum) {
          return Sum && Sum.getType() == Candidate.Sums[0].getType() &&
                 onlyAccumulates(Sum, Candidate.Added);
        }))
      Found.push_back(Candidate);
}

/// Null if some sum is needed before the others are there.
static PackOp pack(const Accumulation &Found) {
  Operation *Last =
      llvm::max_element(Found.Sums, [](Value A, Value B) {
        return A.getDefiningOp()->isBeforeInBlock(B.getDefiningOp());
      })->getDefiningOp();
  ElementList List{bitWidth(Found.Sums[0].getType())};
  SmallVector<SmallVector<OpOperand *>> Uses;
  for (Value Sum : Found.Sums) {
    List.Elements.push_back({Sum});
    Uses.emplace_back(llvm::make_pointer_range(Sum.getUses()));
    for (Operation *User : Sum.getUsers())
      if (User->getBlock() == Last->getBlock() && User->isBeforeInBlock(Last) &&
          !sinkWithUsers(User, Last))
        return nullptr;
  }
  UnpackOp Added = Found.Added;
  Emitter E(Last->getNextNode());
  auto Pack = E.create<PackOp>(List.materializeRegisters(E), List.Bits,
                               Added.getLayout(), Added.getSource());
  auto Unpack = E.create<UnpackOp>(Pack, Added.getLayout(), Added.getSource());
  List = ElementList::trace(Unpack.getResults(), List.Bits);
  for (auto [Sum, One, OfSum] : llvm::zip(Found.Sums, List.Elements, Uses)) {
    Value Same = E.bitcast(List.materialize(E, One), Sum.getType());
    for (OpOperand *Use : OfSum)
      Use->set(Same);
  }
  return Pack;
}

SmallVector<PackOp> forge::packAccumulations(LLVM::LLVMFuncOp Function,
                                             const Uniformity &Uniform,
                                             const ControlFlow &Flow) {
  SmallVector<Accumulation> Found;
  for (Block &B : Function)
    if (Flow.loopDepth(&B) && Uniform.hasAllLanes(&B) &&
        !B.getOps<UnpackOp>().empty())
      Finder().search(B, Found);
  SmallVector<PackOp> Packs;
  for (const Accumulation &One : Found)
    if (PackOp Pack = pack(One))
      Packs.push_back(Pack);
  return Packs;
}
