// Turns the calls for barriers, mbarrier and cp.async into forge ops.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/GroupUniformity.h"
#include "passes/analysis/Uniformity.h"
#include "passes/memory/Passes.h"
#include "passes/memory/barriers/BarrierBuilder.h"

namespace forge {
#define GEN_PASS_DEF_RAISEMEMORY
#include "passes/memory/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

/// \p Operator is "popc", "and" or "or". "And" counts the threads that
/// disagree.
Value raiseVote(WaveBuilder &B, StringRef Operator, Value Id, Value Threads,
                Value Predicate) {
  Value Vote =
      Operator == "and" ? B.equal(Predicate, 0) : B.notEqual(Predicate, 0);
  Value Count =
      B.create<NamedBarrierOp>(B.getI32Type(), Id, Threads, Vote).getCount();
  if (Operator == "popc")
    return Count;
  return B.resize(Operator == "and" ? B.equal(Count, 0) : B.notEqual(Count, 0),
                  32);
}

/// \p Suffix is the size, with ".s" if an argument gives the bytes to read.
void raiseCopy(WaveBuilder &B, StringRef Suffix, ValueRange Arguments) {
  unsigned Bytes = 0;
  Suffix.consumeInteger(10, Bytes);
  Value Read = Suffix.empty() ? B.int32(Bytes) : Arguments[2];
  std::optional<uint64_t> Known = constantOf(Read);
  Value Reads = Known ? B.int1(*Known >= Bytes)
                      : B.compare(LLVM::ICmpPredicate::uge, Read, Bytes);
  B.create<AsyncCopyOp>(Arguments[0], Arguments[1], Reads,
                        B.bitAnd(Read, Bytes - 1), /*guard=*/Value(), Bytes);
}

/// Returns the call's result, which may be null, or nothing if the call stays.
std::optional<Value> raise(Operation *Call) {
  BarrierBuilder B(Call);
  BuiltinCall Callee = builtinOf(calleeName(Call));
  StringRef Suffix = Callee.Suffix;
  auto Argument = [&](unsigned I, Value Default = {}) {
    return I < Call->getNumOperands() ? Call->getOperand(I) : Default;
  };
  // An mbarrier is in shared memory even if its address is generic.
  auto Object = [&] {
    return B.createOrFold<LLVM::AddrSpaceCastOp>(B.sharedPointer(),
                                                 Argument(0));
  };
  switch (Callee.Kind) {
  case Builtin::SharedAlloc:
    return B.create<SharedAllocOp>(Suffix, *constantOf(Argument(0)),
                                   *constantOf(Argument(1)),
                                   Suffix.starts_with("zeroed."));
  case Builtin::CpAsync:
    raiseCopy(B, Suffix, Call->getOperands());
    break;
  case Builtin::CpAsyncCommit:
    B.create<AsyncCommitOp>();
    break;
  case Builtin::CpAsyncWait:
    if (Suffix == "all")
      B.completeCopies();
    else
      B.create<AsyncWaitOp>(*constantOf(Argument(0)));
    break;
  case Builtin::SyncThreads:
  case Builtin::NamedBarrier:
    B.create<NamedBarrierOp>(Type(), Argument(0), Argument(1), Value(),
                             Suffix.starts_with("arrive"));
    break;
  case Builtin::SyncThreadsVote:
    return raiseVote(B, Suffix, B.int32(0), {}, Argument(0));
  case Builtin::NamedVote:
    return raiseVote(B, Suffix, Argument(0),
                     constantOf(Argument(1)) == 0 ? Value() : Argument(1),
                     Argument(2));
  case Builtin::MBarrierInit:
    B.create<MBarrierInitOp>(Object(), Argument(1));
    break;
  case Builtin::MBarrierInval:
    break;
  case Builtin::MBarrierArrive: {
    Value Count = Argument(1, B.int32(1));
    return B.create<MBarrierArriveOp>(Object(), Count, Argument(2),
                                      Suffix.contains("drop"));
  }
  case Builtin::MBarrierTest:
    return B.create<MBarrierTestOp>(Object(), Argument(1));
  case Builtin::MBarrierPending:
    return B.create<MBarrierPendingOp>(Argument(0));
  case Builtin::CopyArrive:
    // Without .noinc, it adds the arrival that it then makes.
    B.completeCopies();
    if (Value One = B.int32(1); Suffix.contains("noinc"))
      B.create<MBarrierArriveOp>(Object(), One, Value());
    else
      B.fence(LLVM::AtomicOrdering::release);
    break;
  default:
    return std::nullopt;
  }
  return Value();
}

/// Analyses a function only when it is asked about more than a constant.
class KnownValues {
public:
  llvm::KnownBits bitsOf(Value V) {
    if (std::optional<uint64_t> Constant = constantOf(V))
      return llvm::KnownBits::makeConstant(APInt(32, *Constant));
    auto Function = V.getParentRegion()->getParentOfType<LLVM::LLVMFuncOp>();
    auto Entry = Analyses.try_emplace(Function, Function).first;
    return Entry->second.warp().facts(V).Known;
  }

  /// One bit for each barrier that the op can name.
  unsigned possibleIds(NamedBarrierOp Barrier) {
    llvm::KnownBits Known = bitsOf(Barrier.getId());
    // Bits cannot tell that `1 + team` is not __syncthreads' barrier, 0.
    uint64_t Least = 0;
    if (auto Sum = Barrier.getId().getDefiningOp<LLVM::AddOp>();
        Sum &&
        (Sum.hasNoUnsignedWrap() || bitsOf(Sum.getLhs()).isNonNegative()))
      Least = std::max<int64_t>(signedConstantOf(Sum.getRhs()).value_or(0), 0);
    unsigned Ids = 0;
    for (unsigned Id : llvm::seq(NamedBarrierOp::Ids))
      if (APInt Number(32, Id); Id >= Least && !Known.Zero.intersects(Number) &&
                                Known.One.isSubsetOf(Number))
        Ids |= 1U << Id;
    return Ids;
  }

private:
  std::map<Operation *, Uniformity> Analyses;
};

bool mayCountAll(NamedBarrierOp Barrier, const KernelConfig &Config) {
  return !Barrier.getThreads() || !Config.Block ||
         constantOf(Barrier.getThreads()).value_or(-1) >= Config.threads();
}

/// For a barrier that may count all threads, and that no arrival can meet.
void useBlockBarrier(NamedBarrierOp Barrier, const KernelConfig &Config) {
  BarrierBuilder B(Barrier);
  auto OfAll = [&]() -> Value {
    return B.create<BarrierOp>(Barrier->getResultTypes(), Barrier.getVote())
        .getCount();
  };
  auto OfSome = [&]() -> Value {
    return cast<NamedBarrierOp>(B.clone(*Barrier)).getCount();
  };
  Value Threads = Barrier.getThreads();
  replaceOp(Barrier, !Threads || (Config.Block && constantOf(Threads))
                         ? OfAll()
                         : B.ifElse(B.compare(LLVM::ICmpPredicate::uge, Threads,
                                              B.allThreads(Config)),
                                    OfAll, OfSome));
}

struct RaiseMemory : forge::impl::RaiseMemoryBase<RaiseMemory> {
  void runOnOperation() override {
    ModuleOp M = getOperation();
    for (Operation *Call : collectOps<LLVM::CallOp, LLVM::CallIntrinsicOp>(M))
      if (std::optional<Value> Result = raise(Call))
        replaceOp(Call, *Result);

    KnownValues Known;
    for (AsyncCopyOp Copy : collectOps<AsyncCopyOp>(M))
      if (Value Part = Copy.getPartialBytes();
          Part && Known.bitsOf(Part).isZero())
        Copy.getPartialBytesMutable().clear();

    KernelConfig Config = getConfig(M);
    SmallVector<std::pair<NamedBarrierOp, unsigned>> Waiting;
    unsigned ArrivedAt = 0;
    for (NamedBarrierOp Barrier : collectOps<NamedBarrierOp>(M)) {
      if (!mayCountAll(Barrier, Config))
        continue;
      if (Barrier.getArriveOnly())
        ArrivedAt |= Known.possibleIds(Barrier);
      else
        Waiting.emplace_back(Barrier, Known.possibleIds(Barrier));
    }
    for (auto [Barrier, Ids] : Waiting)
      if (ArrivedAt & Ids)
        Barrier.setCountsExits(true);
      else
        useBlockBarrier(Barrier, Config);
  }
};

} // namespace
