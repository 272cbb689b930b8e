// In a kernel that flushes subnormal floats, turns that off around the
// operations that keep them on NVIDIA's GPUs. See Subnormals.h. It also
// switches around calls into a file with another -ftz.
//
// LLVM IR does not tie arithmetic to the mode, so operands and results pass
// through empty assembly statements, which keep their place between the
// switches.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/backend/Passes.h"
#include "passes/import/math/Subnormals.h"
#include "passes/support/EmptyAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

/// The scheduler does not know that LDS atomics read the mode,
/// so a barrier keeps them inside.
static void setMode(IRBuilderBase &B, bool KeepsFloats) {
  // Bits 4 to 7 of MODE: two for floats, and two for doubles and halves.
  constexpr unsigned DenormalBits = 1 | 4 << 6 | (4 - 1) << 11;
  if (!KeepsFloats)
    B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier, B.getInt32(0));
  B.CreateIntrinsic(
      Intrinsic::amdgcn_s_setreg,
      {B.getInt32(DenormalBits), B.getInt32(KeepsFloats ? 15 : 12)});
  if (KeepsFloats)
    B.CreateIntrinsic(Intrinsic::amdgcn_sched_barrier, B.getInt32(0));
}

static Value *pin(IRBuilderBase &B, Value *V) {
  Type *T = V->getType();
  if (auto *Fields = dyn_cast<StructType>(T)) {
    for (unsigned I : seq(Fields->getNumElements()))
      V = B.CreateInsertValue(V, pin(B, B.CreateExtractValue(V, I)), I);
    return V;
  }
  Type *Bits = B.getIntNTy(T->getPrimitiveSizeInBits());
  bool IsNarrow = Bits->getIntegerBitWidth() < 32;
  Value *Words = IsNarrow
                     ? B.CreateZExt(B.CreateBitCast(V, Bits), B.getInt32Ty())
                     : asRegisters(B, V);
  Words = createOrderedAsm(B, Words);
  return B.CreateBitCast(IsNarrow ? B.CreateTrunc(Words, Bits) : Words, T);
}

/// An MFMA of floats follows the mode, and serves for bfloat16 and tf32.
static bool isUnflushedMfma(const Instruction &I) {
  return builtinOf(I) == Builtin::Mfma &&
         I.getOperand(0)->getType()->getScalarType()->isFloatTy() &&
         !isWidenedHalf(I.getOperand(0));
}

/// Such an instruction can run between the switches too.
static bool ignoresMode(const Instruction &I) {
  if (auto *Call = dyn_cast<IntrinsicInst>(&I))
    return Call->getIntrinsicID() == Intrinsic::fabs;
  return isa<BitCastInst, ExtractElementInst, InsertElementInst,
             ShuffleVectorInst, ExtractValueInst, TruncInst, ZExtInst, ICmpInst,
             SelectInst, UnaryOperator>(I) ||
         (I.isBinaryOp() && !I.isIntDivRem() &&
          I.getType()->isIntOrIntVectorTy());
}

namespace {

/// Operations that share one pair of switches. They wait for their first user.
class Group {
public:
  void add(Instruction &I) { Members.insert(&I); }
  bool isUsedBy(const Instruction &I) const {
    return any_of(I.operand_values(), [&](const Value *V) { return has(V); });
  }
  /// A longer wait would hold too many registers.
  bool isFull() const { return Members.size() >= 32; }
  void emitBefore(Instruction &Next);

private:
  bool has(const Value *V) const {
    return Members.contains(const_cast<Value *>(V));
  }

  SmallSetVector<Value *, 32> Members;
};

} // namespace

void Group::emitBefore(Instruction &Next) {
  if (Members.empty())
    return;
  IRBuilder<> B(&Next);
  setMode(B, /*KeepsFloats=*/true);
  DenseMap<Value *, Value *> Pinned;
  auto Pin = [&](Value *V) {
    Value *&Known = Pinned[V];
    return Known ? Known : Known = pin(B, V);
  };
  for (Value *Member : Members.takeVector()) {
    auto *I = cast<Instruction>(Member);
    if (ignoresMode(*I)) {
      I->moveBefore(Next.getIterator());
      continue;
    }
    auto *Call = cast<CallInst>(I);
    Value *Result = nullptr;
    if (builtinOf(*Call) == Builtin::Unflushed) {
      Result = buildUnflushed(B, *Call, map_to_vector(Call->args(), Pin));
    } else {
      Instruction *Mfma = Call->clone();
      Mfma->setOperand(0, Pin(Call->getArgOperand(0)));
      Result = B.Insert(Mfma);
    }
    Result = pin(B, Result);
    Pinned[Result] = Result;
    Call->replaceAllUsesWith(Result);
    Call->eraseFromParent();
  }
  setMode(B, /*KeepsFloats=*/false);
}

/// Only a sum of floats in global memory flushes.
static bool isUnflushedAtomic(const Instruction &I) {
  auto *Update = dyn_cast<AtomicRMWInst>(&I);
  if (!Update || Update->getOperation() != AtomicRMWInst::FAdd)
    return false;
  Type *T = I.getType()->getScalarType();
  return T->isBFloatTy() ||
         (T->isFloatTy() &&
          Update->getPointerAddressSpace() != AMDGPUAS::GLOBAL_ADDRESS);
}

static void switchInBlock(BasicBlock &Block) {
  Group Waiting;
  for (Instruction *I : to_vector(make_pointer_range(Block))) {
    if (Waiting.isFull())
      Waiting.emitBefore(*I);
    bool IsUser = !isa<PHINode>(I) && Waiting.isUsedBy(*I);
    if (builtinOf(*I) == Builtin::Unflushed || isUnflushedMfma(*I) ||
        (IsUser && ignoresMode(*I))) {
      Waiting.add(*I);
      continue;
    }
    if (IsUser || I->isTerminator())
      Waiting.emitBefore(*I);
    if (isUnflushedAtomic(*I)) {
      IRBuilder<> B(I);
      setMode(B, /*KeepsFloats=*/true);
      B.SetInsertPoint(I->getNextNode());
      setMode(B, /*KeepsFloats=*/false);
    }
  }
}

/// A function between the two has no arithmetic that could pass its switches.
static void switchAroundCall(CallInst &Call) {
  Function &Callee = *Call.getCalledFunction();
  Function *Thunk =
      Function::Create(Callee.getFunctionType(), GlobalValue::InternalLinkage,
                       Callee.getName() + ".switched", Callee.getParent());
  Thunk->copyAttributesFrom(&Callee);
  Thunk->removeFnAttr(Attribute::Memory);
  Thunk->removeFnAttr(OwnModeAttribute);
  IRBuilder<> B(BasicBlock::Create(Call.getContext(), "", Thunk));
  setMode(B, /*KeepsFloats=*/!flushesSubnormals(Callee));
  auto *Inner = cast<CallInst>(B.Insert(Call.clone()));
  Inner->setTailCallKind(CallInst::TCK_None);
  for (Argument &Parameter : Thunk->args())
    Inner->setArgOperand(Parameter.getArgNo(), &Parameter);
  setMode(B, /*KeepsFloats=*/flushesSubnormals(Callee));
  Call.getType()->isVoidTy() ? B.CreateRetVoid() : B.CreateRet(Inner);
  Call.setCalledFunction(Thunk);
}

void forge::switchDenormalMode(Module &M) {
  for (Function *Callee : to_vector(make_pointer_range(M)))
    for (User *U : to_vector(Callee->users()))
      if (auto *Call = dyn_cast<CallInst>(U);
          Call && changesDenormalMode(*Call))
        switchAroundCall(*Call);
  for (Function &F : M)
    if (flushesSubnormals(F))
      for_each(F, switchInBlock);
}
