// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/GroupUniformity.h"
#include "dialects/Builtins.h"
#include "dialects/MatrixOps.h"
#include "dialects/MemoryOps.h"
#include "dialects/WarpOps.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/OpKinds.h"

using namespace mlir;
using namespace forge;

/// A loop-carried value that still changes after this many sweeps counts as
/// unknown, which keeps the analysis linear.
constexpr unsigned PreciseSweeps = 4;

GroupUniformity::GroupUniformity(std::shared_ptr<const FlowGraph> Flow,
                                 unsigned GroupSize, unsigned BlockThreads)
    : Graph(std::move(Flow)), GroupSize(GroupSize), BlockThreads(BlockThreads) {
  if (Graph->Irreducible)
    return;
  States.resize(Graph->nodes().size());
  do {
    Changed = false;
    for (NodeState &State : States)
      State.Restored.reset();
    for (const FlowNode *N : Graph->nodes())
      N->Block ? visitBlock(*N) : visitRepeat(*N);
    ++Sweeps;
  } while (Changed);
}

const GroupUniformity::NodeState *GroupUniformity::state(Block *B) const {
  const FlowNode *N = Graph->node(B);
  return N && !Graph->Irreducible ? &States[N->Index] : nullptr;
}

BitFacts GroupUniformity::facts(Value V) const {
  auto Found = Facts.find(V);
  return Found == Facts.end() ? BitFacts::varying(V.getType()) : Found->second;
}

bool GroupUniformity::hasUniformBranch(Block *B) const {
  return state(B) && state(B)->UniformBranch;
}

bool GroupUniformity::hasDivergentJoin(Block *B) const {
  return !state(B) || state(B)->DivergentJoin;
}

bool GroupUniformity::runsWhole(Block *B) const {
  return state(B) && state(B)->Whole;
}

bool GroupUniformity::runsLikeEntry(Block *B) const {
  return B->isEntryBlock() || (state(B) && state(B)->Lanes == EntryLabel);
}

bool GroupUniformity::haveSameLanes(Block *A, Block *B) const {
  return state(A) && state(B) && state(A)->Lanes == state(B)->Lanes;
}

void GroupUniformity::raise(bool &Flag) {
  Changed |= !Flag;
  Flag = true;
}

void GroupUniformity::setFacts(Value V, BitFacts New) {
  auto [Entry, IsFirst] = Facts.try_emplace(V, New);
  if (IsFirst || Entry->second == New)
    return;
  Entry->second = std::move(New);
  Stale.insert_range(V.getUsers());
}

BitFacts GroupUniformity::computeFacts(Operation *Op) const {
  Type T = Op->getResult(0).getType();
  auto UniformIf = [&](bool Holds) {
    return Holds ? BitFacts::uniform(T) : BitFacts::varying(T);
  };
  if (isa<ThreadIdOp>(Op)) {
    unsigned Bits = llvm::Log2_32_Ceil(BlockThreads);
    BitFacts Id{llvm::KnownBits(32), std::min(Bits, llvm::Log2_32(GroupSize))};
    Id.Known.Zero.setBitsFrom(Bits);
    return Id;
  }
  bool InOneWarp = std::min(GroupSize, BlockThreads) <= WarpSize;
  if (isa<BallotOp, ReduceOp>(Op))
    return UniformIf(InOneWarp && facts(Op->getOperand(0)).isUniform());
  if (isa<ActiveMaskOp, NamedBarrierOp>(Op))
    return UniformIf(InOneWarp);
  if (isa<WaveBallotOp, BarrierOp>(Op))
    return BitFacts::uniform(T);
  if (Op->hasTrait<UniformWithOperands>())
    return UniformIf(llvm::all_of(
        Op->getOperands(), [&](Value V) { return facts(V).isUniform(); }));
  if (auto Shuffle = dyn_cast<ShuffleOp>(Op)) {
    // Bits 8 to 12 choose a segment, which must hold the whole group.
    uint64_t Relevant = (std::min(GroupSize, WarpSize) - 1) << 8 | 0xff;
    return UniformIf(InOneWarp && Shuffle.getMode() == ShuffleMode::Index &&
                     facts(Shuffle.getLane()).isUniform() &&
                     (constantOf(Shuffle.getBounds()).value_or(0) & Relevant) ==
                         WarpSize - 1);
  }
  // A bulk copy's bytes follow from the same operands as the copy.
  if (isa<LLVM::CallOp>(Op) &&
      llvm::is_contained({TensorCopyName, BulkCopyName},
                         builtinOf(calleeName(Op)).Suffix))
    return UniformIf(
        llvm::all_of(Op->getOperands().drop_front(AsksOperand + 1),
                     [&](Value V) { return facts(V).isUniform(); }));
  if (auto Load = dyn_cast<LLVM::LoadOp>(Op))
    return UniformIf(!isPrivate(Load.getAddr()) &&
                     facts(Load.getAddr()).isUniform());
  if (isa<TwinValueOp, WaveGatherOp>(Op))
    return UniformIf(facts(Op->getOperands().back()).isUniform());
  if (!isLaneLocal(Op))
    return UniformIf(isWaveWideCall(Op));
  return computeBitFacts(
      Op, llvm::map_to_vector<3>(Op->getOperands(),
                                 [&](Value V) { return facts(V); }));
}

void GroupUniformity::labelBlock(const FlowNode &N) {
  NodeState &State = States[N.Index];
  std::optional<Label> Common;
  bool Differ = false;
  for (BlockOperand &Edge : N.Block->getUses()) {
    Block *From = Edge.getOwner()->getBlock();
    if (!Graph->node(From) || Graph->repeatedLoop(From, N.Block))
      continue;
    Differ |= Common && Common != EdgeLabels[&Edge];
    Common = EdgeLabels[&Edge];
  }
  State.DivergentJoin |= Differ;
  State.Entering = State.Restored.value_or(
      Differ ? ++LastLabel : Common.value_or(EntryLabel));
  State.Lanes = State.DivergentExit ? ++LastLabel : State.Entering;

  Block *Dominator = Graph->immediateDominator(N.Block);
  State.Whole =
      (State.Lanes == EntryLabel && isKernel(Graph->Function)) ||
      (N.HasWarpAlignedOp && GroupSize == WarpSize) ||
      (Dominator && haveSameLanes(Dominator, N.Block) && runsWhole(Dominator));
}

void GroupUniformity::visitArguments(const FlowNode &N) {
  bool IsHeader = N.Loop && N.Loop->getHeader() == N.Block;
  for (BlockArgument Argument : N.Block->getArguments()) {
    BitFacts Varying = BitFacts::varying(Argument.getType());
    std::optional<BitFacts> Merged;
    if (States[N.Index].DivergentJoin || Escaping.contains(Argument))
      Merged = Varying;
    else if (N.Block->isEntryBlock())
      Merged = isKernel(Graph->Function) ? BitFacts::uniform(Argument.getType())
                                         : Varying;
    for (Value Incoming : incomingValues(Argument))
      if (auto Found = Facts.find(Incoming); Found != Facts.end())
        Merged = Merged ? Merged->merge(Found->second) : Found->second;
    BitFacts New = Merged.value_or(Varying);

    auto [Old, IsFirst] = Facts.try_emplace(Argument, New);
    if (IsHeader) {
      New = New.merge(Old->second);
      // A counter would lose its known high bits one sweep at a time.
      unsigned Alignment = New.Known.countMinTrailingZeros();
      New.Known.resetAll();
      New.Known.Zero.setLowBits(Alignment);
      if (Sweeps >= PreciseSweeps && New != Old->second)
        New = New.isUniform() ? BitFacts::uniform(Argument.getType()) : Varying;
      Changed |= IsFirst || New != Old->second;
    }
    setFacts(Argument, std::move(New));
  }
}

bool GroupUniformity::leadsToAlignedOp(const FlowNode &N,
                                       Block *Successor) const {
  // Lanes that took the other edge must not be able to catch up.
  if (!Graph->repeatedLoop(N.Block, Successor) &&
      count_if(Successor->getPredecessors(), [&](Block *From) {
        return !Graph->repeatedLoop(From, Successor);
      }) != 1)
    return false;
  // Lanes that repeat a loop can be joined by those on another back edge.
  if (CFGLoop *L = Graph->repeatedLoop(N.Block, Successor);
      L && L->getLoopLatch() != N.Block)
    return false;
  if (N.Loop && !N.Loop->contains(Successor))
    return false;
  for (const FlowNode *Next = Graph->node(Successor);
       Next && Next != N.PostDominator; Next = Next->PostDominator)
    if (Next->HasWarpAlignedOp)
      return Graph->dominates(Successor, Next->Block);
  return false;
}

void GroupUniformity::visitBranch(const FlowNode &N) {
  NodeState &State = States[N.Index];
  Operation *Branch = N.Block->getTerminator();
  State.UniformBranch =
      Branch->getNumSuccessors() < 2 ||
      facts(Branch->getOperand(0)).isUniform() ||
      (GroupSize == WarpSize && Branch->getNumSuccessors() == 2 &&
       llvm::any_of(
           Branch->getSuccessors(),
           [&](Block *To) { return leadsToAlignedOp(N, To); }));
  bool StaysTogether =
      count_if(N.Successors, [](FlowNode *S) { return !S->OnlyExits; }) < 2;
  for (BlockOperand &Edge : Branch->getBlockOperands())
    EdgeLabels[&Edge] =
        State.UniformBranch ||
                (StaysTogether && !Graph->node(Edge.get())->OnlyExits)
            ? State.Lanes
            : ++LastLabel;
}

/// Gives \p Lanes, which ran \p Start, back to the block where \p N
/// reconverges.
void GroupUniformity::restoreAfter(const FlowNode &N, Block *Start,
                                   Label Lanes) {
  const FlowNode *End = N.Reconvergence;
  if (!End || !End->Block || !Graph->dominates(Start, End->Block))
    return;
  CFGLoop *EndLoop = End->Loop && End->Loop->getHeader() == End->Block
                         ? End->Loop->getParentLoop()
                         : End->Loop;
  std::optional<Label> &Restored = States[End->Index].Restored;
  if (!Restored && EndLoop == (N.Block ? N.Loop : N.Loop->getParentLoop()))
    Restored = Lanes;
}

void GroupUniformity::visitBlock(const FlowNode &N) {
  labelBlock(N);
  visitArguments(N);
  for (Operation &Op : *N.Block) {
    if (Sweeps && !Stale.erase(&Op))
      continue;
    for (Value Result : Op.getResults())
      setFacts(Result, Op.getNumResults() > 1 || Escaping.contains(Result)
                           ? BitFacts::varying(Result.getType())
                           : computeFacts(&Op));
  }
  visitBranch(N);
  restoreAfter(N, N.Block, States[N.Index].Lanes);
}

void GroupUniformity::collectEscapingValues(CFGLoop &L) {
  auto Collect = [&](ValueRange Values) {
    for (Value V : Values)
      if (llvm::any_of(V.getUsers(), [&](Operation *User) {
            return !L.contains(User->getBlock());
          })) {
        Escaping.insert(V);
        Stale.insert(V.getDefiningOp());
      }
  };
  for (Block *B : L.blocks()) {
    Collect(B->getArguments());
    for (Operation &Op : *B)
      Collect(Op.getResults());
  }
}

void GroupUniformity::visitRepeat(const FlowNode &N) {
  CFGLoop &L = *N.Loop;
  NodeState &Header = States[Graph->node(L.getHeader())->Index];
  SmallVector<BlockOperand *> Exits;
  SmallVector<Label> Repeating;
  for (Block *B : L.blocks())
    for (BlockOperand &Edge : B->getTerminator()->getBlockOperands()) {
      if (Edge.get() == L.getHeader())
        Repeating.push_back(EdgeLabels[&Edge]);
      else if (!L.contains(Edge.get()) && !Graph->node(Edge.get())->OnlyExits)
        Exits.push_back(&Edge);
    }
  if (!llvm::all_equal(Repeating))
    raise(Header.DivergentJoin);
  if (!Header.DivergentExit && llvm::any_of(Exits, [&](BlockOperand *Edge) {
        return EdgeLabels[Edge] != Header.Lanes;
      })) {
    raise(Header.DivergentExit);
    collectEscapingValues(L);
  }
  if (Header.DivergentExit)
    for (BlockOperand *Edge : Exits) {
      EdgeLabels[Edge] = ++LastLabel;
      raise(States[Graph->node(Edge->get())->Index].DivergentJoin);
    }
  restoreAfter(N, L.getHeader(), Header.Entering);
}
