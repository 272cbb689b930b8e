// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/swizzle/PartLayout.h"
#include "passes/analysis/ControlFlow.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Support/KnownBits.h"

using namespace llvm;
using namespace forge;

static unsigned lowestBit(Value *Term, uint32_t Scale, const DataLayout &DL,
                          KernelAnalyses Facts) {
  if (Term->getType()->isPointerTy())
    return 0;
  unsigned Zeros = computeKnownBits(Term, DL).countMinTrailingZeros();
  // Such as the offset of a ring's stage.
  if (loopDepth(Term, Facts.Loops))
    if (const auto &Tables = Facts.Reachable.of(Term)) {
      uint32_t Any = 0;
      for (const ReachableOffsets::Table &Each : *Tables)
        for (int64_t Entry : Each)
          Any |= Entry;
      Zeros = std::max<unsigned>(Zeros, countr_zero(Any));
    }
  return std::min(Zeros + countr_zero(Scale), 32U);
}

/// An offset that a loop adds whole stages to often starts at a warp's own
/// place. Returns that start and what is added, or else nulls.
static std::pair<Value *, Value *> asRunningSum(Value *Term,
                                                const LoopInfo &Loops) {
  auto *Phi = dyn_cast<PHINode>(Term);
  const Loop *L = Phi ? Loops.getLoopFor(Phi->getParent()) : nullptr;
  BinaryOperator *Next = nullptr;
  Value *Start = nullptr, *Step = nullptr;
  if (!L || L->getHeader() != Phi->getParent() ||
      Phi->getType()->getScalarSizeInBits() < 32 ||
      !matchSimpleRecurrence(Phi, Next, Start, Step) ||
      Next->getOpcode() != Instruction::Add || !L->isLoopInvariant(Start))
    return {};
  return {Start, Step};
}

static unsigned lowestChangingBit(Value *Term, uint32_t Scale,
                                  const DataLayout &DL, KernelAnalyses Facts) {
  Value *Step = asRunningSum(Term, Facts.Loops).second;
  return std::max(lowestBit(Term, Scale, DL, Facts),
                  Step ? lowestBit(Step, Scale, DL, Facts) : 0);
}

/// Whether \p Term times \p Scale is too small to wrap, also in a sum.
static bool isSmall(Value *Term, int32_t Scale, KernelAnalyses Facts) {
  if (!Term->getType()->isIntegerTy() || !Scale)
    return false;
  int64_t Most = (1 << 24) / std::abs(int64_t(Scale));
  auto Fits = [&](int64_t Number) { return -Most <= Number && Number <= Most; };
  ConstantRange Range =
      Facts.Evolution.getSignedRange(Facts.Evolution.getSCEV(Term))
          .sextOrTrunc(64);
  if (Fits(Range.getSignedMin().getSExtValue()) &&
      Fits(Range.getSignedMax().getSExtValue()))
    return true;
  const auto &Tables = Facts.Reachable.of(Term);
  return Tables &&
         all_of(*Tables, [&](const auto &Each) { return all_of(Each, Fits); });
}

/// Empty if the padding can only be taken out at run time.
static std::optional<OffsetSum> withoutPadding(OffsetSum Offset,
                                               std::optional<Padding> Unpadded,
                                               KernelAnalyses Facts) {
  if (!Unpadded)
    return Offset;
  Offset.MayWrap = Offset.MayWrap && !all_of(Offset.Variable, [&](auto Addend) {
                     return isSmall(Addend.first, Addend.second, Facts);
                   });
  std::optional<OffsetSum> Result = Unpadded->remove(Offset, Facts.Evolution);
  return Result && LaneFormula::fit(Result->Fixed) ? Result : std::nullopt;
}

static AccessSample sampleOf(const SharedAccess &Access,
                             const OffsetSum &Offset, KernelAnalyses Facts) {
  Instruction &I = Access.instruction();
  AccessSample Sample{{}, Access.piece(), Access.IsWrite, 32};
  copy(ArrayRef(Offset.Fixed).take_front(Facts.Gpu.WaveSize),
       Sample.Offsets.begin());
  for (auto [Term, Scale] : Offset.Variable) {
    const ThreadTable &Guess = Facts.Addresses.table(Term);
    for (unsigned Lane : seq(Facts.Gpu.WaveSize))
      Sample.Offsets[Lane] += Scale * Guess[Lane];
    if (loopDepth(Term, Facts.Loops) >= loopDepth(&I, Facts.Loops))
      Sample.LowestChangingBit =
          std::min(Sample.LowestChangingBit,
                   lowestChangingBit(Term, Scale, I.getDataLayout(), Facts));
  }
  return Sample;
}

/// The best swizzle after \p Unpadded, with the cost of both.
static SwizzleChoice swizzleAfter(std::optional<Padding> Unpadded,
                                  const ArrayPart &Part, unsigned Granule,
                                  KernelAnalyses Facts) {
  constexpr unsigned MostSamples = 24;
  constexpr unsigned DivisionCycles = 12;
  AccessSamples Samples;
  uint64_t Arithmetic = 0;
  DenseSet<std::tuple<BasicBlock *, size_t, uint32_t>> Bases;
  for (const SharedAccess &Access : Part.Accesses) {
    unsigned Depth = loopDepth(&Access.instruction(), Facts.Loops);
    uint64_t Weight = Access.Bytes / Access.piece() * frequencyAtDepth(Depth);
    OffsetSum Old = Part.offsetOf(Access);
    std::optional<OffsetSum> New = withoutPadding(Old, Unpadded, Facts);
    AccessSample Sample = sampleOf(Access, New ? *New : Old, Facts);
    auto Lanes = MutableArrayRef(Sample.Offsets).take_front(Facts.Gpu.WaveSize);
    if (!New) {
      Arithmetic += Weight * DivisionCycles;
      for (uint32_t &Offset : Lanes)
        Offset = Unpadded->remove(Offset);
    }
    // A swizzle is linear, so offsets that differ by a XOR conflict alike.
    for (uint32_t First = Lanes[0]; uint32_t &Offset : Lanes)
      Offset ^= First;
    // Accesses that are whole periods apart share the swizzled address.
    constexpr unsigned UsualPeriod = 1024;
    if (New && !Bases
                    .insert({Access.instruction().getParent(),
                             Access.Address->hashWithoutConstant(),
                             New->Fixed[0] % UsualPeriod})
                    .second)
      Sample.LowestChangingBit = 32;
    Samples[Sample] += Weight;
  }
  while (Samples.size() > MostSamples)
    Samples.erase(min_element(Samples, less_second()));
  SwizzleChoice Choice =
      chooseSwizzle(Facts.Gpu, Samples, Granule,
                    MinAlign(Part.Size, Facts.Gpu.LdsBanks * BankBytes));
  Choice.After += Arithmetic;
  return Choice;
}

std::optional<PartLayout> PartLayout::choose(const ArrayPart &Part,
                                             unsigned Granule,
                                             KernelAnalyses Facts) {
  SwizzleChoice Best = swizzleAfter(std::nullopt, Part, Granule, Facts);
  uint64_t Before = Best.Before;
  std::optional<Padding> Unpadded;
  // Under padding, a swizzle that suits the first wave may not suit the others,
  // and it keeps constants out of the instructions.
  if (Best.HadConflicts)
    for (Padding Candidate : Padding::candidates(Part))
      if (SwizzleChoice Choice = swizzleAfter(Candidate, Part, Granule, Facts);
          Choice.After <= Best.After)
        std::tie(Best, Unpadded) = std::pair(Choice, Candidate);
  // A small gain is not worth the registers that hold the new addresses.
  if (Best.After * 20 >= Before * 19)
    return std::nullopt;
  return PartLayout{Unpadded, Best, Part.Start};
}

PartLayout PartLayout::without(std::optional<Padding> Unpadded,
                               const ArrayPart &Part, unsigned Granule,
                               KernelAnalyses Facts) {
  return {Unpadded, swizzleAfter(Unpadded, Part, Granule, Facts), Part.Start};
}

static OffsetSum offsetInto(const ArrayPart &Part, const SharedAccess &Access,
                            uint32_t Extra) {
  OffsetSum Offset = Part.offsetOf(Access);
  for (uint32_t &Fixed : Offset.Fixed)
    Fixed += Extra;
  return Offset;
}

std::optional<Padding> forge::findUnusedPadding(const ArrayPart &Part,
                                                KernelAnalyses Facts) {
  for (Padding Candidate : Padding::candidates(Part))
    if (all_of(Part.Accesses, [&](const SharedAccess &Access) {
          return all_of(seq(Access.Bytes / Access.piece()),
                        [&](unsigned Piece) {
                          return withoutPadding(
                              offsetInto(Part, Access, Piece * Access.piece()),
                              Candidate, Facts);
                        });
        }))
      return Candidate;
  return std::nullopt;
}

/// \p Added, with each pointer as its offset in \p Array.
static Terms asIntegers(AddressBuilder &B, const Terms &Added, Value *Array) {
  Terms Integers;
  for (auto [Term, Scale] : Added)
    Integers[Term->getType()->isPointerTy()
                 ? B.CreateSub(B.CreatePtrToInt(Term, B.getInt32Ty()),
                               B.CreatePtrToInt(Array, B.getInt32Ty()))
                 : Term] += Scale;
  return Integers;
}

static Value *swizzle(AddressBuilder &B, Value *Offset,
                      const SwizzleChoice &S) {
  Value *Flipped = Offset;
  auto Terms = S.Flips.shiftsAndMasks(Dim::Offset, Dim::Offset);
  for (auto [Shift, Mask] : reverse(Terms))
    Flipped = B.CreateXor(
        Flipped, B.CreateAnd(B.CreateLShr(Offset, -Shift), Mask >> -Shift));
  return Flipped;
}

/// The work-items' part of the access's present offset, and the constant that
/// makes it \p Fixed.
static std::pair<Value *, uint32_t> buildFixed(AddressBuilder &B,
                                               const SharedAccess &Access,
                                               const LaneOffsets &Fixed,
                                               SharedAddresses &Addresses) {
  if (std::optional<LaneFormula> Formula = LaneFormula::fit(Fixed))
    return {B.laneOffset(*Formula), Formula->Constant};
  uint32_t Constant = Fixed[0];
  Terms Tabulated = scalesOf(Access.Address->Tabulated);
  for (auto [Term, Scale] : Tabulated)
    Constant -= Scale * SignExtend64(Addresses.table(Term)[0],
                                     Term->getType()->getIntegerBitWidth());
  return {B.sum(B.getInt32(0), Tabulated), Constant};
}

Value *PartLayout::pointerFor(const ArrayPart &Part, const SharedAccess &Access,
                              uint32_t Extra, KernelAnalyses Facts) const {
  AddressBuilder B(&Access.instruction(), Facts.Loops);
  OffsetSum Old = offsetInto(Part, Access, Extra);
  std::optional<OffsetSum> New = withoutPadding(Old, Unpadded, Facts);
  if (!New) {
    auto [Lanes, Constant] = buildFixed(B, Access, Old.Fixed, Facts.Addresses);
    Value *Offset = B.sum(B.CreateAdd(Lanes, B.getInt32(Constant)),
                          asIntegers(B, Old.Variable, Part.Array));
    return B.pointer(Part.Array,
                     swizzle(B, Unpadded->remove(B, Offset), Swizzled), {},
                     Start);
  }

  // Only what the swizzle reads goes through it. The rest is added after, so
  // that the swizzled part leaves the loop and constants stay immediates.
  uint32_t Period = Swizzled.Flips.size(Dim::Offset);
  Terms Low, High;
  const DataLayout &DL = Part.Array->getDataLayout();
  for (auto [Term, Scale] : asIntegers(B, New->Variable, Part.Array)) {
    bool ChangesLow =
        lowestChangingBit(Term, Scale, DL, Facts) < Log2_32(Period);
    (ChangesLow ? Low : High)[Term] += Scale;
    if (!ChangesLow && lowestBit(Term, Scale, DL, Facts) < Log2_32(Period)) {
      Value *First = asRunningSum(Term, Facts.Loops).first;
      Low[First] += Scale;
      High[First] -= Scale;
    }
  }
  LaneOffsets Final = New->Fixed;
  for (uint32_t &Offset : Final)
    Offset ^= Swizzled.Flips({.Offset = Offset}).Offset;
  if (std::optional<LaneFormula> Formula = LaneFormula::fit(Final);
      Formula && Low.empty())
    return B.pointer(Part.Array, B.laneOffset(*Formula), High,
                     Start + Formula->Constant);
  auto [Lanes, Constant] = buildFixed(B, Access, New->Fixed, Facts.Addresses);
  uint32_t Within = Constant % Period;
  Value *Offset = B.CreateAdd(B.sum(Lanes, Low), B.getInt32(Within));
  return B.pointer(Part.Array, swizzle(B, Offset, Swizzled), High,
                   Start + Constant - Within);
}
