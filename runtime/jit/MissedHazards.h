// A machine pass that adds the wait states that LLVM 21 leaves out.
//
// The hardware forwards an accumulator only along a chain of one instruction,
// and LLVM takes it to be forwarded between any two MFMAs.
//
// And LLVM's search for an earlier instruction enters each block only once, by
// whichever path comes first. So it can miss the shorter path of a jump over a
// few instructions.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_JIT_MISSEDHAZARDS_H
#define FORGE_RUNTIME_JIT_MISSEDHAZARDS_H

#include "llvm/Pass.h"

namespace forge {

/// To run straight after post-RA-hazard-rec.
llvm::Pass *createFixMissedHazards();

} // namespace forge

#endif
