// Repeats a map's body for each of a lane's elements.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "mlir/IR/IRMapping.h"
#include "passes/fragments/layout/Widening.h"
#include "passes/fragments/lower/Lowering.h"

using namespace mlir;
using namespace forge;

/// The constant that \p Map only XORs each element with, if that is all it
/// does.
static std::optional<uint64_t> flippedBits(MapOp Map) {
  Block &Body = Map.getBody().front();
  auto Flip = Body.getTerminator()->getOperand(0).getDefiningOp<LLVM::XOrOp>();
  if (!Flip || Body.getNumArguments() != 1 ||
      Flip.getLhs() != Body.getArgument(0))
    return std::nullopt;
  return constantOf(Flip.getRhs());
}

/// Whether packed instructions can do two elements at once. LLVM's vectoriser
/// would pair others, which then have to be moved together.
static bool runsInPairs(MapOp Map, const KernelConfig &Config) {
  Block &Body = Map.getBody().front();
  auto IsWord = [](Type T) { return T.isF32() || T.isInteger(32); };
  return Config.Gpu->Generation & (CDNA2 | CDNA3 | CDNA4) &&
         Map.getType().getLayout().size(Dim::Register) > 1 &&
         llvm::all_of(Body.getArgumentTypes(), IsWord) &&
         llvm::all_of(Body.without_terminator(), [&](Operation &Op) {
           return isa<LLVM::FAddOp, LLVM::FSubOp, LLVM::FMulOp, LLVM::FMAOp,
                      LLVM::SIToFPOp, LLVM::BitcastOp, LLVM::ConstantOp>(Op) &&
                  IsWord(Op.getResult(0).getType());
         });
}

static Value twice(Emitter &E, Value Word) {
  return E.bitcast(E.makeVector({E.asInteger(Word), E.asInteger(Word)}),
                   VectorType::get(2, Word.getType()));
}

static Registers mapPairs(Emitter &E, MapOp Map, HeldRegisters Held) {
  Block &Body = Map.getBody().front();
  SmallVector<Value> Elements;
  for (unsigned Slot = 0; Slot < Map.getType().getLayout().size(Dim::Register);
       Slot += 2) {
    IRMapping Pairs;
    for (auto [Argument, Input] :
         llvm::zip(Body.getArguments(), Map.getInputs()))
      Pairs.map(Argument, isFragment(Input)
                              ? E.makeVector({Held(Input).part(E, Slot),
                                              Held(Input).part(E, Slot + 1)})
                              : twice(E, Input));
    for (Operation &Op : Body.without_terminator()) {
      Value Copy = E.clone(Op, Pairs)->getResult(0);
      if (isa<LLVM::ConstantOp>(Op))
        Pairs.map(Op.getResult(0), twice(E, Copy));
      else
        Copy.setType(VectorType::get(2, Copy.getType()));
    }
    llvm::append_range(
        Elements,
        E.splitBits(Pairs.lookup(Body.getTerminator()->getOperand(0)), 32));
  }
  return Registers::fromParts(E, 32, Elements);
}

/// Whether \p Rounded is a sum that the next step carries on.
static bool isCarriedOn(Value Rounded) {
  auto IsRounding = [](Operation *Op) {
    return isa<MapOp>(Op) && cast<MapOp>(Op).getType().getBits() == 16;
  };
  return llvm::any_of(Rounded.getUsers(), [&](Operation *User) {
    auto Next = dyn_cast<MapOp>(User);
    return isa<ToEdgeOp>(User) || IsRounding(User) ||
           (Next && llvm::any_of(Next->getUsers(), IsRounding));
  });
}

Registers forge::lowerMap(Emitter &E, MapOp Map, HeldRegisters Held,
                          const KernelConfig &Config) {
  // LLVM would not see that bytes or bits can stay in their registers for this.
  if (std::optional<uint64_t> Bits = flippedBits(Map)) {
    Registers Flipped = Held(Map.getOperand(0));
    APInt Pattern =
        APInt::getSplat(registerBits(Flipped.Bits), APInt(Flipped.Bits, *Bits));
    for (Value &Word : Flipped.Words)
      Word = E.bitXor(Word, Pattern.getZExtValue());
    return Flipped;
  }
  if (onlyWidensNibbles(Map)) {
    const Registers &Nibbles = Held(Map.getOperand(0));
    Registers Halves{16, Nibbles.Count};
    for (Value Word : Nibbles.Words)
      Halves.Words.append(nibblesToHalves(E, Word));
    Halves.Words.resize(registerCount(Halves.Count, Halves.Bits));
    return Halves;
  }
  if (runsInPairs(Map, Config))
    return mapPairs(E, Map, Held);
  Block &Body = Map.getBody().front();
  SmallVector<Value> Elements;
  for (unsigned Slot :
       llvm::seq(Map.getType().getLayout().size(Dim::Register))) {
    IRMapping Copies;
    for (auto [Argument, Input] :
         llvm::zip(Body.getArguments(), Map.getInputs()))
      Copies.map(Argument,
                 isFragment(Input) ? Held(Input).part(E, Slot) : Input);
    for (Operation &Op : Body.without_terminator())
      E.clone(Op, Copies);
    Elements.push_back(Copies.lookup(Body.getTerminator()->getOperand(0)));
  }
  Registers Result = Registers::fromParts(E, Map.getType().getBits(), Elements);
  // LLVM would keep rounded sums one to a register, or put off their rounding
  // to the loop's next iteration, and so need twice the registers.
  if (Result.Bits == 16 && isCarriedOn(Map) &&
      withoutBitcasts(Elements[0]).getDefiningOp<LLVM::FPTruncOp>())
    for (Value &Word : Result.Words) {
      Type Halves = VectorType::get(2, E.getF16Type());
      Word = E.asInteger(E.intrinsic("llvm.arithmetic.fence", Halves,
                                     E.bitcast(Word, Halves)));
    }
  return Result;
}
