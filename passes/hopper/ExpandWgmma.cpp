// What the import leaves of wgmma: the checks of its descriptors, and its
// waits. A warp's own MMAs are done by then, but programs let one thread
// announce that all four warps have read the operands.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MemoryOps.h"
#include "mlir/Transforms/Mem2Reg.h"
#include "passes/analysis/GroupUniformity.h"
#include "passes/hopper/Passes.h"
#include "passes/kernel/DeviceLibrary.h"
#include "passes/support/WaveBuilder.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace forge {
#define GEN_PASS_DEF_DROPWGMMAWAITS
#define GEN_PASS_DEF_EXPANDWGMMA
#include "passes/hopper/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

constexpr unsigned WarpsInGroup = 4, GroupThreads = WarpsInGroup * WarpSize,
                   MostWarps = MaxBlockThreads / WarpSize;

bool isCallOf(Operation *Op, StringRef Suffix) {
  BuiltinCall Callee = builtinOf(calleeName(Op));
  return Callee == Builtin::SyncWarpgroup && Callee.Suffix == Suffix;
}

/// The last comes first.
SmallVector<CallOp> findCalls(Operation *Root, StringRef Suffix) {
  return llvm::filter_to_vector(collectOps<CallOp>(Root), [&](CallOp Call) {
    return isCallOf(Call, Suffix);
  });
}

enum class Effect { Harmless, Gathers, Announces };

/// What \p Op means for the earlier \p Wait.
Effect effectOf(Operation *Op, Operation *Wait, const GroupUniformity &Group) {
  using enum Effect;
  auto IsOfAllWarps = [&](Value Which) {
    return Group.haveSameLanes(Wait->getBlock(), Op->getBlock()) &&
           Group.facts(Which).isUniform();
  };
  if (auto Arrival = dyn_cast<MBarrierArriveOp>(Op))
    return IsOfAllWarps(Arrival.getObject()) ? Harmless : Announces;
  if (auto Named = dyn_cast<NamedBarrierOp>(Op))
    return !IsOfAllWarps(Named.getId()) || !Named.getThreads() ||
                   constantOf(Named.getThreads()) < GroupThreads
               ? Announces
           : Named.getArriveOnly() ? Harmless
                                   : Gathers;
  Builtin Callee = builtinOf(calleeName(Op)).Kind;
  if (isa<BarrierOp>(Op) || isCallOf(Op, ".meet") ||
      (isCallOf(Op, ".wait") && constantOf(Op->getOperand(0)) == 0))
    return Gathers;
  // What retile-wgmma stores before its meeting is read only after it.
  if (Callee == Builtin::Wmma && isCallOf(Op->getNextNode(), ".meet"))
    return Harmless;
  return isa<LoadOp, FenceOp, Annotation, MBarrierTestOp, ShuffleOp, BallotOp,
             SyncWarpOp>(Op) ||
                 llvm::is_contained(
                     {Builtin::SyncWarpgroup, Builtin::Mma, Builtin::Ldmatrix,
                      Builtin::SpecialRegister, Builtin::OwnRegister},
                     Callee) ||
                 Op->hasTrait<OpTrait::IsTerminator>() || isMemoryEffectFree(Op)
             ? Harmless
             : Announces;
}

bool isNeeded(Operation *Wait, const GroupUniformity &Group) {
  SetVector<Operation *> Starts;
  Starts.insert(Wait->getNextNode());
  for (size_t Index = 0; Index < Starts.size(); ++Index)
    for (Operation *Op = Starts[Index]; Op; Op = Op->getNextNode()) {
      Effect Next = effectOf(Op, Wait, Group);
      if (Next == Effect::Announces)
        return true;
      if (Next == Effect::Gathers)
        break;
      for (Block *Successor : Op->getSuccessors())
        Starts.insert(&Successor->front());
    }
  return false;
}

struct DropWgmmaWaits : forge::impl::DropWgmmaWaitsBase<DropWgmmaWaits> {
  void runOnOperation() override {
    LLVMFuncOp Kernel = getKernel(getOperation());
    SmallVector<CallOp> Waits = findCalls(Kernel, ".wait");
    if (Waits.empty())
      return markAllAnalysesPreserved();
    GroupUniformity Group(std::make_shared<const FlowGraph>(Kernel),
                          GroupThreads, getConfig(getOperation()).threads());
    llvm::erase_if(Waits, [&](CallOp Wait) {
      bool Stays = isNeeded(Wait, Group);
      emitRemark(Wait.getLoc())
          << (Stays ? "this wgmma.wait_group waits for the other warps: a "
                      "store or a signal of only some threads follows it"
                    : "this wgmma.wait_group is free: each warp signals for "
                      "itself");
      return Stays;
    });
    for (CallOp Wait : Waits)
      Wait.erase();
  }
};

void expandWait(WaveBuilder &B, Value Committed, Value Pending) {
  Value Posts = B.create<SharedAllocOp>("wgmma.groups", 4 * MostWarps, 4,
                                        /*zeroed=*/true);
  auto PostOf = [&](Value Warp) { return B.addBytes(Posts, B.mul(Warp, 4)); };
  Value Warp = B.shiftRight(B.threadId(), llvm::Log2_32(WarpSize));
  B.create<FenceOp>(AtomicOrdering::release, BlockScope);
  auto Post = B.create<StoreOp>(Committed, PostOf(Warp), /*alignment=*/4);
  Post.setOrdering(AtomicOrdering::monotonic);
  Post.setSyncscope(BlockScope);

  Value Watched = PostOf(B.bitOr(B.bitAnd(Warp, ~(WarpsInGroup - 1)),
                                 B.bitAnd(B.threadId(), WarpsInGroup - 1))),
        Needed = B.sub(Committed, Pending);
  auto AnyIsBehind = [&] {
    Value Ahead = B.sub(B.atomicLoad(B.getI32Type(), Watched), Needed);
    return B.notEqual(
        B.ballot(B.int32(FullMask), B.compare(ICmpPredicate::slt, Ahead, 0)),
        0);
  };
  B.ifThen(AnyIsBehind(), [&] { B.doWhile({}, AnyIsBehind); });
  B.create<FenceOp>(AtomicOrdering::acquire, BlockScope);
}

/// Moves what computes \p V before \p Place, if it can run there.
bool makeAvailable(Value V, Operation *Place) {
  Operation *Op = V.getDefiningOp();
  if (!Op || Op->getBlock() != Place->getBlock() || Op->isBeforeInBlock(Place))
    return true;
  if (!(isLaneLocal(Op) || builtinOf(calleeName(Op)) == Builtin::OwnRegister) ||
      !llvm::all_of(Op->getOperands(), [&](Value Operand) {
        return makeAvailable(Operand, Place);
      }))
    return false;
  Op->moveBefore(Place);
  return true;
}

/// A branch between two MMAs would keep them from joining, so one serves for
/// the checks of a whole block, if their descriptors are known by then.
void expandChecks(ModuleOp M) {
  SmallVector<CallOp> Checks = findCalls(M, ".check"), Kept;
  for (CallOp Check : llvm::reverse(Checks)) {
    Value Fails = Check->getOperand(0);
    if (Kept.empty() || Kept.back()->getBlock() != Check->getBlock() ||
        !makeAvailable(Fails, Kept.back())) {
      Kept.push_back(Check);
      continue;
    }
    IntBuilder B(Kept.back());
    Kept.back()->setOperand(0, B.bitOr(Kept.back()->getOperand(0), Fails));
    Check.erase();
  }
  for (CallOp Check : llvm::reverse(Kept)) {
    WaveBuilder B(Check);
    Value Fails = Check->getOperand(0);
    Block *Before = Check->getBlock(), *Rest = B.splitHere(),
          *Trap = B.startBlock(Rest);
    B.create<UBSanTrap>(static_cast<uint8_t>(TrapCause::MatrixDescriptor));
    B.create<UnreachableOp>();
    B.setInsertionPointToEnd(Before);
    B.create<CondBrOp>(Fails, Trap, Rest);
    Check.erase();
  }
}

struct ExpandWgmma : forge::impl::ExpandWgmmaBase<ExpandWgmma> {
  void runOnOperation() override {
    ModuleOp M = getOperation();
    expandChecks(M);
    SmallVector<CallOp> Commits = findCalls(M, ".commit"),
                        Waits = findCalls(M, ".wait"),
                        Meetings = findCalls(M, ".meet");
    if (Commits.empty() && Waits.empty() && Meetings.empty())
      return;
    LLVMFuncOp Kernel = getKernel(M);
    WaveBuilder B(&Kernel.front().front());
    auto Groups = B.create<AllocaOp>(
        B.getType<LLVMPointerType>(llvm::AMDGPUAS::PRIVATE_ADDRESS),
        B.getI32Type(), B.int32(1));
    B.create<StoreOp>(B.int32(0), Groups);
    for (CallOp Call : llvm::concat<CallOp>(Commits, Waits, Meetings)) {
      if (Call->getParentOp() != Kernel) {
        emitError(Call.getLoc(),
                  "wgmma is not supported in a recursive function");
        return signalPassFailure();
      }
      WaveBuilder At(Call);
      Value Committed = At.create<LoadOp>(At.getI32Type(), Groups);
      // A meeting is a commit, and a wait for it.
      bool IsWait = isCallOf(Call, ".wait");
      if (!IsWait)
        At.create<StoreOp>(Committed = At.add(Committed, 1), Groups);
      if (!isCallOf(Call, ".commit"))
        expandWait(At, Committed, IsWait ? Call->getOperand(0) : At.int32(0));
      Call.erase();
    }
    DominanceInfo Dominators(Kernel);
    (void)tryToPromoteMemorySlots({Groups}, B, DataLayout::closest(Kernel),
                                  Dominators);
  }
};

} // namespace
