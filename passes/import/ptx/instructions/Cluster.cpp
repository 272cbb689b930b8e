// Thread block clusters. A shared address can name a block of the cluster in
// its top byte; see ClusterRankShift.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/ptx/instructions/Table.h"
#include "passes/kernel/DeviceLibrary.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/support/EmptyAsm.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

/// forge-cc looks for unsupported constructs without a configuration.
unsigned ptx::clusterBlocks(Operation &Op) {
  Module &M = *Op.function().getParent();
  bool IsConfigured =
      any_of(M, [](Function &F) { return F.hasFnAttribute("forge-cluster"); });
  return IsConfigured ? getConfig(M).clusterBlocks() : 1;
}

static bool hasPeers(Operation &Op) { return clusterBlocks(Op) > 1; }

StringRef ptx::clusterScope(Operation &Op) {
  return hasPeers(Op) ? "device" : "block";
}

Value *ptx::ownRank(Operation &Op) {
  if (!hasPeers(Op))
    return Op.B.getInt32(0);
  return Op.B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_cluster_ctarank,
                              {});
}

static Value *sharedAddress(IRBuilderBase &B, Value *Pointer) {
  return B.CreatePtrToInt(B.CreateAddrSpaceCast(Pointer, B.getPtrTy(Shared)),
                          B.getInt32Ty());
}

Value *ptx::rankOf(Operation &Op, Value *Pointer) {
  IRBuilder<> &B = Op.B;
  if (!hasPeers(Op))
    return B.getInt32(0);
  Value *Named = B.CreateLShr(sharedAddress(B, Pointer), ClusterRankShift);
  return B.CreateSelect(B.CreateIsNull(Named), ownRank(Op),
                        B.CreateSub(Named, B.getInt32(1)));
}

Value *ptx::mapToBlock(Operation &Op, Value *Pointer, Value *Rank) {
  IRBuilder<> &B = Op.B;
  if (!hasPeers(Op))
    return Pointer;
  Value *Address = B.CreateOr(
      B.CreateAnd(sharedAddress(B, Pointer), (1 << ClusterRankShift) - 1),
      B.CreateShl(B.CreateAdd(Rank, B.getInt32(1)), ClusterRankShift));
  // The rank may be the block's own, so LLVM must not see the two apart.
  Value *Hidden = createEmptyAsm(B, B.getInt32Ty(), "=v,0", Address);
  return B.CreateAddrSpaceCast(B.CreateIntToPtr(Hidden, B.getPtrTy(Shared)),
                               Pointer->getType());
}

static void lowerMap(Operation &Op) {
  Value *Pointer = Op.readPointer(Op.operand(1), takeSpace(Op));
  Op.write(mapToBlock(Op, Pointer, Op.read(2, U32)));
}

static void lowerGetRank(Operation &Op) {
  Op.write(rankOf(Op, Op.readPointer(Op.operand(1), takeSpace(Op))));
}

/// For lower-clusters, which gives each the strongest order.
template <Intrinsic::ID ID>
static void lowerBarrier(Operation &Op) {
  Op.takeAny({"release", "relaxed", "acquire"});
  Op.take("aligned");
  Op.B.CreateIntrinsic(ID, {});
}

/// A request to take over another cluster's work may always fail, and here
/// does.
static void lowerTryCancel(Operation &Op) {
  IRBuilder<> &B = Op.B;
  Op.require("async");
  Op.require("mbarrier::complete_tx::bytes");
  AddressSpace Space = takeSpace(Op);
  Value *Response = Op.readAddress(0, Space),
        *Object = Op.readAddress(1, Space);
  bool ToAll = Op.take("multicast::cluster::all");
  for (unsigned Index : seq(ToAll ? clusterBlocks(Op) : 1)) {
    Value *Rank = ToAll ? B.getInt32(Index) : ownRank(Op);
    B.CreateAlignedStore(Constant::getNullValue(Op.type()),
                         mapToBlock(Op, Response, Rank), Align(16));
    completeTransaction(Op, mapToBlock(Op, Object, Rank), B.getInt32(16));
  }
}

static void lowerQueryCancel(Operation &Op) {
  StringRef Query =
      Op.requireAny({"is_canceled", "get_first_ctaid", "get_first_ctaid::x",
                     "get_first_ctaid::y", "get_first_ctaid::z"});
  Op.read(1, Op.takeType(B128));
  for (const Operand &O :
       Op.elements(0, Query == "get_first_ctaid" && Op.take("v4") ? 4 : 1))
    Op.write(O, Constant::getNullValue(Op.type()));
}

constexpr Opcode Rows[] = {
    {"mapa", U32 | U64, lowerMap, "", Sm90},
    {"clusterlaunchcontrol.try_cancel", B128, lowerTryCancel, "Never cancels.",
     Sm90},
    {"clusterlaunchcontrol.query_cancel", Pred | B32, lowerQueryCancel, "",
     Sm90},
    {"getctarank", U32 | U64, lowerGetRank, "", Sm90},
    {"barrier.cluster.arrive", NoType,
     lowerBarrier<Intrinsic::nvvm_barrier_cluster_arrive>, "", Sm90},
    {"barrier.cluster.wait", NoType,
     lowerBarrier<Intrinsic::nvvm_barrier_cluster_wait>, "", Sm90},
};
const Opcodes ptx::ClusterOpcodes = Rows;
