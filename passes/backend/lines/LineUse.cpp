// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/lines/LineUse.h"
#include "passes/memory/allocation/GuessedOffsets.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include <set>

using namespace llvm;
using namespace forge;

static Value *withoutGuard(Value *Address) {
  auto *Choice = dyn_cast<SelectInst>(Address);
  if (Choice && isZeros(Choice->getFalseValue()))
    return Choice->getTrueValue();
  if (Choice && isZeros(Choice->getTrueValue()))
    return Choice->getFalseValue();
  return Address;
}

static bool isParameter(const Value *V) {
  if (isa<ExtractElementInst, IntToPtrInst, AddrSpaceCastInst>(V))
    return isParameter(cast<User>(V)->getOperand(0));
  const auto *Load = dyn_cast<LoadInst>(V);
  return Load ? Load->getPointerAddressSpace() == AMDGPUAS::CONSTANT_ADDRESS
              : isa<Argument>(V);
}

GuessedParameters forge::guessParameters(Function &Kernel) {
  constexpr uint64_t Round = 1024, ArrayBytes = 1ULL << 36;
  GuessedParameters All;
  uint64_t Array = 0, Size = 101 * Round;
  auto Add = [&](Value &V) {
    All.emplace_back(&V, V.getType()->isPointerTy() ? Array += ArrayBytes
                                                    : Size += 2 * Round);
  };
  for_each(Kernel.args(), Add);
  for (Instruction &I : instructions(Kernel))
    if (isParameter(&I))
      Add(I);
  return All;
}

/// One lane's guess in the iteration that \p From leads to.
static GuessedOffsets enter(const Loop &L, const PathJoins &Joins,
                            BasicBlock *From, GuessedOffsets &Before,
                            GuessedOffsets Fresh) {
  for (PHINode &Phi : L.getHeader()->phis()) {
    Value *In = Phi.getIncomingValueForBlock(From);
    Fresh.assume(&Phi, Before.wholeOf(Joins.lookup_or(In, In)));
  }
  return Fresh;
}

/// As in CUTLASS's iterators. A step of whole rows would be a multiple of an
/// element's size.
static bool stepsByHostsBytes(Value *Address, ScalarEvolution &Evolution) {
  auto *Sequence = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Address));
  const SCEV *Step = Sequence ? Sequence->getOperand(1) : nullptr;
  return Step && !isa<SCEVConstant>(Step) &&
         !Evolution.getMinTrailingZeros(Step);
}

SmallVector<LineUse> forge::guessLineUses(const Loop &L,
                                          const SteadyState &Steady,
                                          const GuessedParameters &Parameters,
                                          const Target &Gpu,
                                          ScalarEvolution &Evolution) {
  std::vector<GuessedOffsets> Lanes;
  std::optional<GuessedOffsets> Later;
  for (unsigned Lane : seq(Gpu.WaveSize)) {
    GuessedOffsets Fresh(L.getHeader()->getDataLayout(), {.Lane = Lane});
    for (auto [Parameter, Number] : Parameters)
      Fresh.assume(Parameter, Number);
    GuessedOffsets Before = Fresh;
    Lanes.push_back(
        enter(L, Steady.Joins, L.getLoopPreheader(), Before, Fresh));
    if (!Later)
      Later.emplace(
          enter(L, Steady.Joins, L.getLoopLatch(), Lanes.front(), Fresh));
  }

  unsigned LineBytes = lineBytes(Gpu);
  SmallVector<LineUse> Uses;
  std::set<uint64_t> Lines;
  for (Instruction *I : Steady.Instructions) {
    auto *Load = dyn_cast<LoadInst>(I);
    if (!Load || Load->getPointerAddressSpace() != AMDGPUAS::GLOBAL_ADDRESS)
      continue;
    Value *Address = withoutGuard(Load->getPointerOperand());
    uint64_t First = Lanes.front().wholeOf(Address), LinesBefore = Lines.size();
    std::set<uint64_t> InFirstLine;
    for (GuessedOffsets &Lane : Lanes) {
      uint64_t At = Lane.wholeOf(Address);
      Lines.insert(At / LineBytes);
      if (At / LineBytes == First / LineBytes)
        InFirstLine.insert(At);
    }
    uint64_t Step =
        stepsByHostsBytes(Address, Evolution)
            ? InFirstLine.size() *
                  Load->getDataLayout().getTypeStoreSize(Load->getType())
            : Later->wholeOf(Address) - First;
    Uses.push_back({Load, Address, unsigned(Lines.size() - LinesBefore),
                    has_single_bit(Step) && Step < LineBytes
                        ? unsigned(LineBytes / Step)
                        : 1});
  }
  return Uses;
}
