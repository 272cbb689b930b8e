// Rewrites a few idioms of CUDA code for which the back end would choose more
// instructions than it needs. It runs after the optimiser, which would undo it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/Passes.h"
#include "passes/support/EmptyAsm.h"
#include "llvm/Analysis/UniformityAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// v_exp_f32 flushes a denormal result, so a small one is computed 2^24 times
/// too large, and scaled back. A clamp, which is free, replaces the back end's
/// comparison and selects.
static Value *shortenExp2(Instruction &I) {
  Value *X = nullptr;
  if (!I.getType()->isFloatTy() ||
      !match(&I, m_Intrinsic<Intrinsic::exp2>(m_Value(X))) ||
      I.getFunction()->getDenormalMode(APFloat::IEEEsingle()) !=
          DenormalMode::getIEEE())
    return nullptr;
  IRBuilder<> B(&I);
  auto Number = [&](double N) { return ConstantFP::get(I.getType(), N); };
  // Floats next to -126 are 2^-17 apart, so this is 0 or 1.
  Value *IsSmall =
      B.CreateIntrinsic(I.getType(), Intrinsic::amdgcn_fmed3,
                        {B.CreateFMA(X, Number(-0x1p17), Number(-126 * 0x1p17)),
                         Number(0), Number(1)});
  return B.CreateFMul(
      B.CreateUnaryIntrinsic(Intrinsic::amdgcn_exp2,
                             B.CreateFMA(IsSmall, Number(24), X)),
      B.CreateFMA(IsSmall, Number(0x1p-24 - 1), Number(1)));
}

/// A choice between the two halves of a word is one shift.
static Value *shortenHalfSelect(Instruction &I) {
  Value *Condition = nullptr, *Halves = nullptr;
  uint64_t Low = 0, High = 0;
  if (!I.getType()->isIntegerTy(16) ||
      !match(&I,
             m_Select(m_Value(Condition),
                      m_ExtractElt(m_Value(Halves), m_ConstantInt(Low)),
                      m_ExtractElt(m_Deferred(Halves), m_ConstantInt(High)))))
    return nullptr;
  unsigned Count = cast<FixedVectorType>(Halves->getType())->getNumElements();
  // The amount should be computed once, and no half be poison beside the other.
  auto *Test = dyn_cast<Instruction>(Condition);
  if (Low % 2 || High != Low + 1 || Count % 2 || !isa<LoadInst>(Halves) ||
      !Test || !Test->getParent()->isEntryBlock())
    return nullptr;
  IRBuilder<> B(Test->getNextNode());
  Value *Amount = B.CreateSelect(Condition, B.getInt32(0), B.getInt32(16));
  B.SetInsertPoint(&I);
  Value *Word = B.CreateExtractElement(
      B.CreateBitCast(Halves, FixedVectorType::get(B.getInt32Ty(), Count / 2)),
      Low / 2);
  return B.CreateTrunc(B.CreateLShr(Word, Amount), I.getType());
}

static Value *withoutBitcast(Value *V) {
  auto *Cast = dyn_cast<BitCastInst>(V);
  return Cast ? Cast->getOperand(0) : V;
}

/// A v_permlane_swap of a value with itself gives each lane its own and its
/// partner's. A commutative operation on the two need not know which is which.
static Value *shortenButterfly(Instruction &I) {
  if (!I.isCommutative() || isa<CmpInst>(I))
    return nullptr;
  for (unsigned Own : {0, 1}) {
    Value *Swap = nullptr, *Swapped = nullptr, *Lower = nullptr,
          *Higher = nullptr;
    if (!match(withoutBitcast(I.getOperand(1 - Own)),
               m_Select(m_Value(), m_Value(Higher), m_Value(Lower))) ||
        !match(Higher, m_ExtractValue<1>(m_Value(Swap))) ||
        !match(Lower, m_ExtractValue<0>(m_Specific(Swap))) ||
        !match(Swap, m_CombineOr(m_Intrinsic<Intrinsic::amdgcn_permlane16_swap>(
                                     m_Value(Swapped), m_Deferred(Swapped)),
                                 m_Intrinsic<Intrinsic::amdgcn_permlane32_swap>(
                                     m_Value(Swapped), m_Deferred(Swapped)))) ||
        withoutBitcast(Swapped) != withoutBitcast(I.getOperand(Own)))
      continue;
    IRBuilder<> B(&I);
    Instruction *Shorter = I.clone();
    Shorter->setOperand(0, B.CreateBitCast(Lower, I.getOperand(0)->getType()));
    Shorter->setOperand(1, B.CreateBitCast(Higher, I.getOperand(1)->getType()));
    return B.Insert(Shorter);
  }
  return nullptr;
}

/// The back end joins neighbouring stores only if their elements are as wide.
static void storeAsWords(Function &F) {
  const DataLayout &Layout = F.getDataLayout();
  auto BaseOf = [&](StoreInst *Store) {
    int64_t Offset = 0;
    return GetPointerBaseWithConstantOffset(Store->getPointerOperand(), Offset,
                                            Layout);
  };
  for (BasicBlock &Block : F) {
    SmallPtrSet<Value *, 8> OfWords;
    SmallVector<StoreInst *> Narrow;
    for (Instruction &I : Block)
      if (auto *Store = dyn_cast<StoreInst>(&I); Store && Store->isSimple()) {
        Type *T = Store->getValueOperand()->getType();
        if (T->getScalarSizeInBits() == 32)
          OfWords.insert(BaseOf(Store));
        else if (T->isVectorTy() && T->getPrimitiveSizeInBits() == 32)
          Narrow.push_back(Store);
      }
    for (StoreInst *Store : Narrow)
      if (IRBuilder<> B(Store); OfWords.contains(BaseOf(Store)))
        Store->setOperand(
            0, B.CreateBitCast(Store->getValueOperand(), B.getInt32Ty()));
  }
}

/// A constant that the back end cannot fold, in a register of \p Kind.
static Value *inRegister(Function &F, Constant *Number, char Kind) {
  IRBuilder<> B(&F.getEntryBlock(), F.getEntryBlock().getFirstInsertionPt());
  return createEmptyAsm(B, Number->getType(), formatv("={0},0", Kind).str(),
                        Number);
}

/// Replaces \p I, a scalar or a vector, by what \p Compute gives for each
/// element.
static void replaceByElements(
    Instruction &I,
    function_ref<Value *(function_ref<Value *(Value *)>)> Compute) {
  IRBuilder<> B(&I);
  auto *Vector = dyn_cast<FixedVectorType>(I.getType());
  Value *All =
      Vector ? PoisonValue::get(Vector) : Compute([](Value *V) { return V; });
  for (unsigned E : seq(Vector ? Vector->getNumElements() : 0))
    All = B.CreateInsertElement(
        All, Compute([&](Value *V) { return B.CreateExtractElement(V, E); }),
        E);
  I.replaceAllUsesWith(All);
  I.eraseFromParent();
}

/// Adding a float to a half is one v_fma_mix, which the back end chooses only
/// for a scalar FMA, and so only if it cannot see the factor of one.
static void shortenHalfSums(Function &F) {
  Value *One = nullptr;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    Value *Float = nullptr, *Half = nullptr;
    if (!I.getType()->getScalarType()->isHalfTy() ||
        !match(&I, m_FPTrunc(m_OneUse(
                       m_c_FAdd(m_Value(Float), m_FPExt(m_Value(Half)))))) ||
        Half->getType() != I.getType() ||
        !Float->getType()->getScalarType()->isFloatTy() ||
        // That would become an FMA as it is.
        match(Float, m_FMul(m_Value(), m_Value())))
      continue;
    IRBuilder<> B(&I);
    One = One ? One : inRegister(F, ConstantFP::get(B.getFloatTy(), 1), 's');
    replaceByElements(I, [&](function_ref<Value *(Value *)> ElementOf) {
      return B.CreateFPTrunc(
          B.CreateFMA(ElementOf(Float), One,
                      B.CreateFPExt(ElementOf(Half), B.getFloatTy())),
          B.getHalfTy());
    });
  }
}

/// Two v_fma_mix are shorter than two conversions and a packed FMA.
static void shortenMixedFmas(Function &F) {
  auto IsWidenedHalf = [](Value *V) {
    Value *Half = nullptr;
    return match(V, m_OneUse(m_FPExt(m_Value(Half)))) &&
           Half->getType()->getScalarType()->isHalfTy();
  };
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!I.getType()->isVectorTy() ||
        !I.getType()->getScalarType()->isFloatTy() ||
        !match(&I, m_Intrinsic<Intrinsic::fma>()) ||
        none_of(I.operand_values(), IsWidenedHalf))
      continue;
    IRBuilder<> B(&I);
    replaceByElements(I, [&](function_ref<Value *(Value *)> ElementOf) {
      auto Operand = [&](unsigned Index) {
        Value *V = I.getOperand(Index);
        return IsWidenedHalf(V)
                   ? B.CreateFPExt(ElementOf(cast<User>(V)->getOperand(0)),
                                   B.getFloatTy())
                   : ElementOf(V);
      };
      Value *Operands[] = {Operand(0), Operand(1), Operand(2)};
      return B.CreateFMA(Operands[0], Operands[1], Operands[2]);
    });
  }
}

/// Where there is no v_cvt_pk_f16_f32, rounding two floats into one register
/// takes two conversions and a v_pack. Two v_fma_mix of x * 1 - 0 do the same.
static void shortenHalfPairs(Function &F) {
  KernelConfig Config = getConfig(*F.getParent());
  if (Config.Gpu->Generation == CDNA4 || Config.MatrixInstructionsUsed.empty())
    return;
  auto IsPacked = [](const User *U) {
    return isa<InsertElementInst, BitCastInst, ShuffleVectorInst, StoreInst>(U);
  };
  Value *One = nullptr, *MinusZero = nullptr;
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    Value *Float = nullptr;
    if (!I.getType()->getScalarType()->isHalfTy() ||
        !match(&I, m_FPTrunc(m_Value(Float))) ||
        !Float->getType()->getScalarType()->isFloatTy() ||
        !all_of(I.users(), IsPacked) ||
        // These become a v_fma_mix as they are.
        match(Float, m_OneUse(m_CombineOr(m_FMul(m_Value(), m_Value()),
                                          m_Intrinsic<Intrinsic::fma>()))))
      continue;
    IRBuilder<> B(&I);
    if (!One) {
      One = inRegister(F, ConstantFP::get(B.getFloatTy(), 1), 's');
      MinusZero = inRegister(F, ConstantFP::getNegativeZero(B.getFloatTy()),
                             Config.Gpu->isRdna() ? 's' : 'v');
    }
    replaceByElements(I, [&](function_ref<Value *(Value *)> ElementOf) {
      return B.CreateFPTrunc(B.CreateFMA(ElementOf(Float), One, MinusZero),
                             B.getHalfTy());
    });
  }
}

/// v_and_or_b32 takes one constant on CDNA. Dequantisation with lop3 has two,
/// so the one that recurs is put in a vector register.
static void shortenMasks(Function &F) {
  constexpr unsigned FewestUses = 4, LargestInline = 64;
  MapVector<ConstantInt *, SmallVector<Instruction *>> Users;
  for (Instruction &I : instructions(F))
    if (ConstantInt *Mask = nullptr, *Bits = nullptr;
        I.getType()->isIntegerTy(32) &&
        match(&I, m_Or(m_OneUse(m_And(m_Value(), m_ConstantInt(Mask))),
                       m_ConstantInt(Bits))) &&
        Mask->getValue().ugt(LargestInline) && Bits->getValue().ugt(UINT16_MAX))
      Users[Bits].push_back(&I);
  Users.remove_if([](auto &Entry) { return Entry.second.size() < FewestUses; });
  if (Users.empty())
    return;
  report(Severity::Remark, F,
         "a recurring mask is kept in a register, for v_and_or_b32");
  LLVMPasses Passes(*F.getParent());
  const UniformityInfo &Uniformity = Passes.get<UniformityInfoAnalysis>(F);
  for (auto &[Bits, Ors] : Users) {
    Value *InRegister = inRegister(F, Bits, 'v');
    for (Instruction *Or : Ors)
      if (Uniformity.isDivergent(Or))
        Or->setOperand(1, InRegister);
  }
}

/// The back end widens even a uniform condition with a vector instruction, and
/// what follows from it then leaves the scalar unit. A select stays there.
static void keepCountersScalar(Function &F) {
  SmallVector<std::tuple<Instruction *, Value *, Value *>> Steps;
  for (Instruction &I : instructions(F))
    if (Value *Counter = nullptr, *Condition = nullptr;
        I.getType()->isIntegerTy(32) &&
        is_contained({Instruction::Add, Instruction::Xor}, I.getOpcode()) &&
        match(&I, m_c_BinOp(m_Value(Counter), m_ZExt(m_Value(Condition)))) &&
        isa<PHINode>(Counter) && Condition->getType()->isIntegerTy(1))
      Steps.emplace_back(&I, Counter, Condition);
  if (Steps.empty())
    return;
  LLVMPasses Passes(*F.getParent());
  const UniformityInfo &Uniformity = Passes.get<UniformityInfoAnalysis>(F);
  erase_if(Steps,
           [&](auto Step) { return Uniformity.isDivergent(get<0>(Step)); });
  for (auto [I, Counter, Condition] : Steps) {
    report(Severity::Remark, F, "a conditional step of a counter stays scalar");
    IRBuilder<> B(I);
    Value *Next = B.CreateBinOp(cast<BinaryOperator>(I)->getOpcode(), Counter,
                                B.getInt32(1));
    I->replaceAllUsesWith(B.CreateSelect(Condition, Next, Counter));
    I->eraseFromParent();
  }
}

/// A dynamic array that has no static ones before it starts at zero, which the
/// back end finds out too late to spare the additions.
static void dropSharedBase(Module &M) {
  auto Arrays =
      to_vector(make_filter_range(make_pointer_range(M.globals()), [](auto *G) {
        return G->getAddressSpace() == AMDGPUAS::LOCAL_ADDRESS;
      }));
  // The back end moves local arrays into LDS that it believes to be unused.
  auto HasLocalArray = [](Function &F) {
    return any_of(instructions(F), IsaPred<AllocaInst>);
  };
  if (Arrays.size() != 1 || !Arrays[0]->isDeclaration() ||
      any_of(M, HasLocalArray) || overflowsLds(M))
    return;
  report(Severity::Remark, getKernel(M),
         "the dynamic shared array is known to start at zero");
  for (Use &U : make_early_inc_range(Arrays[0]->uses()))
    if (auto *Step = dyn_cast<GetElementPtrInst>(U.getUser())) {
      Step->dropPoisonGeneratingFlags();
      U.set(Constant::getNullValue(U->getType()));
    }
}

void forge::shortenSequences(Module &M) {
  dropSharedBase(M);
  for (Function &F : M) {
    for (Instruction &I : make_early_inc_range(instructions(F)))
      for (auto [Shorten, What] :
           {std::pair(&shortenExp2, "exp2"),
            std::pair(&shortenHalfSelect, "a choice between halves"),
            std::pair(&shortenButterfly, "a step of a butterfly")})
        if (Value *Shorter = Shorten(I)) {
          report(Severity::Remark, F,
                 Twine(What) + " takes a shorter sequence");
          I.replaceAllUsesWith(Shorter);
          I.eraseFromParent();
          break;
        }
    shortenHalfSums(F);
    shortenMixedFmas(F);
    shortenHalfPairs(F);
    shortenMasks(F);
    keepCountersScalar(F);
    storeAsWords(F);
  }
}
