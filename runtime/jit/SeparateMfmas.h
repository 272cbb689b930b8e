// A machine pass that puts wait states between unlike MFMAs on one accumulator.
//
// The hardware forwards an accumulator only along a chain of one instruction.
// LLVM 21 takes it to be forwarded between any two.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_JIT_SEPARATEMFMAS_H
#define FORGE_RUNTIME_JIT_SEPARATEMFMAS_H

#include "llvm/Pass.h"

namespace forge {

/// To run straight after post-RA-hazard-rec.
llvm::Pass *createSeparateMfmas();

} // namespace forge

#endif
