// Runs a kernel that has more shared memory than the LDS holds. The dynamic
// array's first bytes stay in the LDS, and perhaps its last. The rest go to the
// block's part of a workspace in global memory.
//
// Pointers keep their values, as if the LDS went on, so they can be compared,
// stored and made generic. Only each access chooses: at compile time where its
// range is known, and else by a flat instruction on a selected address.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "passes/analysis/ControlFlow.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/kernel/LLVMPasses.h"
#include "passes/memory/Passes.h"
#include "passes/memory/allocation/CoalesceLoads.h"
#include "passes/memory/allocation/ReachableOffsets.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/memory/allocation/SpillAroundRings.h"
#include "passes/memory/allocation/SplitAccesses.h"
#include "passes/support/HiddenArguments.h"
#include "passes/support/Workgroups.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

/// No cache line is shared between two blocks' parts.
constexpr unsigned LineBytes = 256;

static GlobalVariable *findDynamicArray(Module &M) {
  auto Found = find_if(M.globals(), [](GlobalVariable &G) {
    return isSharedPointer(&G) && G.isDeclaration() && !G.use_empty();
  });
  return Found == M.global_end() ? nullptr : &*Found;
}

/// With \p OwnWordsFirst, as place-own-words lays them out after this pass.
static uint64_t staticBytes(Module &M, bool OwnWordsFirst) {
  uint64_t Arrays = 0, Own = 0;
  for (GlobalVariable &G : M.globals())
    if (isSharedPointer(&G) && !G.use_empty())
      (isOwnWord(G) ? Own : Arrays) +=
          alignTo(M.getDataLayout().getTypeAllocSize(G.getValueType()),
                  G.getAlign().valueOrOne());
  GlobalVariable *Dynamic = findDynamicArray(M);
  Align Start = Dynamic ? Dynamic->getAlign().valueOrOne() : Align();
  return OwnWordsFirst ? alignTo(alignTo(Own, BaseAlignment) + Arrays, Start)
                       : alignTo(Arrays, Start) + Own;
}

bool forge::overflowsLds(Module &M) {
  KernelConfig Config = getConfig(M);
  if (Config.clusterBlocks() > 1)
    return true;
  return Config.DynamicSharedBytes.value_or(0) &&
         staticBytes(M, /*OwnWordsFirst=*/false) + *Config.DynamicSharedBytes >
             Config.Gpu->LdsBytes;
}

/// As an offset in the array, the workspace's own place for discarded stores.
static unsigned discardedAt(const KernelConfig &Config) {
  return alignTo(*Config.DynamicSharedBytes, WidestSharedAccess);
}

unsigned forge::workspaceBytes(const KernelConfig &Config) {
  // In a cluster, the static arrays are there too.
  unsigned Static = Config.clusterBlocks() > 1 ? Config.Gpu->LdsBytes : 0;
  return alignTo(Static + discardedAt(Config) + WidestSharedAccess -
                     *Config.ResidentSharedBytes,
                 LineBytes);
}

namespace {

class Spiller {
public:
  Spiller(GlobalVariable &Array, const KernelConfig &Config)
      : M(*Array.getParent()), Array(Array), Config(Config),
        Resident(*Config.ResidentSharedBytes) {}

  /// The end of what the kernel may touch.
  uint64_t findReach();
  /// May keep fewer bytes in the LDS, so that fewer accesses have to choose.
  unsigned chooseResident();
  void spill();

private:
  bool mayBeInArray(const Value *Pointer) const;
  /// Empty if \p Pointer is certainly not into the array.
  std::pair<uint64_t, uint64_t> extentOf(Use &Pointer);
  /// Null if they are not known.
  const ReachableOffsets::Tables *offsetsOf(Use &Pointer);
  void coalesce(ArrayRef<std::pair<Use *, bool>> Moved);
  Value *originIn(Function &F);
  Value *redirect(Use &Pointer, bool IsSpilled);

  Module &M;
  GlobalVariable &Array;
  const KernelConfig &Config;
  /// The bytes from the first to the second are in the workspace.
  unsigned Resident, ResidentAgain = INT32_MAX;
  LLVMPasses Passes{M};
  /// Some generic pointer may point into the array.
  bool Escapes = false;
  DenseMap<Function *, Value *> Origins;
  /// In the kernel, until it changes.
  std::optional<ReachableOffsets> Reachable;
  struct Extent {
    uint64_t Begin, End, Runs;
  };
  std::vector<Extent> Extents;
};

} // namespace

bool Spiller::mayBeInArray(const Value *Pointer) const {
  unsigned Space = Pointer->getType()->getPointerAddressSpace();
  if (Space != AMDGPUAS::LOCAL_ADDRESS &&
      !(Escapes && Space == AMDGPUAS::FLAT_ADDRESS))
    return false;
  SmallVector<const Value *> Objects;
  getUnderlyingObjects(Pointer, Objects);
  return any_of(Objects, [&](const Value *V) {
    return V == &Array || !isa<GlobalValue, AllocaInst, UndefValue>(V);
  });
}

const ReachableOffsets::Tables *Spiller::offsetsOf(Use &Pointer) {
  Function &F = *cast<Instruction>(Pointer.getUser())->getFunction();
  if (!isKernel(F))
    return nullptr;
  if (!Reachable)
    Reachable.emplace(M, &Array, Passes.get<LoopAnalysis>(F));
  const auto &Offsets = Reachable->of(Pointer);
  return Offsets && !Offsets->empty() ? &*Offsets : nullptr;
}

std::pair<uint64_t, uint64_t> Spiller::extentOf(Use &Pointer) {
  CheckedSide Side = checkedSide(*cast<Instruction>(Pointer.getUser()));
  if (Side == CheckedSide::Lds || !mayBeInArray(Pointer))
    return {0, 0};
  if (Side == CheckedSide::Workspace)
    return {Resident, ResidentAgain};
  std::optional<SharedAccess> Access = SharedAccess::through(Pointer);
  if (!Access || !isSharedPointer(Pointer))
    return {0, UINT32_MAX};
  if (const auto *Offsets = offsetsOf(Pointer)) {
    int64_t Least = INT64_MAX, Most = 0;
    for (const auto &Table : *Offsets) {
      Least = std::min(Least, *min_element(Table));
      Most = std::max(Most, *max_element(Table));
    }
    return {std::max<int64_t>(Least, 0), Most + Access->Bytes};
  }
  Function &F = *Access->instruction().getFunction();
  Access->Address = &Passes.get<LLVMLaneValueAnalysis>(F).of(Pointer);
  return ArrayPart{&Array, 0, *Config.DynamicSharedBytes}.extentOf(
      *Access, Passes.get<ScalarEvolutionAnalysis>(F));
}

static void forEachAddress(Function &F, function_ref<void(Use &)> Visit) {
  for (Instruction &I : instructions(F))
    for (Use &U : I.operands())
      if (isAccessed(U))
        Visit(U);
}

uint64_t Spiller::findReach() {
  // Casts in constants become instructions, and GEPs stay readable.
  SmallVector<Constant *> Roots = {&Array};
  convertUsersOfConstantsToInstructions(Roots);
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      // splitAccesses makes a memmove's pointers generic too.
      if (isa<AddrSpaceCastInst, MemMoveInst>(I) ||
          match(&I, m_Intrinsic<Intrinsic::amdgcn_addrspacecast_nonnull>()))
        Escapes |= any_of(I.operand_values(), [&](const Value *V) {
          return isSharedPointer(V) && mayBeInArray(V);
        });
  uint64_t Reach = 0;
  for (Function &F : M)
    forEachAddress(F, [&](Use &U) {
      auto [Begin, End] = extentOf(U);
      Reach = std::max(Reach, End);
      unsigned Depth = loopDepth(U.getUser(), Passes.get<LoopAnalysis>(F));
      Extents.push_back({Begin,
                         std::min<uint64_t>(End, *Config.DynamicSharedBytes),
                         frequencyAtDepth(Depth)});
    });
  return Reach;
}

unsigned Spiller::chooseResident() {
  Function &Kernel = getKernel(M);
  if (std::optional<SpilledRange> Middle = spillAroundRings(
          Array, Resident, Passes.get<LoopAnalysis>(Kernel), [&](Use &U) {
            auto [Begin, End] = extentOf(U);
            return End >= *Config.DynamicSharedBytes && !offsetsOf(U);
          })) {
    Reachable.reset();
    Passes.forget(Kernel);
    Resident = Middle->Begin, ResidentAgain = Middle->End;
    return alignTo(*Config.DynamicSharedBytes, LineBytes) - Middle->size();
  }
  // In global accesses. A flat one also waits for all that is in flight.
  auto CostWith = [&](uint64_t Bytes) {
    double Cost = 0;
    for (auto [Begin, End, Runs] : Extents)
      if (End > Bytes)
        Cost += Runs *
                (Begin >= Bytes ? 1 : 1 + double(End - Bytes) / (End - Begin));
    return Cost;
  };
  std::set<uint64_t, std::greater<>> Borders = {Resident};
  for (const Extent &E : Extents)
    if (E.Begin < Resident && E.End > Resident)
      Borders.insert(alignDown(E.Begin, LineBytes));
  // A pointer that could be the array's start must count as being in the LDS.
  Borders.erase(0);
  return Resident = Borders.empty()
                        ? 0
                        : *std::ranges::min_element(Borders, {}, CostWith);
}

/// Where MFMAs run, so do all lanes.
void Spiller::coalesce(ArrayRef<std::pair<Use *, bool>> Moved) {
  SmallVector<std::pair<LoadInst *, ReachableOffsets::Table>> Loads;
  for (auto [Pointer, IsSpilled] : Moved)
    if (auto *Load = dyn_cast<LoadInst>(Pointer->getUser());
        Load && IsSpilled && any_of(*Load->getParent(), [](Instruction &I) {
          return builtinOf(I) == Builtin::Mfma;
        }))
      if (const auto *Offsets = offsetsOf(*Pointer))
        Loads.emplace_back(Load, *Offsets->begin());
  coalesceLoads(Loads);
}

/// Where the array would start, if all of it were in the block's workspace.
Value *Spiller::originIn(Function &F) {
  Value *&Origin = Origins[&F];
  if (Origin)
    return Origin;
  IRBuilder<> B(&F.getEntryBlock(),
                F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Block = flatWorkgroupId(B);
  Value *Start = B.CreateMul(B.CreateZExt(Block, B.getInt64Ty()),
                             B.getInt64(workspaceBytes(Config)));
  Start = B.CreateSub(Start, B.getInt64(Resident));
  return Origin = B.CreatePtrAdd(readHidden(B, Hidden::SharedWorkspace), Start);
}

Value *Spiller::redirect(Use &Pointer, bool IsSpilled) {
  auto &Access = *cast<Instruction>(Pointer.getUser());
  Value *Origin = originIn(*Access.getFunction());
  IRBuilder<> B(&Access);
  // A generic pointer into the LDS has the address in its low half.
  Value *Offset = B.CreatePtrToInt(Pointer, B.getInt32Ty());
  Offset = B.CreateSub(Offset, B.CreatePtrToInt(&Array, B.getInt32Ty()));
  // That word lies before the array.
  if (IsSpilled && isa<StoreInst>(Access) && M.getNamedGlobal(DiscardedName))
    Offset = B.CreateBinaryIntrinsic(Intrinsic::umin, Offset,
                                     B.getInt32(discardedAt(Config)));
  Value *Spilled = B.CreatePtrAdd(Origin, B.CreateZExt(Offset, B.getInt64Ty()));
  if (IsSpilled)
    return Spilled;
  Value *IsBeyond = B.CreateICmpSGE(Offset, B.getInt32(Resident)),
        *Generic = Pointer;
  if (ResidentAgain != INT32_MAX) {
    Value *IsAbove = B.CreateICmpSGE(Offset, B.getInt32(ResidentAgain));
    IsBeyond = B.CreateXor(IsBeyond, IsAbove);
    if (!isSharedPointer(Pointer))
      IsAbove = B.CreateAnd(
          IsAbove, B.CreateIntrinsic(Intrinsic::amdgcn_is_shared, Generic));
    Generic = B.CreatePtrAdd(
        Generic, B.CreateSelect(IsAbove, B.getInt32(Resident - ResidentAgain),
                                B.getInt32(0)));
  }
  if (isSharedPointer(Pointer))
    Generic = B.CreateIntrinsic(
        B.getPtrTy(), Intrinsic::amdgcn_addrspacecast_nonnull, Generic);
  else
    IsBeyond = B.CreateAnd(
        IsBeyond, B.CreateIntrinsic(Intrinsic::amdgcn_is_shared, Generic));
  return B.CreateSelect(IsBeyond, B.CreateAddrSpaceCast(Spilled, B.getPtrTy()),
                        Generic);
}

void Spiller::spill() {
  unsigned Certain = 0, Chosen = 0;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    splitAccesses(F, [&](Use &U) { return extentOf(U).second > Resident; });
    Reachable.reset();
    Passes.forget(F);
    SmallVector<std::pair<Use *, bool>> Moved;
    SmallVector<Use *> Above;
    forEachAddress(F, [&](Use &U) {
      if (auto [Begin, End] = extentOf(U); Begin >= ResidentAgain)
        Above.push_back(&U);
      else if (End > Resident)
        Moved.emplace_back(
            &U, Begin >= std::max(Resident, 1U) &&
                    (End <= ResidentAgain || ResidentAgain == INT32_MAX));
    });
    for (Use *Pointer : Above) {
      IRBuilder<> B(cast<Instruction>(Pointer->getUser()));
      Pointer->set(
          B.CreatePtrAdd(*Pointer, B.getInt32(Resident - ResidentAgain)));
    }
    coalesce(Moved);
    for (auto [Pointer, IsSpilled] : Moved) {
      ++(IsSpilled ? Certain : Chosen);
      auto *Access = cast<Instruction>(Pointer->getUser());
      // No other block sees the workspace, and sums there keep subnormals.
      if (isSharedPointer(*Pointer)) {
        Access->dropUnknownNonDebugMetadata();
        if (Access->isAtomic())
          setAtomicSyncScopeID(
              Access, M.getContext().getOrInsertSyncScopeID("workgroup"));
      }
      Pointer->set(redirect(*Pointer, IsSpilled));
    }
    // A fence that was limited to the LDS must order the workspace too.
    for (Instruction &I : instructions(F))
      if (isa<FenceInst>(I))
        I.setMetadata(LLVMContext::MD_mmra, nullptr);
    allowWorkgroupIds(F);
  }
  resolveLdsAddresses(Array, {Resident, ResidentAgain});
  report(Severity::Remark, getKernel(M),
         formatv("dynamic shared memory keeps its first {0} bytes in the LDS, "
                 "and {1} go to global memory: "
                 "{2} accesses are to those, and {3} choose at run time",
                 Resident,
                 std::min(*Config.DynamicSharedBytes, ResidentAgain) - Resident,
                 Certain, Chosen));
  addHiddenArguments(M);
}

void forge::spillSharedMemory(Module &M) {
  if (getConfig(M).clusterBlocks() > 1)
    return distributeSharedMemory(M);
  if (!overflowsLds(M))
    return;
  KernelConfig Config = getConfig(M);
  uint64_t Static = staticBytes(M, /*OwnWordsFirst=*/true);
  if (Static > Config.Gpu->LdsBytes)
    return;
  Config.ResidentSharedBytes =
      alignDown(Config.Gpu->LdsBytes - Static, LineBytes);
  uint64_t Reach = 0;
  if (GlobalVariable *Array = findDynamicArray(M)) {
    Spiller Spill(*Array, Config);
    Reach = Spill.findReach();
    if (Reach > *Config.ResidentSharedBytes) {
      Config.ResidentSharedBytes = Spill.chooseResident();
      setConfig(M, Config);
      return Spill.spill();
    }
  }
  Config.ResidentSharedBytes = Reach;
  setConfig(M, Config);
  report(Severity::Remark, getKernel(M),
         formatv("the kernel touches only {0} of its {1} bytes of dynamic "
                 "shared memory, and is given no more",
                 Reach, *Config.DynamicSharedBytes));
}
