// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/allocation/SpillAroundRings.h"
#include "dialects/Builtins.h"
#include "passes/analysis/ControlFlow.h"
#include "passes/kernel/BulkCopies.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/memory/allocation/CoalesceLoads.h"
#include "passes/memory/allocation/GuessedOffsets.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "passes/memory/allocation/SplitAccesses.h"
#include "passes/support/EmptyAsm.h"
#include "passes/support/Mmas.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;
using namespace forge;

constexpr StringLiteral InLds = "forge.in.lds",
                        InWorkspace = "forge.in.workspace";
/// The range's ends are multiples of this, so a checked address keeps its
/// banks.
constexpr unsigned Granule = 256;
/// What the lanes of one load reach: 16 rows of the widest swizzle.
constexpr unsigned OperandBytes = 2048;
/// Fewer accesses do not pay for a check.
constexpr unsigned LeastRun = 4;

CheckedSide forge::checkedSide(const Instruction &Access) {
  return Access.hasMetadata(InLds)         ? CheckedSide::Lds
         : Access.hasMetadata(InWorkspace) ? CheckedSide::Workspace
                                           : CheckedSide::Unchecked;
}

namespace {

/// The accesses of one block at constant distances from one pointer.
struct Run {
  struct Member {
    Use *Pointer;
    /// From the base, its first byte and the one after its last.
    int32_t Begin, End;
  };

  Value *Base;
  SmallVector<Member> Members;
  bool IsUnknown = false;
  /// The first byte's guessed offset, and how far the next stage is.
  uint32_t Guess = 0, Stride = 0;

  Instruction *first() const {
    return cast<Instruction>(Members[0].Pointer->getUser());
  }
  bool isLong() const {
    return IsUnknown && Members.size() >= LeastRun && !first()->isAtomic();
  }
};

/// A ring of stages, or what else lies up to the next.
struct Area {
  uint32_t Begin, End, Stride;
  double Weight = 0;
  /// Its runs can be cut anywhere between two accesses.
  bool HasLongRun = false;
};

/// Of the array, by the spilled range.
enum class Part : uint8_t { Below, Spilled, Above, Several };
/// One for each member of some runs.
using Parts = std::vector<Part>;

} // namespace

static std::vector<Run> findRuns(Function &Kernel,
                                 function_ref<bool(Use &)> IsUnknown) {
  const DataLayout &Layout = Kernel.getDataLayout();
  MapVector<std::pair<BasicBlock *, Value *>, Run> Runs;
  for (Instruction &I : instructions(Kernel))
    for (Use &Pointer : I.operands()) {
      if (!isSharedPointer(Pointer) || !isAccessed(Pointer))
        continue;
      std::optional<SharedAccess> Access = SharedAccess::through(Pointer);
      if (!Access)
        continue;
      APInt Offset(32, 0);
      Value *Base = Pointer->stripAndAccumulateConstantOffsets(
          Layout, Offset, /*AllowNonInbounds=*/true);
      if (auto *Variable = dyn_cast<GlobalVariable>(getUnderlyingObject(Base));
          Variable && !Variable->isDeclaration())
        continue;
      Run &R = Runs[{I.getParent(), Base}];
      R.Base = Base;
      int32_t Begin = Offset.getSExtValue();
      R.Members.push_back({&Pointer, Begin, Begin + int32_t(Access->Bytes)});
      R.IsUnknown |= IsUnknown(Pointer);
    }
  GuessedOffsets First(Layout, {}), Second(Layout, {.Stage = 1});
  std::vector<Run> All;
  for (Run &R : make_second_range(Runs)) {
    R.Guess = First.of(R.Base) +
              std::ranges::min(R.Members, {}, &Run::Member::Begin).Begin;
    R.Stride = Second.of(R.Base) - First.of(R.Base);
    All.push_back(std::move(R));
  }
  return All;
}

static std::vector<Area> findAreas(ArrayRef<Run> Runs, unsigned Bytes,
                                   const LoopInfo &Loops) {
  auto Sorted = to_vector(make_pointer_range(Runs));
  stable_sort(Sorted, [](auto *A, auto *B) { return A->Guess < B->Guess; });
  std::vector<Area> Areas = {{0, Bytes, 0}};
  for (const Run *R : Sorted) {
    BasicBlock *Block = R->first()->getParent();
    // A copy's stores count less: one wave does them, and all do the loads.
    if (R->Guess >= Bytes || !(hasMma(*Block) || R->first()->isAtomic()))
      continue;
    uint32_t Begin = alignDown(R->Guess, Granule);
    if (Begin >= Areas.back().Begin + std::max(Areas.back().Stride, Granule)) {
      Areas.back().End = Begin;
      Areas.push_back({Begin, Bytes, 0});
    }
    Area &Own = Areas.back();
    if (R->Stride % Granule == 0 && R->Stride < Bytes)
      Own.Stride = std::max(Own.Stride, R->Stride);
    if (R->first()->isAtomic() && !Own.Stride && Begin + Granule < Bytes) {
      // A barrier takes little room, whatever follows it.
      Own.End = Begin + Granule;
      Own.Weight = std::numeric_limits<float>::max();
      Areas.push_back({Own.End, Bytes, 0});
    } else {
      Own.HasLongRun |= R->isLong();
      Own.Weight += double(R->Members.size()) *
                    frequencyAtDepth(Loops.getLoopDepth(Block));
    }
  }
  return Areas;
}

/// Of at least \p Least bytes, with the fewest accesses.
static SpilledRange chooseRange(ArrayRef<Area> Areas, unsigned Least) {
  std::set<uint32_t> Borders = {Areas.back().End};
  for (const Area &A : Areas)
    for (uint32_t At = A.Begin; At < A.End; At += A.HasLongRun ? OperandBytes
                                                  : A.Stride
                                                      ? A.Stride
                                                      : BaseAlignment.value())
      Borders.insert(At);
  // A pointer that could be the array's start must count as being in the LDS.
  Borders.erase(0);
  SpilledRange Best = {Granule, Areas.back().End};
  double BestCost = HUGE_VAL;
  for (uint32_t Begin : Borders) {
    auto End = Borders.lower_bound(Begin + Least);
    if (End == Borders.end())
      break;
    double Cost = 0;
    for (const Area &A : Areas)
      if (int64_t Shared =
              int64_t(std::min(A.End, *End)) - std::max(A.Begin, Begin);
          Shared > 0)
        Cost += (A.Weight + 1) * Shared / (A.End - A.Begin);
    if (Cost <= BestCost)
      Best = {Begin, *End}, BestCost = Cost;
  }
  return Best;
}

/// Moves what computes \p V before \p Place, if that is possible.
static bool makeAvailable(Value *V, Instruction *Place) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || I->getParent() != Place->getParent() || I->comesBefore(Place))
    return true;
  if (I == Place || I->mayReadOrWriteMemory() || I->mayHaveSideEffects() ||
      !all_of(I->operands(),
              [&](Value *Operand) { return makeAvailable(Operand, Place); }))
    return false;
  I->moveBefore(Place->getIterator());
  return true;
}

namespace {

/// Gives some instructions of a block further versions, each behind a check of
/// the parts in which their runs lie.
class Versions {
public:
  /// Of the instructions from \p First up to \p After.
  Versions(GlobalVariable &Array, SpilledRange Spilled,
           ArrayRef<const Run *> Runs, Instruction *First, Instruction *After);

  Parts guessParts(Occasion When) const;
  /// It is tried after the earlier ones.
  void add(const Parts &Assumed);
  BasicBlock &unchecked() { return *Body; }

  const unsigned WaveSize;

private:
  ReachableOffsets::Table guessLanes(const Run &R, Occasion When) const;
  bool isOfAtomic() const { return Runs.front()->first()->isAtomic(); }
  Value *buildCheck(IRBuilder<> &B, ArrayRef<Part> Assumed) const;
  void branchOn(Value *Holds, BasicBlock &Check, BasicBlock &Copy,
                ValueToValueMapTy &Copies);

  GlobalVariable &Array;
  SpilledRange Spilled;
  ArrayRef<const Run *> Runs;
  BasicBlock *Body, *Join;
  SmallVector<std::pair<Instruction *, PHINode *>> Results;
};

} // namespace

Versions::Versions(GlobalVariable &Array, SpilledRange Spilled,
                   ArrayRef<const Run *> Runs, Instruction *First,
                   Instruction *After)
    : WaveSize(getConfig(*Array.getParent()).Gpu->WaveSize), Array(Array),
      Spilled(Spilled), Runs(Runs),
      Body(First->getParent()->splitBasicBlock(First)),
      Join(Body->splitBasicBlock(After)) {
  for (Instruction &I : *Body)
    if (I.isUsedOutsideOfBlock(Body)) {
      PHINode *Phi = PHINode::Create(I.getType(), 3, "", Join->begin());
      I.replaceUsesOutsideBlock(Phi, Body);
      Phi->addIncoming(&I, Body);
      Results.emplace_back(&I, Phi);
    }
}

ReachableOffsets::Table Versions::guessLanes(const Run &R,
                                             Occasion When) const {
  ReachableOffsets::Table Offsets;
  for (When.Lane = 0; When.Lane < WaveSize; ++When.Lane)
    Offsets.push_back(
        int32_t(GuessedOffsets(Array.getDataLayout(), When).of(R.Base)));
  return Offsets;
}

Parts Versions::guessParts(Occasion When) const {
  Parts Guessed;
  for (const Run *R : Runs) {
    auto [Least, Most] = std::ranges::minmax(guessLanes(*R, When));
    for (const Run::Member &Access : R->Members) {
      int64_t Begin = Least + Access.Begin, End = Most + Access.End;
      Guessed.push_back(End <= Spilled.Begin   ? Part::Below
                        : Begin >= Spilled.End ? Part::Above
                        : Begin >= Spilled.Begin && End <= Spilled.End
                            ? Part::Spilled
                            : Part::Several);
    }
  }
  return Guessed;
}

Value *Versions::buildCheck(IRBuilder<> &B, ArrayRef<Part> Assumed) const {
  const int64_t Borders[] = {0, Spilled.Begin, Spilled.End, MaxSharedBytes};
  Value *Strays = B.getFalse();
  for (const Run *R : Runs) {
    int64_t Least = INT32_MIN, Most = INT32_MAX;
    for (const Run::Member &Access : R->Members)
      if (Part In = Assumed.consume_front(); In != Part::Several) {
        Least = std::max(Least, Borders[unsigned(In)] - Access.Begin);
        Most = std::min(Most, Borders[unsigned(In) + 1] - Access.End);
      }
    if (Least > Most)
      return B.getFalse();
    Value *Offset = B.CreateSub(B.CreatePtrToInt(R->Base, B.getInt32Ty()),
                                B.CreatePtrToInt(&Array, B.getInt32Ty()));
    Strays = B.CreateOr(B.CreateICmpUGT(B.CreateSub(Offset, B.getInt32(Least)),
                                        B.getInt32(Most - Least)),
                        Strays);
  }
  // Lanes need not agree on an atomic, and a uniform one then has a scalar
  // check.
  if (isOfAtomic())
    return B.CreateNot(Strays);
  return B.CreateIsNull(B.CreateIntrinsic(Intrinsic::amdgcn_ballot,
                                          B.getIntNTy(WaveSize), Strays));
}

/// Where the MMAs that end with \p Result take their sums from another block.
static Use *accumulatedBy(Instruction &Result) {
  if (!builtinOf(Result).isAmdMatrix())
    return nullptr;
  Use &Sums = *find_if(reverse(Result.operands()), [&](Value *Operand) {
    return Operand->getType() == Result.getType();
  });
  auto *Earlier = dyn_cast<Instruction>(Sums);
  return !Earlier                                     ? nullptr
         : Earlier->getParent() == Result.getParent() ? accumulatedBy(*Earlier)
                                                      : &Sums;
}

void Versions::branchOn(Value *Holds, BasicBlock &Check, BasicBlock &Copy,
                        ValueToValueMapTy &Copies) {
  IRBuilder<> B(&Check);
  MDBuilder Odds(B.getContext());
  if (isOfAtomic()) {
    B.CreateCondBr(Holds, &Copy, Body, Odds.createLikelyBranchWeights());
    for (auto [Result, Phi] : Results)
      Phi->addIncoming(Copies[Result], &Copy);
    return;
  }
  MDNode *Weights = Odds.createBranchWeights(4, 1);

  // The back end would put such a block between two arms anyway, but keep the
  // second's accumulators apart from the first's results.
  auto *Between =
      BasicBlock::Create(B.getContext(), "", Body->getParent(), Body);
  B.CreateCondBr(Holds, &Copy, Between, Weights);
  Copy.getTerminator()->setSuccessor(0, Between);
  B.SetInsertPoint(Between);
  for (auto [Result, Phi] : Results) {
    Use *Input = accumulatedBy(*Result);
    PHINode *Either = B.CreatePHI(Result->getType(), 2);
    Either->addIncoming(Copies[Result], &Copy);
    Either->addIncoming(
        Input ? Input->get() : PoisonValue::get(Result->getType()), &Check);
    if (Input)
      Input->set(Either);
    Phi->addIncoming(Either, Between);
  }
  B.CreateCondBr(Holds, Join, Body, Weights);
}

void Versions::add(const Parts &Assumed) {
  BasicBlock *Check = Body->splitBasicBlockBefore(Body->begin());
  ValueToValueMapTy Copies;
  BasicBlock *Copy = CloneBasicBlock(Body, Copies, "", Body->getParent());
  Copy->moveAfter(Check);
  remapInstructionsInBlocks(Copy, Copies);
  Check->getTerminator()->eraseFromParent();
  IRBuilder<> B(Check);
  branchOn(buildCheck(B, Assumed), *Check, *Copy, Copies);

  bool HasMfma =
      any_of(*Copy, [](auto &I) { return builtinOf(I) == Builtin::Mfma; });
  SmallVector<std::pair<LoadInst *, ReachableOffsets::Table>> Loads;
  ArrayRef<Part> Rest = Assumed;
  for (const Run *R : Runs) {
    // An instruction's own offset cannot be negative.
    std::map<Part, std::pair<Value *, int32_t>> Bases;
    ReachableOffsets::Table Lanes = guessLanes(*R, {});
    for (auto [Pointer, Begin, End] : R->Members) {
      Part In = Rest.consume_front();
      if (In == Part::Several)
        continue;
      auto *Access = cast<Instruction>(Copies[Pointer->getUser()]);
      Access->setMetadata(In == Part::Spilled ? InWorkspace : InLds,
                          MDNode::get(B.getContext(), {}));
      B.SetInsertPoint(Access);
      auto &[Base, At] = Bases[In];
      if (!Base || Begin < At) {
        At = Begin;
        Base = B.CreatePtrAdd(
            R->Base, B.getInt32(At - (In == Part::Above ? Spilled.size() : 0)));
      }
      Access->setOperand(Pointer->getOperandNo(),
                         B.CreateInBoundsPtrAdd(Base, B.getInt32(Begin - At)));
      if (auto *Load = dyn_cast<LoadInst>(Access);
          Load && HasMfma && In == Part::Spilled)
        Loads.emplace_back(Load, Lanes);
    }
  }
  stable_sort(Loads,
              [](auto &A, auto &B) { return A.first->comesBefore(B.first); });
  coalesceLoads(Loads);
}

/// The wait for a flat access is one for all that is in flight, and so is any
/// while one may be. So a block that has some waits for its own.
static void drain(BasicBlock &Block) {
  IRBuilder<> B(Block.getTerminator());
  if (getConfig(*Block.getModule()).Gpu->Generation != RDNA4)
    return (void)B.CreateIntrinsic(Intrinsic::amdgcn_s_waitcnt, B.getInt32(0));
  B.CreateIntrinsic(Intrinsic::amdgcn_s_wait_loadcnt, B.getInt16(0));
  B.CreateIntrinsic(Intrinsic::amdgcn_s_wait_dscnt, B.getInt16(0));
}

/// For each way in which the stages of \p Longest's ring lie, the commonest
/// first.
static void addVersions(Versions &Code, const Run &Longest,
                        ArrayRef<Area> Areas) {
  constexpr unsigned MostStages = 16, MostVersions = 6, Rounds = 2;
  const Area *Ring =
      find_if(Areas, [&](const Area &A) { return Longest.Guess < A.End; });
  unsigned Stages = Ring != Areas.end() && Longest.Stride
                        ? divideCeil(Ring->End - Longest.Guess, Longest.Stride)
                        : 1;
  std::map<Parts, unsigned> Counts;
  for (unsigned Stage : seq(std::min(Stages, MostStages)))
    for (unsigned Wave : seq(hasMma(*Longest.first()->getParent()) ? 4U : 1U))
      for (unsigned Round : seq(Rounds))
        ++Counts[Code.guessParts({0, Wave * Code.WaveSize, Stage, Round})];
  SmallVector<std::pair<Parts, unsigned>> Found(Counts.begin(), Counts.end());
  stable_sort(Found, [](auto &A, auto &B) { return A.second > B.second; });
  for (auto &[Assumed, Count] : ArrayRef(Found).take_front(MostVersions))
    Code.add(Assumed);
}

std::optional<SpilledRange>
forge::spillAroundRings(GlobalVariable &Array, unsigned MostResident,
                        const LoopInfo &Loops,
                        function_ref<bool(Use &)> IsUnknown) {
  Module &M = *Array.getParent();
  unsigned Bytes = alignTo(*getConfig(M).DynamicSharedBytes, Granule);
  std::vector<Run> Runs = findRuns(getKernel(M), IsUnknown);
  if (M.getNamedGlobal(DiscardedName) || MostResident < Granule ||
      none_of(
          Runs,
          [&](const Run &R) {
            BasicBlock *Block = R.first()->getParent();
            return R.isLong() && Loops.getLoopDepth(Block) && hasMma(*Block);
          }))
    return std::nullopt;
  std::vector<Area> Areas = findAreas(Runs, Bytes, Loops);
  SpilledRange Spilled = chooseRange(Areas, Bytes - MostResident);

  // What computes a base may get versions too, and then only its uses follow.
  for (Run &R : Runs)
    if (R.IsUnknown)
      R.Base = GetElementPtrInst::Create(
          Type::getInt8Ty(M.getContext()), R.Base,
          ConstantInt::get(Type::getInt32Ty(M.getContext()), 0), "",
          R.first()->getIterator());

  MapVector<BasicBlock *, SmallVector<const Run *>> ByBlock;
  for (const Run &R : Runs)
    if (R.IsUnknown && !R.first()->isAtomic())
      ByBlock[R.first()->getParent()].push_back(&R);
  for (auto &[Block, Own] : ByBlock) {
    const Run &Longest = **std::ranges::max_element(
        Own, {}, [](const Run *R) { return R->Members.size(); });
    if (!Longest.isLong()) {
      if (isa<StoreInst>(Longest.first()))
        drain(*Block);
      continue;
    }
    // A copy's loads go with its stores, or the back end finds a way on which
    // nothing has waited for them.
    Instruction *First = &*find_if(
        *Block, [](Instruction &I) { return I.mayReadOrWriteMemory(); });
    if (!makeAvailable(Longest.Base, First))
      First = Own.front()->first();
    erase_if(Own, [&](const Run *R) { return !makeAvailable(R->Base, First); });
    Versions Code(Array, Spilled, Own, First, Block->getTerminator());
    addVersions(Code, Longest, Areas);
    drain(Code.unchecked());
  }

  for (const Run &R : Runs)
    for (const Run::Member &Each : R.Members) {
      auto *Access = cast<Instruction>(Each.Pointer->getUser());
      if (!R.IsUnknown || !R.first()->isAtomic())
        continue;
      const Run One = {R.Base, {Each}}, *Only = &One;
      Versions Code(Array, Spilled, Only, Access, Access->getNextNode());
      Code.add(Code.guessParts({}));
      // Or the back end would compute the flat address ahead of a polling loop.
      IRBuilder<> B(Access);
      Each.Pointer->set(createOrderedAsm(B, *Each.Pointer));
      drain(Code.unchecked());
    }
  return Spilled;
}

void forge::resolveLdsAddresses(GlobalVariable &Array, SpilledRange Spilled) {
  for (Function &F : *Array.getParent())
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      auto *Mark = dyn_cast<CallInst>(&I);
      if (!Mark || !Mark->hasFnAttr(LdsAddressAttribute))
        continue;
      IRBuilder<> B(Mark);
      Value *Address = Mark->getArgOperand(0);
      Value *Begin =
                B.CreateSub(Address, B.CreatePtrToInt(&Array, B.getInt32Ty())),
            *End = B.CreateAdd(Begin, Mark->getArgOperand(1));
      Value *Above = B.CreateSelect(
          B.CreateICmpSGE(Begin, B.getInt32(Spilled.End)),
          B.CreateSub(Address, B.getInt32(Spilled.size())), B.getInt32(-1));
      Address = B.CreateSelect(B.CreateICmpSLE(End, B.getInt32(Spilled.Begin)),
                               Address, Above);
      Mark->replaceAllUsesWith(Address);
      Mark->eraseFromParent();
    }
}
