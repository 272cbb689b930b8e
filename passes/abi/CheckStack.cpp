// Makes a stack overflow a trap. The hardware checks nothing: a lane that runs
// out of private memory overwrites another wave's.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/DynamicAllocas.h"
#include "passes/abi/Passes.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Traps.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace forge;

static bool mayRecurse(const Function &F) {
  return !F.isDeclaration() && !isKernel(F) && !F.doesNotRecurse();
}

static uint64_t localVariableBytes(const Function &F) {
  uint64_t Bytes = 0;
  for (const Instruction &I : instructions(F))
    if (auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && Alloca->isStaticAlloca())
      Bytes += *Alloca->getAllocationSize(F.getDataLayout()) +
               Alloca->getAlign().value();
  return Bytes;
}

/// A prologue writes to its frame before any check can run, so each check
/// leaves room for one more call. A frame that spills still more fails its own
/// check.
static uint64_t bytesForOneCall(const Module &M) {
  constexpr uint64_t SavedRegisterBytes = 1024;
  uint64_t Recursive = 0, Others = 0;
  for (const Function &F : M)
    if (mayRecurse(F))
      Recursive = std::max(Recursive, localVariableBytes(F));
    else if (!isKernel(F))
      Others += localVariableBytes(F);
  return SavedRegisterBytes + Recursive + Others;
}

static void requireRoom(IRBuilder<> &B, Value *Bytes,
                        const forge::Target &Gpu) {
  Value *Needed = B.CreateBinaryIntrinsic(Intrinsic::uadd_sat,
                                          stackBytesInUse(B, Gpu), Bytes);
  Value *Limit =
      B.CreateZExt(readHidden(B, Hidden::StackBytes), B.getInt64Ty());
  startUnlikelyBlock(B, B.CreateICmpUGT(Needed, Limit));
  createTrap(B, TrapCause::StackOverflow);
}

void forge::checkStack(Module &M) {
  const forge::Target &Gpu = *getConfig(M).Gpu;
  uint64_t Reserve = bytesForOneCall(M);
  for (Function &F : M) {
    SmallVector<AllocaInst *> Dynamic;
    for (Instruction &I : instructions(F))
      if (auto *Alloca = dyn_cast<AllocaInst>(&I);
          Alloca && !Alloca->isStaticAlloca())
        Dynamic.push_back(Alloca);
    if (!mayRecurse(F) && Dynamic.empty())
      continue;
    IRBuilder<> B(&*afterStaticAllocas(F));
    if (mayRecurse(F))
      requireRoom(B, B.getInt64(Reserve), Gpu);
    for (AllocaInst *Alloca : Dynamic) {
      B.SetInsertPoint(Alloca);
      Value *Bytes = B.CreateMul(
          B.CreateZExtOrTrunc(Alloca->getArraySize(), B.getInt64Ty()),
          B.getInt64(
              M.getDataLayout().getTypeAllocSize(Alloca->getAllocatedType())));
      requireRoom(
          B,
          B.CreateBinaryIntrinsic(
              Intrinsic::uadd_sat, Bytes,
              B.getInt64(Reserve + dynamicAllocaPadding(
                                       Gpu, Alloca->getAlign().value()))),
          Gpu);
    }
  }
}
