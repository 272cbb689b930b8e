// LLVM's optimiser, and the passes that prepare the IR for its back end.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_BACKEND_PASSES_H
#define FORGE_PASSES_BACKEND_PASSES_H

#include "passes/kernel/LLVMPasses.h"

namespace forge {

void unrollLoads(llvm::Module &M);
/// On a kernel whose loops of MMAs Forge schedules: the counts of registers
/// above which a resident block is lost, with commas. With none, it takes as
/// few as it can.
constexpr llvm::StringLiteral RegisterBudgets = "mma-register-budgets";

/// Whether loadWholeLines would change anything.
bool hasPartlyUsedLines(llvm::Module &M);
void loadWholeLines(llvm::Module &M);

void splitAddresses(llvm::Module &M);
void optimize(llvm::Module &M);
void regroupMaxima(llvm::Module &M);
void packExponents(llvm::Module &M);
void computeBytesInWords(llvm::Module &M);
void dropRedundantGuards(llvm::Module &M);
void switchDenormalMode(llvm::Module &M);
void keepNegativeZeros(llvm::Module &M);
void shortenSequences(llvm::Module &M);
void steerBackEnd(llvm::Module &M);
void budgetRegisters(llvm::Module &M);
void chooseCuMode(llvm::Module &M);
void separateCarries(llvm::Module &M);
void widenDivisions(llvm::Module &M);
void recomputeAfterLoops(llvm::Module &M);
void tightenScalarCode(llvm::Module &M);
void mergeLdsWaits(llvm::Module &M);
void threadBranches(llvm::Module &M);
void keepSkips(llvm::Module &M);

/// \p Passes must be the one that was given \p Callbacks.
void hideShiftsFromVectorizer(llvm::PassInstrumentationCallbacks &Callbacks,
                              LLVMPasses &Passes);

// Passes inside LLVM's back end. CodeGen.cpp says where each runs.
llvm::Pass *createHideLoneAtomics();
llvm::Pass *createExpandHostAtomics(const Target &Gpu);
llvm::Pass *createMergeBackEdges();
llvm::Pass *createScopeFencedAccesses();
llvm::Pass *createGatherPhis();
llvm::Pass *createAlignPackedFmas();
llvm::Pass *createDropQuieting();
llvm::Pass *createRecomputeLaneMasks();
llvm::Pass *createRecomputeLiveness();
llvm::Pass *createScheduleMmaLoops();
llvm::Pass *createMoveSpillsBehindRejoins();
llvm::Pass *createThreadBranches();
llvm::Pass *createMergeLdsWaits();
llvm::Pass *createKeepFenceWaits();
llvm::Pass *createFixMissedHazards();
llvm::Pass *createSeparateMasksFromOperands();
llvm::Pass *createWaitAfterMaskWrites();
llvm::Pass *createWaitAroundVccHalves();

} // namespace forge

#endif
