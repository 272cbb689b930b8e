// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/form/Accumulations.h"
#include "mlir/IR/TypeUtilities.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/form/ElementwiseCode.h"
#include <map>

using namespace mlir;
using namespace forge;

namespace {

struct Accumulation {
  UnpackOp Added;
  /// By slot, each sum once it includes that element.
  std::vector<Element> Sums;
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
  Origin originOf(Value V, unsigned Index) const;
  Origin originOfResult(Operation &Op, unsigned Index) const;
  bool onlyAccumulates(Value Sums, UnpackOp Added) const;

  std::map<Element, Origin> Origins;
};

} // namespace

static unsigned lengthOf(Value V) {
  auto Vector = dyn_cast<VectorType>(V.getType());
  return Vector ? Vector.getNumElements() : 1;
}

static unsigned scalarBitsOf(Value V) {
  return bitWidth(V.getType()) / lengthOf(V);
}

Origin Finder::originOf(Value V, unsigned Index) const {
  unsigned Bits = scalarBitsOf(V);
  if (!Bits || Bits > 64 || Index >= lengthOf(V))
    return {};
  Element Traced = traceElement(V, Index * Bits, Bits);
  auto Unpack =
      Traced.Source ? Traced.Source.getDefiningOp<UnpackOp>() : nullptr;
  if (!Unpack) {
    auto Known = Origins.find(Traced);
    return Known == Origins.end() ? Origin() : Known->second;
  }
  if (Unpack.getFragment().getDefiningOp<LdMatrixOp>() ||
      Unpack.getFragment().getType().getBits() != Bits)
    return {};
  unsigned Register = cast<OpResult>(Traced.Source).getResultNumber();
  return {Unpack, (Register * registerBits(Bits) + Traced.Offset) / Bits};
}

Origin Finder::originOfResult(Operation &Op, unsigned Index) const {
  Origin Latest;
  for (Value Operand : Op.getOperands()) {
    Origin One = originOf(Operand, Index);
    if (!One.Unpack || One.Unpack->getBlock() != Op.getBlock())
      continue;
    if (One.Unpack == Latest.Unpack && One.Slot != Latest.Slot)
      return {};
    if (!Latest.Unpack || Latest.Unpack->isBeforeInBlock(One.Unpack))
      Latest = One;
  }
  return Latest;
}

/// Whether \p Sums only leave their block, or take in a later fragment.
bool Finder::onlyAccumulates(Value Sums, UnpackOp Added) const {
  return llvm::all_of(Sums.getUsers(), [&](Operation *User) {
    if (User->getBlock() != Added->getBlock() || User->getNumSuccessors())
      return true;
    if (isa<LLVM::BitcastOp, LLVM::ExtractElementOp, LLVM::InsertElementOp>(
            User))
      return onlyAccumulates(User->getResult(0), Added);
    auto Next = User->getNumResults() == 1 ? Origins.find({User->getResult(0)})
                                           : Origins.end();
    return Next != Origins.end() && Next->second.Unpack != Added;
  });
}

/// The values that hold \p Sums, or none if one holds anything else.
static SmallVector<Value> holdersOf(ArrayRef<Element> Sums) {
  llvm::SetVector<Value> Holders;
  for (const Element &Sum : Sums) {
    if (!Sum.Source || Sum.Source.getType() != Sums[0].Source.getType())
      return {};
    Holders.insert(Sum.Source);
  }
  if (Holders.size() * lengthOf(Holders[0]) != Sums.size())
    return {};
  return llvm::to_vector(Holders);
}

void Finder::search(Block &B, SmallVector<Accumulation> &Found) {
  llvm::MapVector<UnpackOp, Accumulation> Candidates;
  for (Operation &Op : B) {
    if (auto Unpack = dyn_cast<UnpackOp>(Op))
      Candidates[Unpack] = {
          Unpack, std::vector<Element>(
                      Unpack.getLayout().getValue().size(Dim::Register))};
    if (!isLanewise(&Op) ||
        !isa<FloatType>(getElementTypeOrSelf(Op.getResult(0))))
      continue;
    Value Result = Op.getResult(0);
    for (unsigned Index : llvm::seq(lengthOf(Result)))
      if (Origin From = originOfResult(Op, Index); From.Unpack) {
        Element Sum = {Result, Index * scalarBitsOf(Result)};
        Origins[Sum] = From;
        Candidates[From.Unpack].Sums[From.Slot] = Sum;
      }
  }
  for (Accumulation &Candidate : llvm::make_second_range(Candidates))
    if (SmallVector<Value> Holders = holdersOf(Candidate.Sums);
        !Holders.empty() && llvm::all_of(Holders, [&](Value Sums) {
          return onlyAccumulates(Sums, Candidate.Added);
        }))
      Found.push_back(Candidate);
}

/// Null if some sum is needed before the others are there.
static PackOp pack(const Accumulation &Found) {
  SmallVector<Value> Holders = holdersOf(Found.Sums);
  Operation *Last =
      llvm::max_element(Holders, [](Value A, Value B) {
        return A.getDefiningOp()->isBeforeInBlock(B.getDefiningOp());
      })->getDefiningOp();
  SmallVector<SmallVector<OpOperand *>> Uses;
  for (Value Holder : Holders) {
    Uses.emplace_back(llvm::make_pointer_range(Holder.getUses()));
    for (Operation *User : Holder.getUsers())
      if (User->getBlock() == Last->getBlock() && User->isBeforeInBlock(Last) &&
          !sinkWithUsers(User, Last))
        return nullptr;
  }
  UnpackOp Added = Found.Added;
  Emitter E(Last->getNextNode());
  ElementList List{scalarBitsOf(Holders[0]), Found.Sums};
  auto Pack = E.create<PackOp>(List.materializeRegisters(E), List.Bits,
                               Added.getLayout(), Added.getSource());
  auto Unpack = E.create<UnpackOp>(Pack, Added.getLayout(), Added.getSource());
  List = ElementList::trace(Unpack.getResults(), List.Bits);
  std::map<Element, Element> Unpacked;
  for (auto [Sum, One] : llvm::zip(Found.Sums, List.Elements))
    Unpacked[Sum] = One;
  for (auto [Holder, OfHolder] : llvm::zip(Holders, Uses)) {
    SmallVector<Value> Parts;
    for (unsigned Index : llvm::seq(lengthOf(Holder)))
      Parts.push_back(
          List.materialize(E, Unpacked[{Holder, Index * List.Bits}]));
    Value Same = E.bitcast(Parts.size() == 1 ? Parts[0] : E.joinBits(Parts),
                           Holder.getType());
    for (OpOperand *Use : OfHolder)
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
