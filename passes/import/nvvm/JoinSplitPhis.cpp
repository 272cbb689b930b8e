// Makes one phi of those that carry parts of one value.
//
// SROA cuts a local variable wherever any access ends. So a float accumulator
// whose place later holds two halves goes round its loop in two pieces, which
// each iteration puts together and takes apart again.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/Passes.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/support/CleanUp.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

namespace {

/// A phi that receives the same bits of some whole value on every edge.
struct Part {
  PHINode *Phi;
  unsigned Shift;
};

/// The whole value on each edge, or null where a constant comes.
using Wholes = SmallVector<Value *, 4>;

} // namespace

static std::optional<Part> asPart(PHINode &Phi, Wholes &Sources) {
  std::optional<std::pair<Type *, uint64_t>> Common;
  for (Value *In : Phi.incoming_values()) {
    if (isa<ConstantInt, UndefValue>(In)) {
      Sources.push_back(nullptr);
      continue;
    }
    uint64_t Shift = 0;
    match(In, m_Trunc(m_Value(In)));
    if (Value *Shifted;
        match(In, m_LShr(m_Value(Shifted), m_ConstantInt(Shift))))
      In = Shifted;
    if (Common.value_or(std::pair(In->getType(), Shift)) !=
            std::pair(In->getType(), Shift) ||
        Shift >= In->getType()->getIntegerBitWidth())
      return std::nullopt;
    Common = {In->getType(), Shift};
    Sources.push_back(In);
  }
  return Common ? std::optional<Part>({&Phi, unsigned(Common->second)})
                : std::nullopt;
}

/// The constant of which \p Parts receive theirs from \p From, or null.
static Constant *wholeConstant(ArrayRef<Part> Parts, BasicBlock *From,
                               IntegerType *Whole) {
  auto Received = [&](const Part &P) {
    return dyn_cast<ConstantInt>(P.Phi->getIncomingValueForBlock(From));
  };
  APInt Bits(Whole->getBitWidth(), 0);
  for (const Part &P : Parts)
    if (ConstantInt *C = Received(P))
      Bits |= C->getValue().zext(Bits.getBitWidth()) << P.Shift;
  for (const Part &P : Parts)
    if (ConstantInt *C = Received(P);
        C && Bits.lshr(P.Shift).trunc(C->getBitWidth()) != C->getValue())
      return nullptr;
  return ConstantInt::get(Whole, Bits);
}

static bool join(ArrayRef<Part> Parts, Wholes Sources) {
  PHINode &First = *Parts.front().Phi;
  auto *Whole = cast<IntegerType>(
      (*find_if(Sources, [](Value *V) { return V; }))->getType());
  for (auto [Source, From] : zip_equal(Sources, First.blocks()))
    if (!Source)
      Source = wholeConstant(Parts, From, Whole);
  if (is_contained(Sources, nullptr))
    return false;
  PHINode *Joined = IRBuilder<>(&First).CreatePHI(Whole, Sources.size());
  for (auto [Source, From] : zip_equal(Sources, First.blocks()))
    Joined->addIncoming(Source, From);
  IRBuilder<> B(&*First.getParent()->getFirstInsertionPt());
  for (auto [Phi, Shift] : Parts)
    Phi->replaceAllUsesWith(
        B.CreateTrunc(B.CreateLShr(Joined, Shift), Phi->getType()));
  return true;
}

static unsigned joinIn(BasicBlock &Block) {
  MapVector<Wholes, SmallVector<Part, 2>> Groups;
  for (PHINode &Phi : Block.phis()) {
    Wholes Sources;
    if (Phi.getType()->isIntegerTy() && !Phi.use_empty() &&
        equal(Phi.blocks(), Block.phis().begin()->blocks()))
      if (std::optional<Part> Found = asPart(Phi, Sources))
        Groups[Sources].push_back(*Found);
  }
  return count_if(Groups, [](auto &Group) {
    auto &[Sources, Parts] = Group;
    return any_of(Parts, [&](Part P) { return P.Shift != Parts[0].Shift; }) &&
           join(Parts, Sources);
  });
}

void forge::joinSplitPhis(Module &M) {
  LLVMPasses Passes(M);
  for (Function &F : M) {
    unsigned Joined = 0;
    for (BasicBlock &Block : F)
      Joined += joinIn(Block);
    if (!Joined)
      continue;
    report(Severity::Remark, F,
           Twine(Joined) + " values cross a branch whole, not in pieces");
    cleanUp(F, Passes);
  }
}
