// Works out at compile time what each work-item adds to a shared address, and
// builds that again in its simplest form.
//
// Swizzles and fragment layouts hide from LLVM that two addresses are a
// constant apart, so that each would get a register of its own.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/Passes.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/memory/swizzle/AddressBuilder.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;
using namespace forge;

namespace {

/// Phis of pointers that lead to each other, and all start from one address.
struct PhiWeb {
  SmallSetVector<PHINode *, 4> Phis;
  const SharedAddress *Start = nullptr;
};

class Folder {
public:
  Folder(Function &Kernel, LLVMPasses &Passes)
      : Kernel(Kernel), Loops(Passes.get<LoopAnalysis>(Kernel)),
        Addresses(Passes.get<LLVMLaneValueAnalysis>(Kernel)) {}

  void splitPhis();
  void splitIndexPhis();
  /// Returns how many.
  unsigned foldAccesses();

private:
  bool grow(PhiWeb &Web);
  void split(const PhiWeb &Web, const LaneFormula &Formula);

  Function &Kernel;
  const LoopInfo &Loops;
  SharedAddresses &Addresses;
  SmallVector<std::pair<PHINode *, Value *>> Replacements;
};

} // namespace

/// False unless the work-items' part is the same on every edge.
bool Folder::grow(PhiWeb &Web) {
  constexpr size_t MostPhis = 32;
  for (size_t I = 0; I < Web.Phis.size(); ++I)
    for (Value *Incoming : Web.Phis[I]->incoming_values()) {
      if (isa<UndefValue>(Incoming))
        continue;
      const SharedAddress &Address = Addresses.of(Incoming);
      if (auto *Phi = dyn_cast<PHINode>(Address.Base);
          Phi && Address.Tabulated.empty() && I < MostPhis) {
        Web.Phis.insert(Phi);
        continue;
      }
      Web.Start = Web.Start ? Web.Start : &Address;
      if (!isa<GlobalVariable>(Address.Base) ||
          Address.Base != Web.Start->Base || Address.Lanes != Web.Start->Lanes)
        return false;
    }
  return Web.Start;
}

/// Only what changes is carried by the loop, which is mostly a scalar, or
/// nothing at all.
void Folder::split(const PhiWeb &Web, const LaneFormula &Formula) {
  SmallDenseMap<Value *, PHINode *> Offsets;
  for (PHINode *Phi : Web.Phis)
    Offsets[Phi] = IRBuilder<>(Phi).CreatePHI(
        Type::getInt32Ty(Phi->getContext()), Phi->getNumIncomingValues());
  for (PHINode *Phi : Web.Phis) {
    // A block that has two edges here must pass one value on both.
    SmallDenseMap<BasicBlock *, Value *> Passed;
    for (auto [Incoming, From] : zip(Phi->incoming_values(), Phi->blocks())) {
      AddressBuilder B(From->getTerminator(), Loops);
      Value *&Offset = Passed[From];
      if (isa<UndefValue>(Incoming)) {
        Offset = B.getInt32(0);
      } else if (!Offset) {
        const SharedAddress &Address = Addresses.of(Incoming);
        Terms Sum = scalesOf(Address.Variable);
        uint32_t Constant = Address.Constant;
        if (PHINode *Before = Offsets.lookup(Address.Base))
          Sum[Before] = 1;
        else
          Constant -= Web.Start->Constant;
        Offset = B.sum(B.getInt32(Constant), Sum);
      }
      Offsets[Phi]->addIncoming(Offset, From);
    }
  }
  for (PHINode *Phi : Web.Phis) {
    AddressBuilder B(&*Phi->getParent()->getFirstInsertionPt(), Loops);
    Terms Variable;
    Variable[Offsets[Phi]] = 1;
    Replacements.emplace_back(Phi,
                              B.pointer(Web.Start->Base, B.laneOffset(Formula),
                                        Variable, Formula.Constant));
  }
}

void Folder::splitPhis() {
  SmallVector<PHINode *> Phis;
  for (BasicBlock &Block : Kernel)
    for (PHINode &Phi : Block.phis())
      if (isSharedPointer(&Phi) && !Phi.getType()->isVectorTy())
        Phis.push_back(&Phi);
  SmallPtrSet<PHINode *, 16> Done;
  // The last first, since a web reaches only the phis before it.
  for (PHINode *Phi : reverse(Phis)) {
    PhiWeb Web;
    Web.Phis.insert(Phi);
    if (Done.contains(Phi) || !grow(Web))
      continue;
    if (auto Formula = LaneFormula::fit(Web.Start->fixedOffsets())) {
      split(Web, *Formula);
      Done.insert_range(Web.Phis);
    }
  }
  for (auto [Phi, Pointer] : Replacements)
    Phi->replaceAllUsesWith(Pointer);
}

/// LLVM makes one address of two that differ in their index, which a phi then
/// carries with the work-items' part in it.
void Folder::splitIndexPhis() {
  SmallSetVector<PHINode *, 4> Indices;
  for (Instruction &I : instructions(Kernel))
    for (Use &Operand : I.operands())
      if (isSharedPointer(Operand) && SharedAccess::through(Operand))
        for (const SharedAddress::Term &T : Addresses.of(Operand).Variable)
          if (auto *Phi = dyn_cast<PHINode>(T.Index.Narrow);
              Phi && Phi->getType()->isIntegerTy(32))
            Indices.insert(Phi);
  for (PHINode *Phi : Indices) {
    const SharedAddress &First = Addresses.of(Phi->getIncomingValue(0));
    std::optional<LaneFormula> Formula = LaneFormula::fit(*First.Lanes);
    if (First.Tabulated.empty() || !Formula ||
        any_of(Phi->incoming_values(), [&](Value *In) {
          return Addresses.of(In).Lanes != First.Lanes;
        }))
      continue;
    PHINode *Rest = IRBuilder<>(Phi).CreatePHI(Phi->getType(), 2);
    // A block that has two edges here must pass one value on both.
    SmallDenseMap<BasicBlock *, Value *> Passed;
    for (auto [In, From] : zip(Phi->incoming_values(), Phi->blocks())) {
      AddressBuilder B(From->getTerminator(), Loops);
      const SharedAddress &Sum = Addresses.of(In);
      if (!Passed.contains(From))
        Passed[From] = B.sum(B.getInt32(Sum.Constant + Formula->Constant),
                             scalesOf(Sum.Variable));
      Rest->addIncoming(Passed[From], From);
    }
    AddressBuilder B(&*Phi->getParent()->getFirstInsertionPt(), Loops);
    Replacements.emplace_back(Phi, B.CreateAdd(B.laneOffset(*Formula), Rest));
  }
  for (auto [Phi, Index] : Replacements)
    Phi->replaceAllUsesWith(Index);
}

unsigned Folder::foldAccesses() {
  unsigned Folded = 0;
  for (Instruction &I : instructions(Kernel))
    for (Use &Operand : I.operands()) {
      if (!isSharedPointer(Operand) || !SharedAccess::through(Operand))
        continue;
      const SharedAddress &Address = Addresses.of(Operand);
      if (Address.Tabulated.empty())
        continue;
      if (auto Formula = LaneFormula::fit(Address.fixedOffsets())) {
        AddressBuilder B(&I, Loops);
        Operand.set(B.pointer(Address.Base, B.laneOffset(*Formula),
                              scalesOf(Address.Variable), Formula->Constant));
        ++Folded;
      }
    }
  return Folded;
}

void forge::foldLaneAddresses(Module &M) {
  if (!hasSharedArrays(M))
    return;
  Function &Kernel = getKernel(M);
  LLVMPasses Passes(M);
  Passes.run(Kernel, "loop-simplify");
  Folder(Kernel, Passes).splitPhis();
  Passes.forget(Kernel);
  Folder(Kernel, Passes).splitIndexPhis();
  Passes.forget(Kernel);
  Passes.run(Kernel, "instsimplify");
  if (unsigned Folded = Folder(Kernel, Passes).foldAccesses())
    report(Severity::Remark, Kernel,
           "what each lane adds is known for " + Twine(Folded) +
               " shared addresses");
  Passes.forget(Kernel);
  Passes.run(Kernel, "early-cse,adce");
}
