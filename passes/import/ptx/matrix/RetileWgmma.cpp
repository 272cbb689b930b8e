// Gives the warps of a warpgroup squarer parts of its sums.
//
// With 16 rows each, all four read the whole of B. But no thread looks at the
// sums while they go from one wgmma to the next. So there two or four warps
// share their rows and divide the columns, and before other code reads the sums
// they exchange them through shared memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/import/Passes.h"
#include "passes/import/ptx/matrix/GroupMma.h"
#include "passes/import/ptx/matrix/SumWeb.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/KernelConfig.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

/// Each warp has a slot for a tile of 16 by 16 sums.
constexpr unsigned TileWords = 8, SlotBytes = TileWords * 4 * WarpSize;

static unsigned slotsBytes(const KernelConfig &Config) {
  return divideCeil(Config.threads(), WarpSize) * SlotBytes;
}

/// The slots cost nothing where the LDS has room to spare. Else they push out
/// some of the kernel's bytes, which pays if much of B is in global memory.
static bool slotsPay(const Module &M, const KernelConfig &Config, unsigned N) {
  constexpr unsigned UsualRows = 128, OtherOwnBytes = 256;
  uint64_t Static = OtherOwnBytes, Room = Config.Gpu->LdsBytes;
  for (const GlobalVariable &G : M.globals())
    if (G.getAddressSpace() == Shared && !G.use_empty())
      Static += alignTo(M.getDataLayout().getTypeAllocSize(G.getValueType()),
                        G.getAlign().valueOrOne());
  uint64_t Bytes = Static + Config.DynamicSharedBytes.value_or(0);
  if (Static + slotsBytes(Config) > Room * 3 / 4)
    return false;
  if (Config.clusterBlocks() > 1)
    return true;
  return Bytes <= Room ? Room / Bytes == Room / (Bytes + slotsBytes(Config))
                       : 2 * Bytes * N / (N + UsualRows) > 3 * Room;
}

/// The sums as the PTX ISA lays them out. In each round a warp fills the slot
/// that it has just read, so one meeting a round is enough. The rounds with
/// each partner are even in number, which brings all slots back to their warps.
static Words exchange(IRBuilder<> &B, Words Sums, unsigned Ways,
                      const KernelConfig &Config) {
  Value *Slots =
      callBuiltin(B, Builtin::SharedAlloc, "wgmma.slots", B.getPtrTy(Shared),
                  {B.getInt32(slotsBytes(Config)), B.getInt32(SlotBytes)});
  Value *Warp = B.CreateLShr(
      callBuiltin(B, Builtin::ThreadId, "", B.getInt32Ty()), Log2_32(WarpSize));
  auto SlotOf = [&](unsigned Partner) {
    return B.CreateInBoundsPtrAdd(
        Slots,
        B.CreateNUWMul(B.CreateXor(Warp, Partner), B.getInt32(SlotBytes)));
  };
  unsigned PartWords = Sums.size() / Ways, Held = 0;
  auto PassOn = [&](unsigned First) {
    MutableArrayRef<Value *> Tile =
        MutableArrayRef(Sums).slice(First, TileWords);
    SmallVector<Value *> Operands = {SlotOf(Held)};
    append_range(Operands, Tile);
    Value *Stride = Operands.emplace_back(B.getInt32(16));
    callMatrix(B, "wmma.store.d.sync.aligned.col.m16n16k16.shared.f32", {},
               Operands, ModRefInfo::Mod);
    if (First < PartWords)
      B.CreateIntrinsic(Intrinsic::nvvm_bar_warp_sync, B.getInt32(-1));
    else
      callBuiltin(B, Builtin::SyncWarpgroup, ".meet", B.getVoidTy());
    Held ^= First / PartWords;
    copy(callMatrix(B, "wmma.load.c.sync.aligned.col.m16n16k16.shared.f32",
                    SmallVector<Type *>(TileWords, B.getInt32Ty()),
                    {SlotOf(Held), Stride}, ModRefInfo::Ref),
         Tile.begin());
  };
  // The part that the warp keeps comes last. Through its own slot it changes
  // its layout more cheaply than between lanes.
  for (unsigned Done = 0; Done < Sums.size(); Done += TileWords)
    PassOn((PartWords + Done) % Sums.size());
  // Part p now has the columns of part p ^ w.
  for (unsigned Bit = 1; Bit < Ways; Bit *= 2) {
    Value *Swaps = B.CreateIsNotNull(B.CreateAnd(Warp, Bit));
    Sums = map_to_vector<4>(seq(Sums.size()), [&](size_t Index) {
      return B.CreateSelect(Swaps, Sums[Index ^ Bit * PartWords], Sums[Index]);
    });
  }
  return Sums;
}

static void retile(const SumWeb &Web, unsigned Ways,
                   const KernelConfig &Config) {
  for (CallInst *Call : Web.Calls)
    Call->setArgOperand(GroupMma::WaysOperand,
                        IRBuilder<>(Call).getInt32(Ways));
  for (const SumWeb::Exit &Out : Web.Exits) {
    IRBuilder<> B(Out.Place);
    B.SetCurrentDebugLocation(Web.Calls.front()->getDebugLoc());
    Words Sums = exchange(B, Out.words(B), Ways, Config);
    for (auto [Reader, Slot] : Out.Readers)
      Reader->set(B.CreateBitCast(Sums[Slot], Reader->get()->getType()));
  }
}

void forge::retileWgmma(Module &M) {
  SmallVector<CallInst *> Calls = callsOf(M, Builtin::GroupMma);
  if (Calls.empty())
    return;
  splitAggregates(M);
  KernelConfig Config = getConfig(M);
  GroupFlow Flow(getKernel(M));
  SmallPtrSet<CallInst *, 16> Seen;
  for (CallInst *Call : Calls) {
    if (!isKernel(*Call->getFunction()) || Seen.contains(Call))
      continue;
    SumWeb Web(*Call, Flow);
    Seen.insert_range(Web.Calls);
    unsigned N = GroupMma::ofDeferred(*Call).N, Ways = N / 64;
    StringRef Obstacle = !Web.Obstacle.empty() || slotsPay(M, Config, N)
                             ? Web.Obstacle
                             : "the LDS has no room to exchange the sums";
    if (Obstacle.empty())
      retile(Web, Ways, Config);
    report(Severity::Remark, *Call,
           Obstacle.empty()
               ? formatv("each warp has {} rows and 64 columns of these sums",
                         16 * Ways)
                     .str()
               : ("each warp reads all of B: " + Obstacle).str());
  }
}
