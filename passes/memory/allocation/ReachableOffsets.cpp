// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/memory/allocation/ReachableOffsets.h"
#include "passes/kernel/KernelConfig.h"
#include "passes/memory/allocation/SharedArrays.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "llvm/IR/PatternMatch.h"
#include <numeric>

using namespace llvm;
using namespace llvm::PatternMatch;
using namespace forge;

using Table = ReachableOffsets::Table;
using Tables = ReachableOffsets::Tables;
using Result = std::optional<Tables>;

constexpr unsigned MostTables = 16, MostIterations = 10, MostDepth = 200;
constexpr int64_t OtherVariable = -(1 << 30);

static int64_t entryOf(const Table &T, size_t Item) {
  return T[Item % T.size()];
}

static Result constant(int64_t Number) { return Tables{Table{Number}}; }

static Result unite(Result A, const Result &B) {
  if (!A || !B)
    return std::nullopt;
  A->insert(B->begin(), B->end());
  return A->size() <= MostTables ? A : std::nullopt;
}

/// Of every pair. \p Compute gives nothing for an undefined result.
static Result
combine(const Result &A, const Result &B, unsigned Bits,
        function_ref<std::optional<uint64_t>(int64_t, int64_t)> Compute) {
  if (!A || !B || A->size() * B->size() > 4 * MostTables)
    return std::nullopt;
  Tables All;
  for (const Table &X : *A)
    for (const Table &Y : *B) {
      Table Z;
      for (size_t Item : seq(std::max(X.size(), Y.size()))) {
        std::optional<uint64_t> Entry =
            Compute(entryOf(X, Item), entryOf(Y, Item));
        if (!Entry)
          return std::nullopt;
        Z.push_back(SignExtend64(*Entry, Bits));
      }
      Z.resize(all_equal(Z) ? 1 : Z.size());
      All.insert(std::move(Z));
    }
  return unite(std::move(All), Tables());
}

static std::optional<uint64_t> apply(Instruction &I, const APInt &A,
                                     const APInt &B) {
  if (auto *Compare = dyn_cast<ICmpInst>(&I))
    return ICmpInst::compare(A, B, Compare->getPredicate());
  if ((I.isShift() && B.uge(A.getBitWidth())) || (I.isIntDivRem() && !B))
    return std::nullopt;
  // clang-format off
  switch (I.getOpcode()) {
  case Instruction::Add:  return (A + B).getZExtValue();
  case Instruction::Sub:  return (A - B).getZExtValue();
  case Instruction::Mul:  return (A * B).getZExtValue();
  case Instruction::And:  return (A & B).getZExtValue();
  case Instruction::Or:   return (A | B).getZExtValue();
  case Instruction::Xor:  return (A ^ B).getZExtValue();
  case Instruction::Shl:  return A.shl(B).getZExtValue();
  case Instruction::LShr: return A.lshr(B).getZExtValue();
  case Instruction::AShr: return A.ashr(B).getZExtValue();
  case Instruction::UDiv: return A.udiv(B).getZExtValue();
  case Instruction::URem: return A.urem(B).getZExtValue();
  case Instruction::SDiv: return A.sdiv(B).getZExtValue();
  case Instruction::SRem: return A.srem(B).getZExtValue();
  case Instruction::ZExt: return A.getZExtValue();
  case Instruction::SExt:
  case Instruction::Trunc: return A.getSExtValue();
  default: return std::nullopt;
  }
  // clang-format on
}

static bool isNumber(const Value *V) {
  return V->getType()->isIntegerTy() &&
         V->getType()->getIntegerBitWidth() <= 64;
}

static bool isFollowed(const Value *V) {
  return isNumber(V) || (isSharedPointer(V) && V->getType()->isPointerTy());
}

ReachableOffsets::ReachableOffsets(Module &M, GlobalVariable *Array,
                                   const LoopInfo &Loops)
    : Layout(M.getDataLayout()), Array(Array),
      Discarded(M.getNamedGlobal(DiscardedName)), Loops(Loops) {
  KernelConfig Config = getConfig(M);
  WorkItems = lanesForThreads(Config.Mapping.value_or(WaveMapping::Packed),
                              Config.threads());
  WaveSize = Config.Gpu->WaveSize;
  Iterations[nullptr].emplace_back();
}

/// What \p V takes from some lane, or null.
static Value *readFromLane(Value *V) {
  Value *Read = nullptr;
  match(V,
        m_CombineOr(m_Intrinsic<Intrinsic::amdgcn_readfirstlane>(m_Value(Read)),
                    m_Intrinsic<Intrinsic::amdgcn_readlane>(m_Value(Read))));
  return Read;
}

Result ReachableOffsets::ifUniform(const Result &Any) const {
  auto IsUniform = [&](const Table &T) {
    return all_of(seq(T.size()), [&](size_t Item) {
      return T[Item] == T[alignDown(Item, WaveSize)];
    });
  };
  return Any && all_of(*Any, IsUniform) ? Any : std::nullopt;
}

Result ReachableOffsets::computeArithmetic(Iteration &Now, Instruction &I) {
  // Only a distance within the array is known, not where the array lies.
  if (Value *A, *B;
      match(&I, m_Sub(m_PtrToInt(m_Value(A)), m_PtrToInt(m_Value(B)))))
    return combine(in(Now, A), in(Now, B), I.getType()->getIntegerBitWidth(),
                   [](int64_t X, int64_t Y) -> std::optional<uint64_t> {
                     if (std::min(X, Y) < OtherVariable / 2)
                       return std::nullopt;
                     return X - Y;
                   });
  if (!isa<BinaryOperator, CastInst, ICmpInst>(I) || !isNumber(&I) ||
      !isNumber(I.getOperand(0)))
    return std::nullopt;
  unsigned Bits = I.getOperand(0)->getType()->getIntegerBitWidth();
  // A mask or shift may drop the bits in which the lanes of a wave differ.
  Value *Read = isa<Constant>(I.getOperand(I.getNumOperands() - 1))
                    ? readFromLane(I.getOperand(0))
                    : nullptr;
  const Result &First = in(Now, Read ? Read : I.getOperand(0));
  if (!First)
    return std::nullopt;
  Result Computed =
      combine(First, I.isCast() ? constant(0) : in(Now, I.getOperand(1)),
              I.getType()->getIntegerBitWidth(), [&](int64_t X, int64_t Y) {
                return apply(I, APInt(Bits, X, true), APInt(Bits, Y, true));
              });
  return Read ? ifUniform(Computed) : Computed;
}

Result ReachableOffsets::compute(Iteration &Now, Value *V) {
  if (auto *Number = dyn_cast<ConstantInt>(V))
    return constant(Number->getSExtValue());
  if (isa<PoisonValue>(V) || V == Discarded)
    return Tables();
  if (isa<GlobalVariable>(V))
    return constant(V == Array ? 0 : OtherVariable);
  if (auto *Step = dyn_cast<GEPOperator>(V)) {
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Offset(32, 0);
    if (!Step->collectOffset(Layout, 32, Indices, Offset))
      return std::nullopt;
    Result Sum = combine(in(Now, Step->getPointerOperand()),
                         constant(Offset.getSExtValue()), 32, std::plus<>());
    for (auto &[Index, Scale] : Indices)
      Sum = combine(Sum, in(Now, Index), 32, [&](uint64_t X, uint64_t Y) {
        return X + Y * Scale.getZExtValue();
      });
    return Sum;
  }
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return std::nullopt;

  if (match(I, m_Intrinsic<Intrinsic::amdgcn_workitem_id_x>())) {
    Table Numbers(WorkItems);
    std::iota(Numbers.begin(), Numbers.end(), 0);
    return Tables{Numbers};
  }
  if (Value *Read = readFromLane(I))
    return ifUniform(in(Now, Read));
  if (isa<FreezeInst>(I))
    return in(Now, I->getOperand(0));
  if (auto *Phi = dyn_cast<PHINode>(I)) {
    Result All = Tables();
    for (Value *Incoming : Phi->incoming_values())
      All = unite(std::move(All), in(Now, Incoming));
    return All;
  }
  if (!isa<SelectInst>(I))
    return computeArithmetic(Now, *I);

  const Result &Condition = in(Now, I->getOperand(0)),
               &A = in(Now, I->getOperand(1)), &B = in(Now, I->getOperand(2));
  if (!Condition || Condition->size() != 1 || !A || !B || A->empty() ||
      B->empty())
    return unite(A, B);
  // True is all ones.
  return combine(combine(Condition, A, 64, std::bit_and<>()),
                 combine(Condition, B, 64,
                         [](int64_t If, int64_t Else) { return ~If & Else; }),
                 64, std::bit_or<>());
}

const Result &ReachableOffsets::in(Iteration &Now, Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (I && Loops.getLoopFor(I->getParent()) != Now.L)
    return of(V);
  // A cycle that leads back here finds it unknown.
  auto [Entry, IsNew] = Now.Values.try_emplace(V);
  if (IsNew && isFollowed(V) && Depth < MostDepth) {
    ++Depth;
    Entry->second = compute(Now, V);
    --Depth;
  }
  return Entry->second;
}

std::vector<ReachableOffsets::Iteration> &
ReachableOffsets::iterationsOf(const Loop *L) {
  auto [Entry, IsNew] = Iterations.try_emplace(L);
  if (!IsNew)
    return Entry->second;
  // A phi that does not come back to an earlier value is given up.
  for (SmallPtrSet<PHINode *, 8> Unbounded;;) {
    std::vector<Iteration> Found;
    auto Phis = make_pointer_range(L->getHeader()->phis());
    while (Found.size() < MostIterations) {
      Iteration Next{L};
      for (PHINode *Phi : Phis) {
        Result &Start = Next.Values[Phi];
        if (Unbounded.contains(Phi) || !isFollowed(Phi))
          continue;
        Start.emplace();
        for (auto [In, From] : zip(Phi->incoming_values(), Phi->blocks()))
          if (L->contains(From) != Found.empty())
            Start = unite(Start, Found.empty() ? of(In) : in(Found.back(), In));
      }
      if (any_of(Found, [&](Iteration &Earlier) {
            return all_of(Phis, [&](PHINode *Phi) {
              return Earlier.Values[Phi] == Next.Values[Phi];
            });
          }))
        return Entry->second = std::move(Found);
      Found.push_back(std::move(Next));
    }
    size_t Before = Unbounded.size();
    for (PHINode *Phi : Phis)
      if (none_of(drop_end(Found), [&](Iteration &Earlier) {
            return Earlier.Values[Phi] == Found.back().Values[Phi];
          }))
        Unbounded.insert(Phi);
    if (Unbounded.size() == Before)
      Unbounded.insert_range(Phis);
  }
}

const Result &ReachableOffsets::of(Value *V) {
  static const Result Unknown;
  if (auto Known = Anywhere.find(V); Known != Anywhere.end())
    return Known->second;
  auto *I = dyn_cast<Instruction>(V);
  auto &All = iterationsOf(I ? Loops.getLoopFor(I->getParent()) : nullptr);
  if (All.empty())
    return Unknown;
  Result United = Tables();
  for (Iteration &One : All)
    United = unite(std::move(United), in(One, V));
  return Anywhere[V] = std::move(United);
}

std::optional<std::pair<int64_t, int64_t>>
ReachableOffsets::extentOf(Value *Pointer, unsigned Bytes) {
  const Result &All = of(Pointer);
  if (!All)
    return std::nullopt;
  int64_t Begin = INT64_MAX, End = INT64_MIN;
  for (const Table &Each : *All) {
    auto [Least, Most] = std::ranges::minmax(Each);
    Begin = std::min(Begin, Least);
    End = std::max(End, Most + Bytes);
  }
  return std::pair(Begin, End);
}
