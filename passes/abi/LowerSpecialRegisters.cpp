// Lowers the special registers whose value all threads of a block share.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/abi/Passes.h"
#include "passes/import/Passes.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Rewrite.h"
#include "passes/support/Workgroups.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"

using namespace llvm;
using namespace forge;

static Value *readAxis(IRBuilder<> &B, Hidden X, unsigned Axis) {
  return readHidden(B, static_cast<Hidden>(static_cast<unsigned>(X) + Axis));
}

/// The blocks of a cluster have consecutive tickets, so that they are resident
/// together. See numberWorkgroupsByTicket.
static Value *indexInClusters(IRBuilder<> &B, unsigned Axis,
                              const KernelConfig &Config) {
  Value *Flat = flatWorkgroupId(B),
        *Blocks = B.getInt32(Config.clusterBlocks());
  Value *Cluster = B.CreateUDiv(Flat, Blocks),
        *Rank = B.CreateURem(Flat, Blocks);
  for (unsigned Lower = 0;; ++Lower) {
    Value *Size = B.getInt32(Config.clusterSize(Lower));
    Value *Clusters = B.CreateUDiv(workgroupCount(B, Lower), Size);
    if (Lower == Axis) {
      Value *First = B.CreateMul(B.CreateURem(Cluster, Clusters), Size);
      return B.CreateAdd(First, B.CreateURem(Rank, Size));
    }
    Cluster = B.CreateUDiv(Cluster, Clusters);
    Rank = B.CreateUDiv(Rank, Size);
  }
}

static Value *blockIndex(IRBuilder<> &B, unsigned Axis,
                         const KernelConfig &Config) {
  Value *Index = Config.clusterBlocks() > Config.clusterSize(0)
                     ? indexInClusters(B, Axis, Config)
                     : workgroupId(B, Axis);
  if (Config.SplitGrid)
    return B.CreateNUWAdd(Index, readAxis(B, Hidden::FirstBlockX, Axis));
  return Index;
}

static Value *gridSize(IRBuilder<> &B, unsigned Axis,
                       const KernelConfig &Config) {
  if (Config.SplitGrid)
    return readAxis(B, Hidden::GridX, Axis);
  return workgroupCount(B, Axis);
}

/// The hardware's own ids are sparse, and code uses %smid as an index below
/// %nsmid. PTX promises no more than that of it.
static Value *multiprocessorId(IRBuilder<> &B, const KernelConfig &Config) {
  Value *Block = blockIndex(B, 2, Config);
  for (unsigned Axis : {1, 0}) {
    Block = B.CreateMul(Block, gridSize(B, Axis, Config));
    Block = B.CreateAdd(Block, blockIndex(B, Axis, Config));
  }
  return B.CreateURem(Block, readHidden(B, Hidden::ComputeUnits));
}

static Value *nanoseconds(IRBuilder<> &B, const forge::Target &Gpu) {
  unsigned TickNanoseconds = Gpu.Generation & (CDNA1 | CDNA2) ? 40 : 10;
  return B.CreateMul(B.CreateIntrinsic(Intrinsic::readsteadycounter, {}),
                     B.getInt64(TickNanoseconds));
}

/// RDNA's cycle counter wraps after 20 bits, which would break timed waits, so
/// there the clock runs at a nominal 2 GHz.
static Value *cycles(IRBuilder<> &B, const forge::Target &Gpu) {
  if (Gpu.Generation & (CDNA1 | CDNA2 | CDNA3 | CDNA4))
    return B.CreateIntrinsic(Intrinsic::readcyclecounter, {});
  return B.CreateShl(nanoseconds(B, Gpu), 1);
}

/// PTX allows any time from none to twice what is asked. A unit of s_sleep is
/// 64 cycles.
static Value *sleep(IRBuilder<> &B, CallInst &Call) {
  auto *Time = dyn_cast<ConstantInt>(Call.getArgOperand(0));
  return B.CreateIntrinsic(
      Intrinsic::amdgcn_s_sleep,
      B.getInt32(Time ? std::min<uint64_t>(Time->getZExtValue() / 64, 127)
                      : 1));
}

void forge::lowerSpecialRegisters(Module &M) {
  // The passes since lower-ids may have asked for the block's size.
  lowerIds(M);

  KernelConfig Config = getConfig(M);
  auto Replace = [&](const Twine &Name, auto Build) {
    replaceCalls(M, Name, [&](IRBuilder<> &B, CallInst &Call) {
      return B.CreateTrunc(Build(B), Call.getType());
    });
  };
  auto Lower = [&](const Twine &Register, auto Build) {
    Replace(prefixOf(Builtin::SpecialRegister) + Register, Build);
  };
  for (unsigned Axis = 0; Axis < 3; ++Axis) {
    Lower("ctaid." + Twine("xyz"[Axis]),
          [&](IRBuilder<> &B) { return blockIndex(B, Axis, Config); });
    Lower("nctaid." + Twine("xyz"[Axis]),
          [&](IRBuilder<> &B) { return gridSize(B, Axis, Config); });
  }
  Lower("smid", [&](IRBuilder<> &B) { return multiprocessorId(B, Config); });
  Lower("nsmid",
        [](IRBuilder<> &B) { return readHidden(B, Hidden::ComputeUnits); });
  for (StringRef Clock : {"clock", "clock64"})
    Lower(Clock, [&](IRBuilder<> &B) { return cycles(B, *Config.Gpu); });
  Lower("globaltimer",
        [&](IRBuilder<> &B) { return nanoseconds(B, *Config.Gpu); });

  // Cooperative groups reads the halves of its grid barrier's address here.
  auto Workspace = [](IRBuilder<> &B) {
    return B.CreatePtrToInt(readHidden(B, Hidden::GridWorkspace),
                            B.getInt64Ty());
  };
  Lower("envreg1",
        [&](IRBuilder<> &B) { return B.CreateLShr(Workspace(B), 32); });
  Lower("envreg2", Workspace);

  auto DynamicBytes = [&](IRBuilder<> &B) -> Value * {
    if (Config.DynamicSharedBytes)
      return B.getInt32(*Config.DynamicSharedBytes);
    return readHidden(B, Hidden::DynamicSharedBytes);
  };
  Replace("forge.sreg.dynamic_smem_size", DynamicBytes);
  Replace("forge.sreg.total_smem_size", [&](IRBuilder<> &B) {
    Value *Static = B.CreateIntrinsic(Intrinsic::amdgcn_groupstaticsize, {});
    return B.CreateAdd(Static, DynamicBytes(B));
  });
  // Each cluster has a word before the blocks' shared memory and their ticket.
  Replace("forge.sreg.cluster_barrier", [&](IRBuilder<> &B) {
    Value *Cluster =
        B.CreateUDiv(flatWorkgroupId(B), B.getInt32(Config.clusterBlocks()));
    Value *Word =
        B.CreateGEP(B.getInt64Ty(), readHidden(B, Hidden::SharedWorkspace),
                    B.CreateSub(B.getInt32(-2), Cluster));
    return B.CreatePtrToInt(Word, B.getInt64Ty());
  });
  replaceCalls(M, "llvm.nvvm.nanosleep", sleep);
}
