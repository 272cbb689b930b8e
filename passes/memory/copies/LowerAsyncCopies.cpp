// cp.async becomes a load and a store. A copy that is complete at once is a
// valid asynchronous copy; overlap-async-copies makes it a fast one.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MemoryOps.h"
#include "passes/memory/Passes.h"
#include "passes/memory/copies/AsyncCopy.h"
#include "passes/memory/copies/HoistBarriers.h"
#include "passes/support/WaveBuilder.h"

namespace forge {
#define GEN_PASS_DEF_LOWERASYNCCOPIES
#include "passes/memory/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace mlir::LLVM;
using namespace forge;

namespace {

GlobalOp zerosFor(AsyncCopyOp Copy) {
  constexpr unsigned Bytes = 16;
  auto M = Copy->getParentOfType<ModuleOp>();
  if (auto Zeros = M.lookupSymbol<GlobalOp>(ZerosName))
    return Zeros;
  auto B = OpBuilder::atBlockBegin(M.getBody());
  return B.create<GlobalOp>(M.getLoc(),
                            LLVMArrayType::get(B.getI8Type(), Bytes),
                            /*isConstant=*/true, Linkage::Private, ZerosName,
                            B.getStringAttr(std::string(Bytes, 0)), Bytes,
                            addressSpace(Copy.getSource()));
}

void lower(WaveBuilder &B, AsyncCopyOp Copy) {
  Value To = Copy.getDestination(), From = Copy.getSource(), Whole = From;
  unsigned Bytes = Copy.getBytes();
  Value Reads = Copy.getReads(), Guard = Copy.getGuard();
  if (Guard)
    Reads = B.select(Guard, Reads, B.int1(false));
  if (constantOf(Reads) != 1)
    Whole = B.select(Reads, From, B.create<AddressOfOp>(zerosFor(Copy)));
  Value Count = Copy.getPartialBytes();
  if (!Count)
    return (void)B.callBuiltin(
        Builtin::AsyncCopy, nullptr,
        {To, Whole, B.int32(Bytes), Guard ? Guard : B.int1(true)});

  // The bytes of a part overwrite its zeros, which so cannot be put off.
  Type Words = VectorType::get(Bytes / 4, B.getI32Type());
  B.create<StoreOp>(B.create<LoadOp>(Words, Whole, Bytes), To, Bytes);
  B.ifThen(B.notEqual(Count, 0), [&] {
    Value Index = B.int32(0);
    B.doWhile(Index, [&] {
      Value Byte = B.create<LoadOp>(B.getI8Type(), B.addBytes(From, Index));
      B.create<StoreOp>(Byte, B.addBytes(To, Index));
      Index = B.add(Index, 1);
      return B.notEqual(Index, Count);
    });
  });
}

void lower(WaveBuilder &B, AsyncCommitOp) {
  B.callBuiltin(Builtin::AsyncCommit, nullptr);
}

/// Another lane may have done the copy that the thread now reads.
void lower(WaveBuilder &B, AsyncWaitOp Wait) {
  B.callBuiltin(Builtin::AsyncWait, nullptr, B.int32(Wait.getPending()));
  B.create<FenceOp>(AtomicOrdering::acq_rel, "wavefront");
}

struct LowerAsyncCopies : forge::impl::LowerAsyncCopiesBase<LowerAsyncCopies> {
  void runOnOperation() override {
    replaceOps<AsyncCopyOp, AsyncCommitOp, AsyncWaitOp>(getOperation(),
                                                        [](auto Op) {
                                                          WaveBuilder B(Op);
                                                          lower(B, Op);
                                                          return Value();
                                                        });
  }
};

} // namespace

/// Copies with only arithmetic between them are in flight together.
static void finishCopiesIn(llvm::BasicBlock &Block) {
  constexpr unsigned MostInFlight = 8;
  SmallVector<std::pair<llvm::CallInst *, llvm::Value *>> InFlight;
  for (llvm::Instruction &I : Block) {
    if (InFlight.size() == MostInFlight || I.isTerminator() ||
        (!isAsyncCopy(I) && I.mayReadOrWriteMemory())) {
      llvm::IRBuilder<> B(&I);
      for (auto [Copy, Data] : std::exchange(InFlight, {}))
        storeIf(B, Copy->getArgOperand(3), Data, Copy->getArgOperand(0))
            ->setDebugLoc(Copy->getDebugLoc());
    }
    if (llvm::IRBuilder<> B(&I); isAsyncCopy(I))
      InFlight.emplace_back(cast<llvm::CallInst>(&I),
                            loadSource(B, cast<llvm::CallInst>(I)));
  }
}

void forge::finishAsyncCopies(llvm::Module &M) {
  hoistBarriersAboveCopies(M);
  llvm::SetVector<llvm::BasicBlock *> Blocks;
  for (llvm::CallInst *Copy : callsOf(M, Builtin::AsyncCopy))
    if (Blocks.insert(Copy->getParent()))
      finishCopiesIn(*Copy->getParent());
  for (Builtin Kind :
       {Builtin::AsyncCopy, Builtin::AsyncCommit, Builtin::AsyncWait})
    for (llvm::CallInst *Call : callsOf(M, Kind))
      Call->eraseFromParent();
}
