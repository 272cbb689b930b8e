// A back-end pass that keeps LLVM from combining the lanes' sums of an atomic
// that only one lane runs. It does so wherever it sees a uniform address, at a
// cost of about ten instructions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/Passes.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/support/EmptyAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Pass.h"

using namespace llvm;
using namespace forge;

namespace {

struct HideLoneAtomics : FunctionPass {
  static inline char ID;

  HideLoneAtomics() : FunctionPass(ID) {}
  StringRef getPassName() const override { return "Hide lone atomics"; }

  bool runOnFunction(Function &F) override {
    for (Instruction &I : instructions(F))
      if (I.hasMetadata(LoneAtomicMetadata)) {
        IRBuilder<> B(&I);
        Use &Address = I.getOperandUse(0);
        Address = createEmptyAsm(B, Address->getType(), "=v,0", Address.get());
      }
    return true;
  }
};

} // namespace

Pass *forge::createHideLoneAtomics() { return new HideLoneAtomics; }
