// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/abi/CallStack.h"
#include "passes/abi/DynamicAllocas.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Traps.h"

using namespace llvm;
using namespace forge;

enum : unsigned { ReturnSiteField, CallerField, FirstArgumentField };

static StructType *headerOf(const Function &Callee) {
  SmallVector<Type *> Fields(FirstArgumentField,
                             Type::getInt32Ty(Callee.getContext()));
  append_range(Fields, Callee.getFunctionType()->params());
  if (!Callee.getReturnType()->isVoidTy())
    Fields.push_back(Callee.getReturnType());
  return StructType::get(Callee.getContext(), Fields);
}

namespace {

/// One frame's header. A field is aligned only as far as the frame is.
struct Header {
  Header(IRBuilder<> &B, const Function &Callee, Value *Address, Align Known)
      : B(B), Fields(headerOf(Callee)),
        Layout(*Callee.getDataLayout().getStructLayout(Fields)),
        Address(Address), Known(Known) {}

  Value *addressOf(unsigned Field) {
    return B.CreateStructGEP(Fields, Address, Field);
  }
  Value *load(unsigned Field) {
    return B.CreateAlignedLoad(
        Fields->getElementType(Field), addressOf(Field),
        commonAlignment(Known, Layout.getElementOffset(Field)));
  }
  void store(unsigned Field, Value *V) {
    B.CreateAlignedStore(
        V, addressOf(Field),
        commonAlignment(Known, Layout.getElementOffset(Field)));
  }
  unsigned resultField() const { return Fields->getNumElements() - 1; }

  IRBuilder<> &B;
  StructType *Fields;
  const StructLayout &Layout;
  Value *Address;
  Align Known;
};

} // namespace

CallStack::CallStack(Function &Kernel, Align Alignment) : Alignment(Alignment) {
  IRBuilder<> B(&*afterStaticAllocas(Kernel));
  State[Registers] =
      B.CreateAlloca(ArrayType::get(B.getInt32Ty(), RegisterCount));
  Value *InUse = stackBytesInUse(B, *getConfig(*Kernel.getParent()).Gpu);
  Value *Left = B.CreateBinaryIntrinsic(Intrinsic::usub_sat,
                                        readHidden(B, Hidden::StackBytes),
                                        B.CreateTrunc(InUse, B.getInt32Ty()));
  State[Limit] = B.CreateAnd(B.CreateLShr(Left, 1), -Alignment.value());
  AllocaInst *Frames = B.CreateAlloca(
      StructType::create(B.getInt8Ty(), CallStackTypeName), State[Limit]);
  Frames->setAlignment(Alignment);
  State[Base] = Frames;
}

CallStack CallStack::within(Function &F) const {
  CallStack Same = *this;
  copy(make_pointer_range(F.args()), Same.State);
  return Same;
}

Value *CallStack::get(IRBuilder<> &B, Register Which) const {
  return B.CreateLoad(
      B.getInt32Ty(),
      B.CreateConstGEP1_32(B.getInt32Ty(), State[Registers], Which));
}

void CallStack::set(IRBuilder<> &B, Register Which, Value *To) const {
  B.CreateStore(To,
                B.CreateConstGEP1_32(B.getInt32Ty(), State[Registers], Which));
}

Value *CallStack::addressOf(IRBuilder<> &B, Register Which) const {
  return B.CreatePtrAdd(State[Base], get(B, Which));
}

Value *CallStack::allocate(IRBuilder<> &B, Value *Bytes) const {
  Value *Start = get(B, Top), *Room = B.CreateSub(State[Limit], Start);
  Instruction *Next = &*B.GetInsertPoint();
  startUnlikelyBlock(B,
                     B.CreateICmpUGT(B.CreateZExtOrTrunc(Bytes, B.getInt64Ty()),
                                     B.CreateZExt(Room, B.getInt64Ty())));
  createTrap(B, TrapCause::StackOverflow);
  B.CreateUnreachable();
  B.GetInsertPoint()->eraseFromParent();
  B.SetInsertPoint(Next);
  Value *Padded = B.CreateAdd(B.CreateZExtOrTrunc(Bytes, B.getInt32Ty()),
                              B.getInt32(Alignment.value() - 1));
  set(B, Top, B.CreateAdd(Start, B.CreateAnd(Padded, -Alignment.value())));
  return B.CreatePtrAdd(State[Base], Start);
}

void CallStack::restoreTop(IRBuilder<> &B, Value *Saved) const {
  set(B, Top,
      B.CreateSub(B.CreatePtrToInt(Saved, B.getInt32Ty()),
                  B.CreatePtrToInt(State[Base], B.getInt32Ty())));
}

void CallStack::push(IRBuilder<> &B, CallInst &Call, unsigned Entry,
                     unsigned ReturnSite) const {
  Function &Callee = *Call.getCalledFunction();
  Value *Start = get(B, Top);
  Header New(B, Callee, allocate(B, B.getInt64(headerBytes(Callee))),
             Alignment);
  New.store(ReturnSiteField, B.getInt32(ReturnSite));
  New.store(CallerField, get(B, Frame));
  for (auto [Number, Argument] : enumerate(Call.args()))
    New.store(FirstArgumentField + Number, Argument);
  set(B, Frame, Start);
  set(B, Site, B.getInt32(Entry));
}

void CallStack::pop(IRBuilder<> &B, const Function &Callee,
                    Value *Result) const {
  Header Own(B, Callee, addressOf(B, Frame), Alignment);
  if (Result)
    Own.store(Own.resultField(), Result);
  set(B, Top, get(B, Frame));
  set(B, Site, Own.load(ReturnSiteField));
  set(B, Frame, Own.load(CallerField));
}

Value *CallStack::loadResult(IRBuilder<> &B, const Function &Callee) const {
  Header Popped(B, Callee, addressOf(B, Top), Alignment);
  return Popped.load(Popped.resultField());
}

Value *CallStack::loadArgument(IRBuilder<> &B,
                               const Argument &Parameter) const {
  return Header(B, *Parameter.getParent(), addressOf(B, Frame), Alignment)
      .load(FirstArgumentField + Parameter.getArgNo());
}

uint64_t CallStack::headerBytes(const Function &Callee) const {
  return alignTo(Callee.getDataLayout().getTypeAllocSize(headerOf(Callee)),
                 Alignment);
}
