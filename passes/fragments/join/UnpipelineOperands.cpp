// Undoes a kernel's double buffering of operands in registers, where it costs
// more than it hides: RDNA 3 holds each operand twice and so lacks the
// registers, and MMAs that it keeps apart cannot join along K.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Edges.h"
#include "passes/analysis/MeetingPlaces.h"
#include "passes/analysis/lanes/Expression.h"
#include "passes/fragments/Emitter.h"
#include "passes/fragments/Motion.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/layout/Access.h"
#include "passes/fragments/layout/InstructionChoice.h"

namespace forge {
#define GEN_PASS_DEF_UNPIPELINEOPERANDS
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

static bool loadsFromLds(Operation *Op) {
  std::optional<AccessPattern> Access = AccessPattern::of(Op);
  return Access && Access->Shared && !Access->IsStore;
}

/// Whether \p Load would read the same at the end of \p B.
static bool canWaitUntilEnd(Operation *Load, Block *B) {
  for (; B; B = B->getSinglePredecessor()) {
    for (Operation &Op : llvm::reverse(B->without_terminator())) {
      if (&Op == Load)
        return true;
      if (!onlyReads(&Op))
        return false;
    }
  }
  return false;
}

static SmallVector<Operation *> loadsBehind(FromEdgeOp Received) {
  return llvm::map_to_vector(Received->getBlock()->getUses(),
                             [&](BlockOperand &Edge) {
                               return sentAlong(Edge, Received).getDefiningOp();
                             });
}

/// Whether each edge brings the result of the same kind of load, which could
/// as well come after the edge.
static bool isPrefetched(FromEdgeOp Received) {
  SmallVector<Operation *> Loads = loadsBehind(Received);
  return llvm::all_of_zip(
      Loads, Received->getBlock()->getUses(),
      [First = Loads.front()](Operation *Load, BlockOperand &Edge) {
        return loadsFromLds(Load) && Load->getName() == First->getName() &&
               Load->getOperandTypes() == First->getOperandTypes() &&
               Load->getAttrDictionary() == First->getAttrDictionary() &&
               canWaitUntilEnd(Load, Edge.getOwner()->getBlock());
      });
}

namespace {

/// Passes the loads' operands along the edges, in place of their results.
class LoadSinker {
public:
  void sink(FromEdgeOp Received);

private:
  Value receive(Block *B, ArrayRef<Value> Incoming);

  DenseMap<std::pair<Block *, SmallVector<Value>>, Value> Arguments;
};

} // namespace

Value LoadSinker::receive(Block *B, ArrayRef<Value> Incoming) {
  if (llvm::all_equal(Incoming))
    return Incoming.front();
  Value &Argument = Arguments[{B, llvm::to_vector_of<Value>(Incoming)}];
  if (Argument)
    return Argument;
  for (auto [Edge, V] : llvm::zip(B->getUses(), Incoming))
    passedAlong(Edge).append(V);
  return Argument = B->addArgument(Incoming[0].getType(), Incoming[0].getLoc());
}

void LoadSinker::sink(FromEdgeOp Received) {
  SmallVector<Operation *> Loads = loadsBehind(Received);
  Emitter E(Received);
  Operation *Sunk = Loads.front()->clone();
  for (OpOperand &Operand : Sunk->getOpOperands()) {
    // Pointers that are a constant apart share an argument.
    SmallVector<Value> Whole, Bases;
    SmallVector<int64_t> Offsets;
    for (Operation *Load : Loads) {
      Whole.push_back(Load->getOperand(Operand.getOperandNumber()));
      std::tie(Bases.emplace_back(), Offsets.emplace_back()) =
          splitConstantOffset(Whole.back());
    }
    Block *B = Received->getBlock();
    Operand.set(llvm::all_equal(Offsets)
                    ? E.advance(receive(B, Bases), E.int32(Offsets.front()))
                    : receive(B, Whole));
  }
  Received.replaceAllUsesWith(E.insert(Sunk));
  emitRemark(Sunk->getLoc(), "an operand is loaded in the iteration that uses "
                             "it, not in the one before");
}

static void sinkLoadsThroughEdges(LLVM::LLVMFuncOp Function) {
  Uniformity Uniform(Function);
  MeetingPlaces Places(Uniform);
  llvm::SetVector<Value> Sinkable;
  for (FromEdgeOp Received : Function.getOps<FromEdgeOp>())
    if (isPrefetched(Received) && Uniform.hasAllLanes(Received->getBlock()) &&
        Places.allows(Received->getBlock()))
      Sinkable.insert(Received);
  // A load that had to stay for another user would be done twice.
  auto KeepsLoad = [&](Value Received) {
    return llvm::any_of(loadsBehind(Received.getDefiningOp<FromEdgeOp>()),
                        [&](Operation *Load) {
                          return llvm::any_of(
                              Load->getUsers(), [&](Operation *User) {
                                return !isa<ToEdgeOp>(User) ||
                                       !Sinkable.contains(receivedFrom(User));
                              });
                        });
  };
  while (Sinkable.remove_if(KeepsLoad))
    ;
  LoadSinker Sinker;
  for (Value Received : Sinkable)
    Sinker.sink(Received.getDefiningOp<FromEdgeOp>());
  if (!Sinkable.empty())
    eraseDeadCode(Function);
}

/// The first op from \p Op on that no load may pass.
static Operation *endOfStretch(Operation *Op) {
  while (Op->getNextNode() && onlyReads(Op))
    Op = Op->getNextNode();
  return Op;
}

/// Whether \p V is there before \p End, or only needs the ops of \p Moved,
/// which gather an MMA's sparsity or scales from what is there.
static bool isAvailable(Value V, Operation *End, const ControlFlow &Flow,
                        llvm::SetVector<Operation *> &Moved) {
  if (Flow.Dominators.properlyDominates(V, End))
    return true;
  Operation *Op = V.getDefiningOp();
  if (!isa_and_present<GatherOp, LLVM::ConstantOp, LLVM::BitcastOp,
                       LLVM::ZExtOp, LLVM::TruncOp, LLVM::ExtractElementOp>(
          Op) ||
      !Flow.Dominators.properlyDominates(End, Op) ||
      !llvm::all_of(Op->getOperands(), [&](Value Input) {
        return isAvailable(Input, End, Flow, Moved);
      }))
    return false;
  Moved.insert(Op);
  return true;
}

/// Moves \p Mma up to the MMA whose sum it continues, if only barriers, copies
/// or branches were between them and its operands are there already.
static void hoist(MmaOp Mma, const ControlFlow &Flow) {
  auto Previous = Mma.getC().getDefiningOp<MmaOp>();
  if (!Previous || !Previous->hasOneUse() ||
      Flow.loopOf(Previous->getBlock()) != Flow.loopOf(Mma->getBlock()))
    return;
  Operation *End = endOfStretch(Previous);
  llvm::SetVector<Operation *> Moved;
  if (!Flow.Dominators.properlyDominates(End, Mma) ||
      llvm::any_of(Mma.getOperands(),
                   [&](Value V) { return !isAvailable(V, End, Flow, Moved); }))
    return;
  if (End->getBlock() != Mma->getBlock())
    Emitter(Mma).create<WholeWarpOp>();
  Moved.insert(Mma);
  for (Operation *Op : Moved)
    Op->moveBefore(End);
  emitRemark(Mma.getLoc(), "an MMA moves up to the one whose sum it continues");
}

/// LLVM keeps the given order where its own would need more registers.
static void sinkToFirstUser(Operation *Load) {
  Operation *Point = endOfStretch(Load);
  for (Operation *User : Load->getUsers())
    if (User->getBlock() == Load->getBlock() && User->isBeforeInBlock(Point))
      Point = User;
  Load->moveBefore(Point);
}

static bool gains(LLVM::LLVMFuncOp Function, const KernelConfig &Config) {
  // Wider loads are no gain for an operand that is loaded across its lines.
  bool LoadsWiden = llvm::none_of(Function.getOps(), [](Operation &Op) {
    return loadsFromLds(&Op) && AccessPattern::of(&Op)->ColumnMajor;
  });
  if (Config.Gpu->Generation == RDNA3 ||
      llvm::any_of(Function.getOps<MmaOp>(), [&](MmaOp Mma) {
        return !runsOnMatrixCores(specOf(Mma), Config) ||
               (Mma.getC().getDefiningOp<MmaOp>() &&
                (LoadsWiden && Mma.isPlain()
                     ? gainsFromWiderK
                     : underfillsInstruction)(specOf(Mma), Config));
      }))
    return true;
  emitRemark(Function.getLoc(), "operands are loaded where the kernel loads "
                                "them: no MMAs could join along K");
  return false;
}

namespace {

struct UnpipelineOperands
    : forge::impl::UnpipelineOperandsBase<UnpipelineOperands> {
  void runOnOperation() override {
    KernelConfig Config = getConfig(getOperation());
    for (LLVM::LLVMFuncOp Function : matrixFunctions(getOperation())) {
      if (!gains(Function, Config))
        continue;
      sinkLoadsThroughEdges(Function);
      ControlFlow Flow(Function);
      for (MmaOp Mma : llvm::to_vector(Function.getOps<MmaOp>()))
        hoist(Mma, Flow);
      for (Operation *Load : llvm::filter_to_vector(
               llvm::make_pointer_range(Function.getOps()), loadsFromLds))
        sinkToFirstUser(Load);
    }
  }
};

} // namespace
