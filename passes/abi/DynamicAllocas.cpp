// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/DynamicAllocas.h"
#include "passes/abi/Passes.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/support/Traps.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/MC/MCSubtargetInfo.h"

using namespace llvm;
using namespace forge;

bool forge::hasFlatScratch(const Target &Gpu) {
  return getTargetMachine(Gpu).getMCSubtargetInfo()->checkFeatures(
      "+architected-flat-scratch");
}

Value *forge::stackBytesInUse(IRBuilder<> &B, const Target &Gpu) {
  Value *Top = B.CreatePtrToInt(B.CreateStackSave(), B.getInt64Ty());
  return hasFlatScratch(Gpu) ? B.CreateMul(Top, B.getInt64(Gpu.WaveSize)) : Top;
}

uint64_t forge::dynamicAllocaPadding(const Target &Gpu, uint64_t Alignment) {
  constexpr uint64_t StackAlignment = 16;
  return (StackAlignment + Alignment) *
         (hasFlatScratch(Gpu) ? Gpu.WaveSize : 1);
}

static void divideSize(AllocaInst &Alloca, unsigned WaveSize) {
  IRBuilder<> B(&Alloca);
  Value *Bytes =
      B.CreateMul(B.CreateZExtOrTrunc(Alloca.getArraySize(), B.getInt32Ty()),
                  B.getInt32(Alloca.getDataLayout().getTypeAllocSize(
                      Alloca.getAllocatedType())));
  Alloca.setAllocatedType(B.getInt8Ty());
  Alloca.setOperand(0,
                    B.CreateUDiv(B.CreateAdd(Bytes, B.getInt32(WaveSize - 1)),
                                 B.getInt32(WaveSize)));
}

static void divideAddress(AllocaInst &Alloca, unsigned WaveSize) {
  IRBuilder<> B(Alloca.getNextNode());
  Value *OfWave = B.CreatePtrToInt(&Alloca, B.getInt32Ty());
  Value *OfLane = B.CreateIntToPtr(B.CreateUDiv(OfWave, B.getInt32(WaveSize)),
                                   Alloca.getType());
  Alloca.replaceUsesWithIf(OfLane, [&](Use &U) {
    return U.getUser() != OfWave &&
           !cast<Instruction>(U.getUser())->isLifetimeStartOrEnd();
  });
}

void forge::fixDynamicAllocas(Module &M) {
  const forge::Target &Gpu = *getConfig(M).Gpu;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    // Or a later step that splits the entry block could make them dynamic.
    Instruction &Start = *afterStaticAllocas(F);
    bool HasAny = false;
    for (Instruction &I : instructions(F))
      if (auto *Alloca = dyn_cast<AllocaInst>(&I);
          Alloca && !Alloca->isStaticAlloca()) {
        (hasFlatScratch(Gpu) ? divideSize : divideAddress)(*Alloca,
                                                           Gpu.WaveSize);
        HasAny = true;
      }
    if (!HasAny || !hasFlatScratch(Gpu))
      continue;
    // Rounds the stack pointer up, so that it has no low bits to lose.
    IRBuilder<> B(&Start);
    B.CreateStackRestore(B.CreatePtrAdd(B.CreateStackSave(), B.getInt32(1)));
  }
}
