// Builds PTX's named and counting barriers from shared memory. AMD's GPUs have
// one barrier for each block, which always waits for all its waves.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/KernelConfig.h"
#include "passes/shared-memory/SharedArrays.h"
#include "passes/warp/BarrierBuilder.h"
#include "passes/warp/Passes.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

namespace {

constexpr unsigned BarrierCount = 16;

/// A named barrier's state: the threads that have arrived and their votes, and
/// the votes of the last round and the number of rounds.
constexpr BitField Arrived{0, 16}, Votes{16, 16}, LastVotes{32, 16},
    Round{48, 16};

enum class Reduction { None, Count, And, Or };

/// The operands are tracked, since one can be another barrier's result.
struct BarrierCall {
  CallInst *Call;
  WeakTrackingVH Id;
  /// Null for all the block's threads.
  WeakTrackingVH Threads = nullptr;
  bool Waits = true;
  Reduction Reduces = Reduction::None;
  WeakTrackingVH Predicate = nullptr;
};

Reduction reductionOf(CallInst *Call) {
  return StringSwitch<Reduction>(Call->getCalledFunction()->getName())
      .EndsWith(".and", Reduction::And)
      .EndsWith(".or", Reduction::Or)
      .Default(Reduction::Count);
}

SmallVector<BarrierCall> collectBarriers(Module &M) {
  SmallVector<BarrierCall> All;
  for (CallInst *Call : callsWithPrefix(M, "llvm.nvvm.barrier.cta."))
    All.push_back({Call, Call->getArgOperand(0),
                   Call->arg_size() > 1 ? Call->getArgOperand(1) : nullptr,
                   !Call->getCalledFunction()->getName().contains("arrive")});
  for (CallInst *Call : callsWithPrefix(M, "llvm.nvvm.barrier0."))
    All.push_back({Call, ConstantInt::get(Call->getType(), 0), nullptr, true,
                   reductionOf(Call), Call->getArgOperand(0)});
  for (CallInst *Call : callsWithPrefix(M, "forge.barrier.red.")) {
    auto *Threads = dyn_cast<ConstantInt>(Call->getArgOperand(1));
    All.push_back(
        {Call, Call->getArgOperand(0),
         Threads && Threads->isZero() ? nullptr : Call->getArgOperand(1), true,
         reductionOf(Call), Call->getArgOperand(2)});
  }
  return All;
}

class BarrierExpander {
public:
  explicit BarrierExpander(Module &M) : M(M), Config(getConfig(M)) {}

  void run();

private:
  bool mayCountAll(const BarrierCall &Barrier) const;
  Value *allThreads(BarrierBuilder &B);
  GlobalVariable *sharedVariable(Type *T, StringRef Name);
  Value *namedState(BarrierBuilder &B, Value *Id);
  GlobalVariable *findArrayToBorrow() const;
  Value *useHardware(BarrierBuilder &B, Value *Vote);
  Value *useSoftware(BarrierBuilder &B, const BarrierCall &Barrier,
                     Value *Vote);
  void expand(const BarrierCall &Barrier, bool MayMeetArrive);

  Module &M;
  KernelConfig Config;
  GlobalVariable *States = nullptr, *VoteCount = nullptr;
  /// Chosen once, since threads can meet from different calls.
  GlobalVariable *Borrowed = findArrayToBorrow();
};

void syncThreads(BarrierBuilder &B) {
  B.CreateIntrinsic(Intrinsic::nvvm_barrier_cta_sync_aligned_all,
                    B.getInt32(0));
}

Value *callQuery(BarrierBuilder &B, StringRef Name) {
  Module *M = B.GetInsertBlock()->getModule();
  return B.CreateCall(M->getOrInsertFunction(Name, B.getInt32Ty()));
}

Value *ballot(BarrierBuilder &B, Value *Condition) {
  return B.CreateIntrinsic(Intrinsic::nvvm_vote_ballot_sync,
                           {B.getInt32(~0U), Condition});
}

Value *countVotes(BarrierBuilder &B, Value *Vote) {
  return B.CreateUnaryIntrinsic(Intrinsic::ctpop, ballot(B, Vote));
}

/// Barriers count whole warps.
Value *BarrierExpander::allThreads(BarrierBuilder &B) {
  Value *Threads = Config.Block ? B.getInt32(Config.threads())
                                : callQuery(B, "forge.block.threads");
  return B.CreateAnd(B.CreateAdd(Threads, B.getInt32(WarpSize - 1)),
                     ~(WarpSize - 1));
}

bool BarrierExpander::mayCountAll(const BarrierCall &Barrier) const {
  auto *Threads = dyn_cast_if_present<ConstantInt>(Barrier.Threads);
  return !Threads || !Config.Block ||
         Threads->getZExtValue() >= Config.threads();
}

GlobalVariable *BarrierExpander::sharedVariable(Type *T, StringRef Name) {
  auto *Variable = new GlobalVariable(
      M, T, /*isConstant=*/false, GlobalValue::InternalLinkage,
      PoisonValue::get(T), Name, nullptr, GlobalValue::NotThreadLocal,
      AMDGPUAS::LOCAL_ADDRESS);
  Variable->setAlignment(Align(T->isArrayTy() ? 8 : 4));
  return Variable;
}

Value *BarrierExpander::namedState(BarrierBuilder &B, Value *Id) {
  if (!States) {
    States = sharedVariable(ArrayType::get(B.getInt64Ty(), BarrierCount),
                            "forge.named.barriers");
    BarrierBuilder Start(
        &*getKernel(M).getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Start.CreateMemSet(States, Start.getInt8(0), BarrierCount * 8, Align(8));
    syncThreads(Start);
  }
  return B.CreateGEP(B.getInt64Ty(), States, B.CreateAnd(Id, BarrierCount - 1));
}

/// The dynamic array, if a word more would mean fewer blocks on a compute unit.
/// Tuned kernels fill the LDS exactly.
GlobalVariable *BarrierExpander::findArrayToBorrow() const {
  uint64_t Dynamic = Config.DynamicSharedBytes.value_or(0);
  uint64_t Total = staticSharedBytes(M) + Dynamic, Room = Config.Gpu->LdsBytes;
  for (GlobalVariable &G : M.globals())
    if (isSharedPointer(&G) && G.isDeclaration() && Dynamic >= sizeof(int) &&
        Room / (Total + G.getAlign().valueOrOne().value()) < Room / Total)
      return &G;
  return nullptr;
}

/// Counts in a word of the kernel's own, and then restores it. No thread can
/// look at it meanwhile, and no copy may land in it.
Value *countInBorrowedWord(BarrierBuilder &B, Value *Word, Value *Vote) {
  B.CreateIntrinsic(Intrinsic::nvvm_cp_async_wait_all, {});
  syncThreads(B);
  Value *Before = B.CreateLoad(B.getInt32Ty(), Word);
  syncThreads(B);
  B.add(Word, B.CreateZExt(Vote, B.getInt32Ty()));
  syncThreads(B);
  Value *Count = B.CreateSub(B.CreateLoad(B.getInt32Ty(), Word), Before);
  syncThreads(B);
  B.CreateStore(Before, Word);
  syncThreads(B);
  return Count;
}

/// Threads that have exited can have left nothing behind, since those that are
/// there clear the count each time.
Value *BarrierExpander::useHardware(BarrierBuilder &B, Value *Vote) {
  if (!Vote) {
    syncThreads(B);
    return nullptr;
  }
  if (Borrowed)
    return countInBorrowedWord(B, Borrowed, Vote);
  if (!VoteCount)
    VoteCount = sharedVariable(B.getInt32Ty(), "forge.barrier.votes");
  B.CreateStore(B.getInt32(0), VoteCount);
  syncThreads(B);
  B.add(VoteCount, B.CreateZExt(Vote, B.getInt32Ty()));
  syncThreads(B);
  Value *Count = B.CreateLoad(B.getInt32Ty(), VoteCount);
  syncThreads(B);
  return Count;
}

/// One lane arrives for its warp, and then they all watch the round's number.
Value *BarrierExpander::useSoftware(BarrierBuilder &B,
                                    const BarrierCall &Barrier, Value *Vote) {
  Value *Everyone = B.getInt32(~0U), *Zero = B.getInt32(0);
  B.fence(AtomicOrdering::Release);
  Value *Leader = B.CreateBinaryIntrinsic(Intrinsic::cttz,
                                          ballot(B, B.getTrue()), B.getFalse());
  auto FromLeader = [&](Value *V) -> Value * {
    return isa<Constant>(V)
               ? V
               : B.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                                   {Everyone, V, Leader, B.getInt32(31)});
  };
  // The shuffle shows the analyses that the warp agrees on the barrier.
  Value *State = namedState(B, FromLeader(Barrier.Id));
  Value *Expected = Barrier.Threads ? &*Barrier.Threads : allThreads(B);
  Value *WarpVotes = Vote ? countVotes(B, Vote) : Zero;
  auto Arrive = [&](Value *Old) {
    Value *Count = B.CreateAdd(B.field(Old, Arrived), B.getInt32(WarpSize));
    Value *Sum = B.CreateAdd(B.field(Old, Votes), WarpVotes);
    Value *NextRound = B.withField(
        B.getInt64(0), Round, B.CreateAdd(B.field(Old, Round), B.getInt32(1)));
    return B.CreateSelect(
        B.CreateICmpUGE(Count, Expected),
        B.withField(NextRound, LastVotes, Sum),
        B.withField(B.withField(Old, Arrived, Count), Votes, Sum));
  };
  Value *Lane = B.CreateAnd(callQuery(B, "forge.thread.id"), WarpSize - 1);
  Value *OwnRound = FromLeader(B.onlyIf(B.CreateICmpEQ(Lane, Leader), [&] {
    return B.field(B.update(State, Arrive), Round);
  }));
  if (!Barrier.Waits)
    return nullptr;
  Value *Now = nullptr;
  B.repeatUntil([&] {
    Now = B.load(B.getInt64Ty(), State);
    return B.CreateICmpNE(B.field(Now, Round), OwnRound);
  });
  B.fence(AtomicOrdering::Acquire);
  return Vote ? B.field(Now, LastVotes) : nullptr;
}

void BarrierExpander::expand(const BarrierCall &Barrier, bool MayMeetArrive) {
  if (!MayMeetArrive && !Barrier.Threads && !Barrier.Predicate)
    return;
  BarrierBuilder B(Barrier.Call);
  // "And" counts the threads that disagree.
  Value *Vote = nullptr;
  if (Barrier.Predicate)
    Vote = Barrier.Reduces == Reduction::And
               ? B.CreateIsNull(Barrier.Predicate)
               : B.CreateIsNotNull(Barrier.Predicate);
  auto Hardware = [&] { return useHardware(B, Vote); };
  auto Software = [&] { return useSoftware(B, Barrier, Vote); };

  Value *CountsAll = B.getInt1(!MayMeetArrive);
  if (!MayMeetArrive && Barrier.Threads)
    CountsAll = B.CreateICmpUGE(Barrier.Threads, allThreads(B));
  Value *Count = nullptr;
  if (auto *Known = dyn_cast<ConstantInt>(CountsAll)) {
    Count = Known->isOne() ? Hardware() : Software();
  } else {
    Value *OfAll = B.onlyIf(CountsAll, Hardware);
    Value *OfSome = B.onlyIf(B.CreateNot(CountsAll), Software);
    Count = Vote ? B.CreateOr(OfAll, OfSome) : nullptr;
  }
  if (Barrier.Reduces == Reduction::And || Barrier.Reduces == Reduction::Or)
    Count = B.CreateZExt(Barrier.Reduces == Reduction::And
                             ? B.CreateIsNull(Count)
                             : B.CreateIsNotNull(Count),
                         B.getInt32Ty());
  replaceCall(Barrier.Call, Count);
}

/// One bit for each barrier that the call can name.
unsigned possibleIds(const BarrierCall &Barrier) {
  KnownBits Known = computeKnownBits(Barrier.Id, Barrier.Call->getDataLayout());
  ConstantRange Range = computeConstantRange(Barrier.Id, /*ForSigned=*/false);
  unsigned Ids = 0;
  for (unsigned Id : seq(BarrierCount))
    if (APInt Number(32, Id); Range.contains(Number) &&
                              !Known.Zero.intersects(Number) &&
                              Known.One.isSubsetOf(Number))
      Ids |= 1U << Id;
  return Ids;
}

/// The hardware's barrier serves where all the block's threads wait.
void BarrierExpander::run() {
  SmallVector<BarrierCall> Barriers = collectBarriers(M);
  unsigned ArrivedAt = 0;
  for (const BarrierCall &Barrier : Barriers)
    if (!Barrier.Waits && mayCountAll(Barrier))
      ArrivedAt |= possibleIds(Barrier);
  for (const BarrierCall &Barrier : Barriers)
    expand(Barrier, !Barrier.Waits || ArrivedAt & possibleIds(Barrier));
}

} // namespace

void forge::expandBarriers(Module &M) { BarrierExpander(M).run(); }
