// Issues the loads of several copies to shared memory before the first store.
//
// Kernels stage a tile with one assignment after another. To save registers,
// the back end may keep that order, and wait for memory once for each.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/memory/Passes.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/memory/copies/PlainCopy.h"
#include "passes/support/EmptyAsm.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

constexpr unsigned MostRegisters = 32, RegisterBits = 32;

static unsigned registersOf(const Value *V) {
  return divideCeil(V->getType()->getPrimitiveSizeInBits(), RegisterBits);
}

static IntegerType *bitsOf(const Value *V) {
  return Type::getIntNTy(V->getContext(),
                         V->getType()->getPrimitiveSizeInBits());
}

static bool isSmall(const Value *V) {
  return bitsOf(V)->getBitWidth() < RegisterBits;
}

static bool storesToShared(const Instruction &I) {
  const auto *Store = dyn_cast<StoreInst>(&I);
  return Store && Store->isSimple() &&
         isSharedPointer(Store->getPointerOperand());
}

static bool startsCopy(const Instruction &I) {
  const auto *Load = dyn_cast<LoadInst>(&I);
  return Load && Load->isSimple() &&
         is_contained({1U, 2U, 4U}, registersOf(Load)) &&
         has_single_bit(
             Load->getType()->getPrimitiveSizeInBits().getFixedValue()) &&
         Load->getPointerAddressSpace() == AMDGPUAS::GLOBAL_ADDRESS &&
         isOnlyStored(I, [&](const Instruction &User) {
           return User.getParent() == I.getParent();
         });
}

/// Moves \p I, and the arithmetic that it needs, to before \p Point.
static bool hoist(Instruction &I, Instruction &Point, unsigned Depth = 12) {
  for (Value *Operand : I.operands())
    if (auto *Needed = dyn_cast<Instruction>(Operand);
        Needed && Needed->getParent() == Point.getParent() &&
        !Needed->comesBefore(&Point) &&
        !(Depth && !Needed->mayReadFromMemory() &&
          isSafeToSpeculativelyExecute(Needed) &&
          hoist(*Needed, Point, Depth - 1)))
      return false;
  I.moveBefore(Point.getIterator());
  return true;
}

/// Makes each load's users depend on all. A scheduling barrier would also cut
/// through the MMAs around, which can then run out of registers.
static void tieTogether(ArrayRef<Instruction *> Loads, Instruction &Point) {
  report(Severity::Remark, *Loads.front(),
         "the loads of " + Twine(Loads.size()) +
             " copies to shared memory are issued together");
  IRBuilder<> B(&Point);
  SmallVector<Value *> Words;
  SmallVector<Type *> Types;
  SmallVector<std::string> Constraints(Loads.size(), "=v");
  for (auto [Index, Load] : enumerate(Loads)) {
    Words.push_back(
        isSmall(Load)
            ? B.CreateZExt(B.CreateBitCast(Load, bitsOf(Load)), B.getInt32Ty())
            : asRegisters(B, Load));
    Types.push_back(Words.back()->getType());
    Constraints.push_back(utostr(Index));
  }
  CallInst *Tied = createEmptyAsm(B, StructType::get(B.getContext(), Types),
                                  join(Constraints, ","), Words);
  for (auto [Index, Load] : enumerate(Loads)) {
    Value *Word = B.CreateExtractValue(Tied, Index);
    if (isSmall(Load))
      Word = B.CreateTrunc(Word, bitsOf(Load));
    Load->replaceUsesWithIf(
        B.CreateBitCast(Word, Load->getType()), [&](Use &U) {
          return Tied->comesBefore(cast<Instruction>(U.getUser()));
        });
  }
}

static void batchCopiesIn(BasicBlock &Block) {
  SmallVector<Instruction *> Loads;
  Instruction *FirstUser = nullptr;
  unsigned Registers = 0;
  auto EndBatch = [&] {
    if (FirstUser && Loads.size() > 1)
      tieTogether(Loads, *FirstUser);
    Loads.clear();
    FirstUser = nullptr;
    Registers = 0;
  };
  for (Instruction &I : make_early_inc_range(Block)) {
    if (startsCopy(I)) {
      if (Registers + registersOf(&I) > MostRegisters ||
          (FirstUser && !hoist(I, *FirstUser))) {
        report(Severity::Remark, I,
               "this copy waits for earlier ones, whose registers or results "
               "it needs");
        EndBatch();
      }
      Loads.push_back(&I);
      Registers += registersOf(&I);
    } else if (I.mayHaveSideEffects() && !storesToShared(I) &&
               !isAssumeLikeIntrinsic(&I)) {
      EndBatch();
    } else if (!FirstUser && any_of(Loads, [&](Instruction *Load) {
                 return is_contained(I.operand_values(), Load);
               })) {
      FirstUser = &I;
    }
  }
  EndBatch();
}

void forge::batchCopies(Module &M) {
  if (hasSharedArrays(M))
    for (BasicBlock &Block : getKernel(M))
      batchCopiesIn(Block);
}
