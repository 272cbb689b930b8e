// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/lanes/Expression.h"
#include "dialects/Builtins.h"
#include "dialects/WarpOps.h"
#include "passes/support/OpKinds.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;
namespace ops = mlir::LLVM;

static unsigned offsetBits(unsigned Space) {
  return Space == AMDGPUAS::LOCAL_ADDRESS || Space == AMDGPUAS::PRIVATE_ADDRESS
             ? 32
             : 64;
}

bool forge::isPointer(Value *V) { return V->getType()->isPointerTy(); }
bool forge::isPointer(mlir::Value V) {
  return isa<ops::LLVMPointerType>(V.getType());
}

unsigned forge::scalarBits(Value *V) {
  if (isPointer(V))
    return offsetBits(V->getType()->getPointerAddressSpace());
  auto *T = dyn_cast<IntegerType>(V->getType());
  return T && T->getBitWidth() <= 64 ? T->getBitWidth() : 0;
}

unsigned forge::scalarBits(mlir::Value V) {
  if (isPointer(V))
    return offsetBits(addressSpace(V));
  auto T = dyn_cast<mlir::IntegerType>(V.getType());
  return T && T.getWidth() <= 64 ? T.getWidth() : 0;
}

static Expression<Value *> readGep(GetElementPtrInst &Gep) {
  unsigned Bits = Gep.getDataLayout().getIndexTypeSizeInBits(Gep.getType());
  SmallMapVector<Value *, APInt, 4> Indices;
  APInt Constant(Bits, 0);
  if (Bits > 64 ||
      !Gep.collectOffset(Gep.getDataLayout(), Bits, Indices, Constant))
    return {};
  Expression<Value *> E{Instruction::GetElementPtr,
                        {Gep.getPointerOperand()},
                        uint64_t(Constant.getSExtValue()),
                        {1}};
  for (auto &[Index, Scale] : Indices) {
    E.Operands.push_back(Index);
    E.Scales.push_back(Scale.getSExtValue());
  }
  return E;
}

Expression<Value *> forge::expressionOf(Value *V) {
  using namespace PatternMatch;
  if (!scalarBits(V))
    return {};
  if (auto *C = dyn_cast<ConstantInt>(V))
    return {ConstantValue, {}, C->getZExtValue()};
  // LLVM writes each constant GEP in bytes.
  if (auto *Gep = dyn_cast<GEPOperator>(V); Gep && isa<Constant>(V))
    if (auto *Bytes = dyn_cast<ConstantInt>(Gep->getOperand(1));
        Bytes && Gep->getSourceElementType()->isIntegerTy(8))
      return {Instruction::GetElementPtr,
              {Gep->getPointerOperand()},
              uint64_t(Bytes->getSExtValue()),
              {1}};
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return {};
  if (auto *Gep = dyn_cast<GetElementPtrInst>(I))
    return readGep(*Gep);
  if (match(I, m_Intrinsic<Intrinsic::amdgcn_workitem_id_x>()) ||
      builtinOf(*I) == Builtin::ThreadId)
    return {ThreadNumber};
  if (match(I, m_Intrinsic<Intrinsic::amdgcn_readfirstlane>()))
    return {ReadFirstLane, {I->getOperand(0)}};
  if (isa<PHINode>(I))
    return {Instruction::PHI};
  if (!isa<BinaryOperator, SExtInst, ZExtInst, TruncInst, FreezeInst,
           SelectInst, ICmpInst>(I))
    return {};

  Expression<Value *> E{I->getOpcode(), to_vector<3>(I->operand_values())};
  if (auto *Or = dyn_cast<PossiblyDisjointInst>(I)) {
    E.NoSignedWrap = E.NoUnsignedWrap = Or->isDisjoint();
  } else if (isa<OverflowingBinaryOperator>(I)) {
    E.NoSignedWrap = I->hasNoSignedWrap();
    E.NoUnsignedWrap = I->hasNoUnsignedWrap();
  } else if (isa<ZExtInst>(I)) {
    E.NoSignedWrap = I->hasNonNeg();
  } else if (auto *Compare = dyn_cast<ICmpInst>(I)) {
    E.Predicate = Compare->getPredicate();
  }
  return E;
}

static Expression<mlir::Value> readGep(ops::GEPOp Gep) {
  mlir::DataLayout Layout = mlir::DataLayout::closest(Gep);
  Expression<mlir::Value> E{
      Instruction::GetElementPtr, {Gep.getBase()}, 0, {1}};
  mlir::Type T = Gep.getElemType();
  for (auto Index : Gep.getIndices()) {
    if (!T)
      return {};
    uint64_t Size =
        alignTo(Layout.getTypeSize(T), Layout.getTypeABIAlignment(T));
    auto V = dyn_cast<mlir::Value>(Index);
    if (std::optional<int64_t> Count =
            V ? signedConstantOf(V) : cast<mlir::IntegerAttr>(Index).getInt()) {
      E.Number += *Count * Size;
    } else {
      E.Operands.push_back(V);
      E.Scales.push_back(Size);
    }
    auto Array = dyn_cast<ops::LLVMArrayType>(T);
    T = Array ? Array.getElementType() : mlir::Type();
  }
  return E;
}

static unsigned opcodeOf(mlir::Operation *Op) {
#define SAME(Name) Case([](ops::Name##Op) { return Instruction::Name; })
  // clang-format off
  return TypeSwitch<mlir::Operation *, unsigned>(Op)
      .SAME(Add).SAME(Sub).SAME(Mul).SAME(UDiv).SAME(URem).SAME(And).SAME(Or)
      .SAME(Shl).SAME(LShr).SAME(AShr).SAME(SExt).SAME(ZExt).SAME(Trunc)
      .SAME(Freeze).SAME(Select).SAME(ICmp)
      .Case([](ops::XOrOp) { return Instruction::Xor; })
      .Case([](ThreadIdOp) { return ThreadNumber; })
      .Default(unsigned(OpaqueValue));
  // clang-format on
#undef SAME
}

Expression<mlir::Value> forge::expressionOf(mlir::Value V) {
  mlir::Operation *Op = V.getDefiningOp();
  if (!scalarBits(V) || (!Op && V.getParentBlock()->isEntryBlock()))
    return {};
  if (!Op)
    return {Instruction::PHI};
  if (std::optional<uint64_t> Number = constantOf(V))
    return {ConstantValue, {}, *Number};
  if (auto Gep = dyn_cast<ops::GEPOp>(Op))
    return readGep(Gep);
  unsigned Opcode = opcodeOf(Op);
  if (Opcode == OpaqueValue)
    return {};

  Expression<mlir::Value> E{Opcode, to_vector<3>(Op->getOperands())};
  if (auto Or = dyn_cast<ops::OrOp>(Op)) {
    E.NoSignedWrap = E.NoUnsignedWrap = Or.getIsDisjoint();
  } else if (auto Flags = dyn_cast<ops::IntegerOverflowFlagsInterface>(Op)) {
    E.NoSignedWrap = Flags.hasNoSignedWrap();
    E.NoUnsignedWrap = Flags.hasNoUnsignedWrap();
  } else if (auto Extend = dyn_cast<ops::ZExtOp>(Op)) {
    E.NoSignedWrap = Extend.getNonNeg();
  } else if (auto Compare = dyn_cast<ops::ICmpOp>(Op)) {
    // In the order of MLIR's ICmpPredicate.
    using enum CmpInst::Predicate;
    E.Predicate =
        std::array{ICMP_EQ,  ICMP_NE,  ICMP_SLT, ICMP_SLE, ICMP_SGT,
                   ICMP_SGE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE}[size_t(
            Compare.getPredicate())];
  }
  return E;
}

std::pair<mlir::Value, int64_t>
forge::splitConstantOffset(mlir::Value Pointer) {
  Expression E = expressionOf(Pointer);
  if (E.Opcode != Instruction::GetElementPtr || E.Operands.size() > 1)
    return {Pointer, 0};
  auto [Base, Bytes] = splitConstantOffset(E.Operands[0]);
  return {Base, Bytes + E.Number};
}
