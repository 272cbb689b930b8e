// Where an atomic sum of floats is a compare-and-swap loop, it takes two trips
// to memory. Sums that follow each other, as those of a tile do, share theirs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/AtomicSums.h"
#include "passes/abi/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace forge;

using Batch = SmallVector<AtomicRMWInst *>;

static AtomicRMWInst *asBatchable(Instruction &I) {
  auto *Sum = dyn_cast<AtomicRMWInst>(&I);
  return Sum && isFloatSum(*Sum) && Sum->use_empty() && !Sum->isVolatile() &&
                 Sum->getOrdering() == AtomicOrdering::Monotonic &&
                 Sum->getPointerAddressSpace() == AMDGPUAS::GLOBAL_ADDRESS
             ? Sum
             : nullptr;
}

static bool ordersOnlyLanes(const Instruction &I) {
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->getIntrinsicID() == Intrinsic::amdgcn_wave_barrier;
  const auto *Fence = dyn_cast<FenceInst>(&I);
  return Fence && I.getContext().getSyncScopeName(Fence->getSyncScopeID()) ==
                      "wavefront";
}

static bool canBeDelayedPast(const Instruction &I) {
  if (const auto *Load = dyn_cast<LoadInst>(&I))
    return Load->isSimple() &&
           Load->getPointerAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
  return ordersOnlyLanes(I) || (!I.mayReadOrWriteMemory() && I.willReturn());
}

/// No two of a batch have one address, so their order does not matter.
static SmallVector<Batch> findBatches(Function &F, ScalarEvolution &Evolution) {
  constexpr size_t MostSums = 16;
  SmallVector<Batch> Batches(1);
  auto MayAlias = [&](AtomicRMWInst *A, AtomicRMWInst *B) {
    return Evolution
        .computeConstantDifference(Evolution.getSCEV(A->getPointerOperand()),
                                   Evolution.getSCEV(B->getPointerOperand()))
        .value_or(APInt())
        .isZero();
  };
  for (BasicBlock &Block : F)
    for (Instruction &I : Block) {
      AtomicRMWInst *Sum = asBatchable(I);
      Batch &Open = Batches.back();
      bool Ends =
          Sum ? Open.size() == MostSums ||
                    any_of(Open,
                           [&](auto *Other) { return MayAlias(Sum, Other); })
              : I.isTerminator() || !canBeDelayedPast(I);
      if (Ends && !Open.empty())
        Batches.emplace_back();
      if (Sum)
        Batches.back().push_back(Sum);
    }
  erase_if(Batches, [](const Batch &Sums) { return Sums.size() < 2; });
  return Batches;
}

/// All loads are in flight together, and then all swaps. A sum whose swap fails
/// takes the usual loop.
static void addBySwaps(IRBuilderBase &B, const Batch &Sums) {
  SmallVector<Value *> Old, Failed;
  for (AtomicRMWInst *Sum : Sums) {
    LoadInst *Load = B.CreateAlignedLoad(
        B.getInt32Ty(), Sum->getPointerOperand(), Sum->getAlign());
    Load->setAtomic(AtomicOrdering::Monotonic, Sum->getSyncScopeID());
    Old.push_back(Load);
  }
  for (auto [Sum, Seen] : zip_equal(Sums, Old)) {
    Value *Total = B.CreateFAdd(B.CreateBitCast(Seen, B.getFloatTy()),
                                Sum->getValOperand());
    Failed.push_back(B.CreateAtomicCmpXchg(
        Sum->getPointerOperand(), Seen, B.CreateBitCast(Total, B.getInt32Ty()),
        Sum->getAlign(), AtomicOrdering::Monotonic, AtomicOrdering::Monotonic,
        Sum->getSyncScopeID()));
  }
  for (Value *&Outcome : Failed)
    Outcome = B.CreateNot(B.CreateExtractValue(Outcome, 1));
  auto EndOfIf = [](Value *Condition, BasicBlock::iterator Before) {
    return SplitBlockAndInsertIfThen(Condition, Before, /*Unreachable=*/false)
        ->getIterator();
  };
  BasicBlock::iterator Retries =
      EndOfIf(B.CreateOr(Failed), B.GetInsertPoint());
  for (auto [Sum, Retry] : zip_equal(Sums, Failed)) {
    B.SetInsertPoint(EndOfIf(Retry, Retries));
    B.Insert(Sum->clone())
        ->setMetadata(NeedsNoFlush, MDNode::get(B.getContext(), {}));
  }
}

static void emitTogether(const Batch &Sums, const forge::Target &Gpu) {
  report(Severity::Remark, *Sums.front(),
         Twine(Sums.size()) + " atomic sums are done together");
  IRBuilder<> B(Sums.back());
  SmallVector<Value *> Tiny;
  for (AtomicRMWInst *Sum : Sums)
    Tiny.push_back(isTinyTerm(B, Sum->getValOperand()));
  // The lanes stay together, and so keep the order of each other's sums.
  Value *AnyTiny = B.CreateIsNotNull(B.CreateIntrinsic(
      B.getIntNTy(Gpu.WaveSize), Intrinsic::amdgcn_ballot, B.CreateOr(Tiny)));
  Instruction *Rare = nullptr, *Usual = nullptr;
  SplitBlockAndInsertIfThenElse(AnyTiny, B.GetInsertPoint(), &Rare, &Usual);
  // In place of those that the sums have passed.
  B.SetInsertPoint(Sums.back());
  B.CreateFence(AtomicOrdering::AcquireRelease,
                B.getContext().getOrInsertSyncScopeID("wavefront"));
  B.CreateIntrinsic(Intrinsic::amdgcn_wave_barrier, {});
  B.SetInsertPoint(Usual);
  addBySwaps(B, Sums);
  for (AtomicRMWInst *Sum : Sums)
    Sum->moveBefore(Rare->getIterator());
}

void forge::batchAtomicSums(Module &M) {
  const forge::Target &Gpu = *getConfig(M).Gpu;
  if (Gpu.has(EmulatedBusAtomics))
    return;
  LLVMPasses Passes(M);
  for (Function &F : M) {
    if (count_if(instructions(F), asBatchable) < 2)
      continue;
    Passes.run(F, "early-cse");
    for (const Batch &Sums :
         findBatches(F, Passes.get<ScalarEvolutionAnalysis>(F)))
      emitTogether(Sums, Gpu);
  }
}
