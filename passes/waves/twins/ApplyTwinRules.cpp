// Makes the two lanes that run each thread of a wide kernel act as one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MatrixOps.h"
#include "passes/analysis/lanes/LaneValue.h"
#include "passes/support/Traps.h"
#include "passes/support/WaveBuilder.h"
#include "passes/waves/Passes.h"

namespace forge {
#define GEN_PASS_DEF_APPLYTWINRULES
#include "passes/waves/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

void runInFirstTwin(Operation *Op, Value Address) {
  WaveBuilder B(Op);
  Value Runs = B.create<TwinSelectOp>(B.int1(true), B.int1(false));
  // Each twin has its own copy of private memory.
  if (isGeneric(Address))
    Runs = B.bitOr(
        Runs, B.intrinsic("llvm.amdgcn.is.private", B.getI1Type(), Address));
  auto Run = [&]() -> Value {
    Operation *Copy = B.clone(*Op);
    return Copy->getNumResults() ? Copy->getResult(0) : Value();
  };
  Value Result = Op->use_empty()
                     ? B.ifElse(Runs, [&] { return Run(), Value(); })
                     : B.ifElse(Runs, Run, [&] {
                         return B.poison(Op->getResult(0).getType());
                       });
  // Or LLVM would let the second twin keep what it had read from there before,
  // or give each twin its own copy of the code up to the next such branch.
  B.create<SyncWarpOp>(B.create<ActiveMaskOp>());
  replaceOp(Op, Result ? B.create<TwinValueOp>(Result, 0) : Value());
}

/// An atomic that either twin can do, at any time before the next access.
bool isReduction(Operation &Op) {
  auto Atomic = dyn_cast<AtomicRMWOp>(Op);
  return Atomic && Atomic->use_empty() && !Atomic.getVolatile_() &&
         Atomic.getOrdering() == AtomicOrdering::monotonic &&
         !isGeneric(Atomic.getPtr()) && !isPrivate(Atomic.getPtr());
}

/// Gives each twin one of two reductions, where one would idle through both.
class ReductionPairer {
public:
  explicit ReductionPairer(LLVMFuncOp Function) : Addresses(Function) {}
  void run(Block &B);

  DenseSet<Operation *> Paired;

private:
  std::optional<int64_t> distance(AtomicRMWOp A, AtomicRMWOp B) {
    return Addresses.of(A.getPtr()).distanceTo(Addresses.of(B.getPtr()));
  }
  bool canReorder(ArrayRef<AtomicRMWOp> Group);
  void pair(AtomicRMWOp First, AtomicRMWOp Second);

  LaneValueAnalysis<Value> Addresses;
};

bool ReductionPairer::canReorder(ArrayRef<AtomicRMWOp> Group) {
  for (size_t I : llvm::seq(Group.size()))
    for (AtomicRMWOp A = Group[I]; AtomicRMWOp B : Group.take_front(I)) {
      int64_t Bytes = DataLayout::closest(A).getTypeSize(A.getType());
      if (A->getOperandTypes() != B->getOperandTypes() ||
          A.getBinOp() != B.getBinOp() ||
          A.getSyncscope() != B.getSyncscope() ||
          std::abs(distance(A, B).value_or(0)) < Bytes)
        return false;
    }
  return true;
}

void ReductionPairer::pair(AtomicRMWOp First, AtomicRMWOp Second) {
  WaveBuilder B(Second);
  Value Offset = B.create<TwinSelectOp>(B.integer(64, *distance(Second, First)),
                                        B.integer(64, 0));
  Value Term = B.create<TwinSelectOp>(First.getVal(), Second.getVal());
  Paired.insert(B.create<AtomicRMWOp>(
      Second.getBinOp(), B.addBytes(Second.getPtr(), Offset), Term,
      Second.getOrdering(), Second.getSyncscope().value_or(""),
      Second.getAlignment().value_or(0)));
  // As in runInFirstTwin.
  B.create<SyncWarpOp>(B.create<ActiveMaskOp>());
  emitRemark(Second.getLoc(), "each twin does one of two atomics");
  First.erase();
  Second.erase();
}

void ReductionPairer::run(Block &B) {
  SmallVector<SmallVector<AtomicRMWOp>> Runs(1);
  for (Operation &Op : B)
    if (isReduction(Op))
      Runs.back().push_back(cast<AtomicRMWOp>(Op));
    else if (!Runs.back().empty() && !isLaneLocal(&Op) && !isa<UnpackOp>(Op) &&
             !isMemoryEffectFree(&Op))
      Runs.emplace_back();
  for (ArrayRef<AtomicRMWOp> Left : Runs)
    while (Left.size() > 1) {
      // Twins hold the two rows of an accumulator's four registers.
      size_t Half = Left.size() >= 4 && canReorder(Left.take_front(4)) ? 2
                    : canReorder(Left.take_front(2))                   ? 1
                                                                       : 0;
      for (size_t I : llvm::seq(Half))
        pair(Left[I], Left[I + Half]);
      Left = Left.drop_front(std::max<size_t>(2 * Half, 1));
    }
}

/// Both twins can load, which needs no branch, but only one value may count.
void keepFirstTwinsValue(LoadOp Load) {
  WaveBuilder B(Load->getNextNode());
  auto Shared = B.create<TwinValueOp>(Load.getResult(), 0);
  Load.getResult().replaceAllUsesExcept(Shared, Shared);
}

void zeroFill(AllocaOp Alloca) {
  if (auto Element = dyn_cast<LLVMStructType>(Alloca.getElemType());
      Element && Element.isIdentified() &&
      Element.getName().starts_with(CallStackTypeName))
    return;
  WaveBuilder B(Alloca->getNextNode());
  uint64_t Bytes =
      DataLayout::closest(Alloca).getTypeSize(Alloca.getElemType());
  Value Size = B.mul(B.resize(Alloca.getArraySize(), 64), Bytes);
  B.create<MemsetOp>(Alloca, B.integer(8, 0), Size, /*isVolatile=*/false);
}

void applyRules(Operation *Op) {
  if (isa<PoisonOp, UndefOp>(Op))
    return replaceOp(
        Op, WaveBuilder(Op).create<ZeroOp>(Op->getResult(0).getType()));
  if (auto Alloca = dyn_cast<AllocaOp>(Op))
    return zeroFill(Alloca);
  // These would make the memory undefined again.
  if (isa<LifetimeStartOp, LifetimeEndOp>(Op))
    return Op->erase();
  Value Address = orderedAddress(Op);
  if (!Address || isPrivate(Address))
    return;
  if (auto Load = dyn_cast<LoadOp>(Op))
    return keepFirstTwinsValue(Load);
  runInFirstTwin(Op, Address);
}

/// A partial warp still launches as a whole wave.
void exitPaddingLanes(ModuleOp M, const KernelConfig &Config) {
  if (Config.Block && Config.threads() % WarpSize == 0)
    return;
  Block &Entry = getKernel(M).front();
  Operation *First = &Entry.front();
  WaveBuilder B(First);
  // Allocas of constant size must stay in the entry block.
  for (AllocaOp Alloca : llvm::to_vector(Entry.getOps<AllocaOp>()))
    if (std::optional<uint64_t> Count = constantOf(Alloca.getArraySize())) {
      Alloca.getArraySizeMutable().assign(B.int32(*Count));
      Alloca->moveBefore(First);
    }
  Value Thread = B.threadId();
  Value IsThread =
      B.compare(ICmpPredicate::ult, Thread, B.blockThreads(Config));
  Block *Body = B.splitHere();
  Block *Exit = B.startBlock(Body);
  B.create<ReturnOp>(ValueRange());
  B.setInsertionPointToEnd(&Entry);
  B.create<CondBrOp>(IsThread, Body, Exit);
}

struct ApplyTwinRules : forge::impl::ApplyTwinRulesBase<ApplyTwinRules> {
  void runOnOperation() override {
    ModuleOp M = getOperation();
    KernelConfig Config = getConfig(M);
    if (Config.Mapping != WaveMapping::Wide)
      return;
    for (auto Function : M.getOps<LLVMFuncOp>()) {
      ReductionPairer Reductions(Function);
      for (Block &B : Function)
        Reductions.run(B);
      for (Operation *Op :
           llvm::to_vector(llvm::make_pointer_range(Function.getOps())))
        if (!Reductions.Paired.contains(Op))
          applyRules(Op);
    }
    exitPaddingLanes(M, Config);
  }
};

} // namespace
