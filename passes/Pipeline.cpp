// The whole pipeline, one named step a line. Each stage ends with its contract.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/Pipeline.h"
#include "passes/Contracts.h"
#include "passes/abi/Passes.h"
#include "passes/backend/Passes.h"
#include "passes/fragments/Passes.h"
#include "passes/hopper/Passes.h"
#include "passes/import/Passes.h"
#include "passes/kernel/Unsupported.h"
#include "passes/memory/Passes.h"
#include "passes/waves/Passes.h"

using namespace forge;

llvm::ArrayRef<Step> forge::pipeline() {
  using enum StepKind;
  // clang-format off
  static const Step Steps[] = {
      // Import: NVVM IR becomes plain, inlined IR for AMDGPU.
      {"mark-convergent", markConvergent, "Keep LLVM from moving what lanes do together"},
      {"strip-annotations", stripAnnotations, "Read the launch bounds, and drop what only NVIDIA's back end reads"},
      {"clamp-arithmetic", clampArithmetic, "Give long shifts and large float-to-integer conversions NVIDIA's results"},
      {"prepare-globals", prepareGlobals, "Leave variables to the runtime, and merge the dynamic shared arrays"},
      {"lower-parameters", lowerParameters, "Make pointer parameters global, and read structs from the argument segment"},
      {"inline-calls", inlineCalls, "Inline everything but recursion, and promote local variables"},
      {"upgrade-intrinsics", upgradeIntrinsics, "Give libNVVM's shuffles, votes and matches LLVM's spelling"},
      {"lower-function-pointers", lowerFunctionPointers, "Turn function addresses into numbers, and indirect calls into switches"},
      {"flush-passed-floats", flushPassedFloats, "Under -ftz=true, flush the results of negation, fabsf and fmodf"},
      {"lower-inline-ptx", lowerInlinePtx, "Parse inline PTX, and replace it with IR"},
      {"lower-nvvm-intrinsics", lowerNvvmIntrinsics, "Lower the NVVM intrinsics that involve one thread only"},
      {"lower-libdevice", lowerLibdevice, "Turn __nv_* calls into IR, or into calls of ROCm's math library"},
      {"lower-exits", lowerExits, "Turn PTX's exit into a return"},
      {"lower-clusters", lowerClusters, "Derive a cluster's registers from the block's, and build its barrier"},
      {"lower-ids", lowerIds, "Derive thread, lane and warp ids from the flat thread number"},
      {"freeze-layout", freezeLayout, "Spell out in bytes the types that AMDGPU would lay out differently"},
      {"retarget", retarget, "Take AMDGPU's triple, data layout and address spaces"},
      {"simplify", simplify, "Infer address spaces, fold, and put loops in canonical form"},
      {"unroll-loops", unrollLoops, "Unroll constant loops that index local arrays or ask for it", Optimization},
      {"retile-wgmma", retileWgmma, "Let a warpgroup's warps share rows, so that each reads only a part of B", Optimization},
      {"split-wgmma", splitWgmma, "Turn the wgmmas that could have been retiled into each warp's ldmatrix and mma"},
      {"join-split-phis", joinSplitPhis, "Make one phi of those that carry parts of one value", Optimization},
      {"unswitch-guards", unswitchGuards, "Move a bounds check out of a loop of warp operations", Optimization},
      {"choose-fused-products", chooseFusedProducts, "In a sum of two products, fuse the one that nvcc would"},
      {"specialise-tensor-copies", specialiseTensorCopies, "Compile a tensor copy for the box of the map that the launch passes", Optimization},
      {"link-device-library", linkDeviceLibrary, "Supply printf, assert, malloc, free, and the cluster's barrier"},
      {"eliminate-recursion", eliminateRecursion, "Turn recursion in which threads may wait, meet or never return into a loop with its own stack"},
      {"split-aggregates", splitAggregates, "Give each field of a struct its own phi or select"},
      {"recover-shared-pointers", recoverSharedPointers, "Turn 32-bit shared addresses back into pointers", Optimization},
      {"report-unsupported", reportUnsupported, "Report the unsupported constructs that the kernel reaches", Check},
      {"version-saturation", versionSaturation, "Run a loop of integer MMAs without saturation while no sum can overflow", Optimization},
      {"unroll-products", unrollProducts, "Unroll K loops whose iterations can join into MMAs of a wider K", Optimization},
      {"resolve-matrix-pointers", resolveMatrixPointers, "Infer the address spaces and distances of fragment pointers", Optimization},
      {"fix-irreducible-flow", fixIrreducibleFlow, "Give each cycle a single entry"},
      {"mark-endless-loops", markEndlessLoops, "In a kernel that can trap, mark the loops that may never end"},
      {"expand-small-copies", expandSmallCopies, "Turn the memcpy of a float4 or the like into a load and a store", Optimization},
      {"verify-import", verifyImport, "The IR is AMDGPU's, with direct calls, loops of one entry, one thread number, and every cross-lane call convergent", Contract},

      // Raise: what lanes do together becomes forge ops, in MLIR.
      {createRaiseWarp},
      {createRaiseMemory},
      {createDropWgmmaWaits, Optimization},
      {createExpandWgmma},
      {createRunOthersFirst, Optimization},
      {createDeferCompletions, Optimization},
      {createPredicateCopies, Optimization},
      {createRaiseMatrix},
      {createJoinMma, Optimization},
      {createFormFragments, Optimization},
      {createForwardLdmatrix, Optimization},
      {createWidenAccumulators},
      {createUnpipelineOperands, Optimization},
      {createSinkUnpacks, Optimization},
      {createCheckPositions, Check},
      {createJoinMma, Optimization},
      {createOrderLanes, Optimization},
      {createRegroupScans, Optimization},
      {"verify-raise", "Every warp operation, barrier, cp.async and matrix operation is a forge op, and none knows the hardware's lanes", verifyRaise},

      // Map: warps get their places in waves, and fragments their layouts.
      {createChooseMapping},
      {createExpandBarriers},
      {createExpandMBarriers},
      {createAllocateSharedMemory},
      {createScheduleLanes, Check},
      {createEnlistLanes, Optimization},
      {createFoldElections, Optimization},
      {createSleepInWaits, Optimization},
      {createApplyTwinRules},
      {createSelectInstructions},
      {createAssignLayouts},
      {createJoinMma, Optimization},
      {createRotateMmas, Optimization},
      {createOrderAccesses},
      {"verify-map", "The mapping is chosen, shared memory is allocated, only plain barriers are left, and every fragment has a layout", verifyMap},

      // Lower: forge ops and CUDA's ABI become AMD's.
      {createLowerMatrix},
      {createSplitTwins, Optimization},
      {createSpreadCopies, Optimization},
      {createLowerAsyncCopies},
      {createLowerWarpOps},
      {createRelaxPermutes, Optimization},
      {createScalarizeUniform, Optimization},
      {createMarkPollingLoops},
      {createLowerWaveOps},
      {"narrow-barriers", narrowBarriers, "Limit to LDS the barrier fences that order no global access", Optimization},
      {"overlap-async-copies", overlapAsyncCopies, "Put off the store of each cp.async until its wait", Optimization},
      {"finish-async-copies", finishAsyncCopies, "Do at once each cp.async that was not put off, and remove the commits and waits"},
      {"expand-bulk-copies", expandBulkCopies, "Do each bulk or tensor copy with all the lanes that are there"},
      {"lower-late-intrinsics", lowerNvvmIntrinsics, "Lower the NVVM arithmetic that the matrix passes added"},
      {"link-math", linkMath, "Link the functions of ROCm's math library that the kernel calls"},
      {"lower-special-registers", lowerSpecialRegisters, "Lower block ids, grid sizes, clocks and the other special registers"},
      {"lower-variables", lowerVariables, "Reach device variables through hidden arguments"},
      {"batch-atomic-sums", batchAtomicSums, "Overlap the compare-and-swap loops of successive atomic sums", Optimization},
      {"flush-atomic-sums", flushAtomicSums, "Flush subnormals in atomic sums of floats in global memory"},
      {"lower-atomics", lowerAtomics, "Give atomics and fences AMD's scopes"},
      {"lower-kernel-abi", lowerKernelAbi, "Append the hidden arguments, and state the launch size"},
      {"check-leftovers", checkLeftovers, "Report every intrinsic, inline assembly and function that nothing lowered", Check},
      {"verify-lower", verifyLower, "Only LLVM's and AMD's intrinsics are called, and arithmetic that must keep subnormals", Contract},

      // Optimise: LLVM's passes, and what they would miss.
      {"unroll-loads", unrollLoads, "Unroll small loops of loads whose bound is known only at run time", Optimization},
      {"split-addresses", splitAddresses, "Leave to the scalar unit the part of each address that a wave shares", Optimization},
      {"optimize", optimize, "Run LLVM's optimiser", NeedsValidKernel},
      {"drop-redundant-guards", dropRedundantGuards, "Remove flushes, the quieting of NaNs, and range and null checks, that AMD's instructions make needless", Optimization},
      {"compute-bytes-in-words", computeBytesInWords, "Add and compare four bytes without taking their word apart", Optimization},
      {"regroup-maxima", regroupMaxima, "Take a maximum or minimum before its operands are scaled or converted", Optimization},
      {"pack-exponents", packExponents, "On CDNA, compute the operands of two exponentials with packed instructions", Optimization},
      {"switch-denormal-mode", switchDenormalMode, "Under -ftz=true, keep subnormals where NVIDIA's instructions do"},
      {"keep-negative-zeros", keepNegativeZeros, "Keep the back end from giving a zero the wrong sign"},
      {"fold-lane-addresses", foldLaneAddresses, "Compute at compile time what each lane adds to a shared address", Optimization},
      {"swizzle-shared-memory", swizzleSharedMemory, "Lay shared arrays out again where their accesses conflict in the banks", Optimization},
      {"prefetch-loads", prefetchLoads, "In a loop of MMAs, load from global memory one iteration ahead", Optimization},
      {"drop-barriers", dropBarriers, "Remove from a loop of MMAs the barriers that order nothing", Optimization},
      {"lower-guarded-stores", lowerGuardedStores, "Send the store of a cp.async that did not run to a spare word, or branch around it"},
      {"batch-copies", batchCopies, "Issue the loads of several copies to shared memory before the first store", Optimization},
      {"shorten-sequences", shortenSequences, "Take fewer instructions than the back end for exp2, butterflies and unpacking weights", Optimization},
      {"steer-back-end", steerBackEnd, "Have the back end interleave a loop's MMAs with its other instructions", Optimization},
      {"budget-registers", budgetRegisters, "Let that schedule spend the registers that cost no resident block", Optimization},
      {"verify-optimise", verifyOptimise, "Only LLVM's and AMD's intrinsics are called", Contract},

      // Emit: what must come last before code generation.
      {"spill-shared-memory", spillSharedMemory, "Put the dynamic shared memory that the LDS cannot hold in global memory"},
      {"recompute-after-loops", recomputeAfterLoops, "Compute again after a loop of MMAs what would only pass through it in a register", Optimization},
      {"separate-carries", separateCarries, "Keep the back end from merging a sum into an addition whose carry is used"},
      {"widen-divisions", widenDivisions, "Keep the back end from dividing integers as floats where that is inexact"},
      {"place-own-words", placeOwnWords, "Put Forge's shared variables where they move none of the kernel's"},
      {"fix-late-irreducible-flow", fixIrreducibleFlow, "Give a single entry to the cycles that the optimiser gave several"},
      {"check-stack", checkStack, "Trap where recursion or alloca would overflow the stack"},
      {"fix-dynamic-allocas", fixDynamicAllocas, "Correct the back end's address or size of an alloca that grows the stack"},
      {"lower-traps", lowerTraps, "Make a trap tell the host, and end its wave but not the process"},
      {"propagate-traps", propagateTraps, "End every wave of a launch, and the launches behind it, after a trap"},
      {"rejoin-traps", rejoinTraps, "Keep the back end from putting a trap off until the other lanes have ended"},
      {"load-whole-lines", loadWholeLines, "In a loop of MMAs, load together what successive iterations read of one cache line", Optimization},
      {"choose-cu-mode", chooseCuMode, "On RDNA, keep a block of MMAs on one compute unit, near its LDS", Optimization},
      {"tighten-scalar-code", tightenScalarCode, "Count while a pipeline's poll is on its way, and move uniform comparisons to their uses", Optimization},
      {"merge-lds-waits", mergeLdsWaits, "On CDNA, have the back end signal through the LDS without first waiting for it", Optimization},
      {"thread-branches", threadBranches, "Have the back end bypass the flags that it makes of uniform branches", Optimization},
      {"keep-skips", keepSkips, "Keep s_cbranch_execz before matrix instructions, which ignore EXEC"},
      {"verify-emit", verifyEmit, "The same, and every loop has one entry. Code generation follows", Contract},
  };
  // clang-format on
  return Steps;
}
