// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/barriers/BlockAlignment.h"
#include "passes/memory/barriers/GlobalAccesses.h"
#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

using namespace llvm;
using namespace forge;

/// With such an access, threads can order a store between their loads.
static bool canSynchronise(const Instruction &I) {
  return (I.isAtomic() || I.isVolatile()) && !I.use_empty();
}

/// Whether threads may get different results from equal operands.
static bool varies(const Instruction &I, bool KernelSynchronises) {
  if (const auto *Load = dyn_cast<LoadInst>(&I)) {
    unsigned Space = Load->getPointerAddressSpace();
    return Space != AMDGPUAS::CONSTANT_ADDRESS &&
           (Space != AMDGPUAS::GLOBAL_ADDRESS || KernelSynchronises);
  }
  if (const auto *Call = dyn_cast<IntrinsicInst>(&I))
    return !isTriviallyVectorizable(Call->getIntrinsicID()) &&
           !is_contained({Intrinsic::amdgcn_workgroup_id_x,
                          Intrinsic::amdgcn_workgroup_id_y,
                          Intrinsic::amdgcn_workgroup_id_z,
                          Intrinsic::amdgcn_implicitarg_ptr,
                          Intrinsic::amdgcn_readfirstlane},
                         Call->getIntrinsicID());
  return isa<CallInst, AllocaInst>(I) || I.mayReadOrWriteMemory();
}

static bool hasBarrier(const BasicBlock *Block) {
  return any_of(*Block, isBarrier);
}

std::optional<EarlyExits>
forge::alignBarriers(Function &Kernel, const PostDominatorTree &PostDominators,
                     BasicBlock *Until) {
  df_iterator_default_set<BasicBlock *> BeforeBarrier, Matters;
  auto AddEarlier = [](BasicBlock *Block, auto &Set) {
    for ([[maybe_unused]] BasicBlock *Earlier :
         inverse_depth_first_ext(Block, Set))
      ;
  };
  for (BasicBlock &Block : Kernel)
    if (hasBarrier(&Block)) {
      AddEarlier(&Block, BeforeBarrier);
      AddEarlier(Until ? Until : &Block, Matters);
    }

  SetVector<Instruction *> Varying;
  bool Synchronises = any_of(instructions(Kernel), canSynchronise);
  for (Instruction &I : instructions(Kernel))
    if (varies(I, Synchronises))
      Varying.insert(&I);

  EarlyExits Exits;
  for (size_t Next = 0; Next < Varying.size(); ++Next) {
    Instruction *I = Varying[Next];
    for (User *By : I->users())
      Varying.insert(cast<Instruction>(By));
    BasicBlock *Fork = I->getParent();
    if (!I->isTerminator() || !Matters.contains(Fork))
      continue;
    unsigned Staying = 0;
    for (BasicBlock *To : successors(Fork))
      if (BeforeBarrier.contains(To))
        ++Staying;
      else
        Exits[Fork].push_back(To);
    if (Staying < 2)
      continue;
    BasicBlock *Join = PostDominators[Fork]->getIDom()->getBlock();
    if (!Join)
      return std::nullopt;
    Varying.insert_range(make_pointer_range(Join->phis()));
    df_iterator_default_set<BasicBlock *> Seen;
    Seen.insert(Join);
    for (BasicBlock *To : successors(Fork))
      for (BasicBlock *Arm : depth_first_ext(To, Seen)) {
        if (hasBarrier(Arm))
          return std::nullopt;
        Varying.insert_range(make_pointer_range(*Arm));
      }
  }
  return Exits;
}

bool forge::exitsPublish(const EarlyExits &Exits) {
  df_iterator_default_set<BasicBlock *> Seen;
  for (const auto &Targets : make_second_range(Exits))
    for (BasicBlock *Exit : Targets)
      for (BasicBlock *Reached : depth_first_ext(Exit, Seen))
        if (any_of(*Reached, mayPublish))
          return true;
  return false;
}
