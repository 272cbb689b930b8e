// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/SingleLane.h"
#include "passes/analysis/lanes/ThreadTable.h"
#include "passes/support/OpKinds.h"

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

static bool differsInAllLanes(Value V) {
  if (bitWidth(V.getType()) < llvm::Log2_32(WarpSize))
    return false;
  uint64_t Seen = 0;
  for (const llvm::KnownBits &Known : knownInEachLane(V))
    if (llvm::KnownBits Low = Known.trunc(llvm::Log2_32(WarpSize));
        Low.isConstant())
      Seen |= uint64_t(1) << Low.One.getZExtValue();
  return Seen == FullMask;
}

/// Whether at most one lane has \p Condition equal to \p Truth.
static bool singlesOut(const GroupUniformity &Warp, Value Condition, bool Truth,
                       unsigned Depth = 0) {
  constexpr unsigned MostDepth = 6;
  Operation *Op = Condition.getDefiningOp();
  if (!Op || Depth > MostDepth || Warp.facts(Condition).isUniform())
    return false;
  auto Operand = [&](unsigned I) { return Op->getOperand(I); };
  auto Check = [&](Value V, bool Wanted) {
    return singlesOut(Warp, V, Wanted, Depth + 1);
  };
  if (isa<XOrOp>(Op) && constantOf(Operand(1)) == 1)
    return Check(Operand(0), !Truth);
  if (Truth ? isa<AndOp>(Op) : isa<OrOp>(Op))
    return Check(Operand(0), Truth) || Check(Operand(1), Truth);
  if (isa<SelectOp>(Op) && constantOf(Operand(Truth ? 2 : 1)) == !Truth)
    return Check(Operand(0), Truth) || Check(Operand(Truth ? 1 : 2), Truth);
  auto Compare = dyn_cast<ICmpOp>(Op);
  return Compare &&
         Compare.getPredicate() ==
             (Truth ? ICmpPredicate::eq : ICmpPredicate::ne) &&
         llvm::any_of(llvm::seq(2U), [&](unsigned I) {
           return Warp.facts(Operand(I)).isUniform() &&
                  differsInAllLanes(Operand(1 - I));
         });
}

SmallVector<SingleLaneRegion>
forge::findSingleLaneRegions(const GroupUniformity &Warp) {
  const FlowGraph &Graph = Warp.graph();
  SmallVector<SingleLaneRegion> Regions;
  DenseMap<Block *, size_t> RegionOf;
  for (const FlowNode *N : Graph.nodes()) {
    Block *Above = N->Block ? Graph.immediateDominator(N->Block) : nullptr;
    if (!Above || Graph.Irreducible)
      continue;
    size_t Index = RegionOf.lookup_or(Above, Regions.size());
    if (Index == Regions.size()) {
      auto Entries =
          llvm::make_filter_range(N->Block->getUses(), [&](BlockOperand &Edge) {
            return !Graph.repeatedLoop(Edge.getOwner()->getBlock(), N->Block);
          });
      auto Branch = dyn_cast<CondBrOp>(Entries.begin()->getOwner());
      unsigned Side = Entries.begin()->getOperandNumber();
      if (!llvm::hasSingleElement(Entries) || !Branch ||
          !singlesOut(Warp, Branch.getCondition(), /*Truth=*/Side == 0))
        continue;
      Regions.push_back({Branch, Side, {}});
    }
    RegionOf[N->Block] = Index;
    Regions[Index].Blocks.insert(N->Block);
  }
  return Regions;
}
