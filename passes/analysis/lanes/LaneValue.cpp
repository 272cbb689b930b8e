// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/lanes/LaneValue.h"
#include "mlir/IR/BuiltinOps.h"
#include "llvm/IR/Dominators.h"

using namespace llvm;
using namespace forge;

template <typename ValueT>
LaneOffsets LaneValue<ValueT>::fixedOffsets() const {
  LaneOffsets Offsets = *Lanes;
  for (uint32_t &Offset : Offsets)
    Offset += Constant;
  return Offsets;
}

template <typename ValueT>
std::optional<int64_t>
LaneValue<ValueT>::distanceTo(const LaneValue &Other) const {
  if (Base != Other.Base || Lanes != Other.Lanes ||
      !std::ranges::is_permutation(Variable, Other.Variable))
    return std::nullopt;
  return uint64_t(Other.Constant) - Constant;
}

template <typename ValueT>
size_t LaneValue<ValueT>::hashWithoutConstant() const {
  size_t Hash = hash_combine(ValueHash()(Base), Lanes);
  for (const Term &T : Variable)
    Hash += hash_combine(ValueHash()(T.Index.Narrow), T.Scale);
  return Hash;
}

template <typename ValueT>
class LaneValueAnalysis<ValueT>::Reader {
public:
  using Factor = LaneValue<ValueT>::Factor;
  using Term = LaneValue<ValueT>::Term;

  Reader(LaneValueAnalysis &Analysis, ValueT V,
         function_ref<bool(ValueT)> IsUniform)
      : Analysis(Analysis), IsUniform(IsUniform),
        Bits(scalarBits(V) ? scalarBits(V) : 64) {
    // The table of zeros is the least.
    Sum.Lanes = &*Analysis.Distinct.begin();
    Expression E = expressionOf(V);
    if (E.Opcode == Instruction::GetElementPtr && !isUniform(V)) {
      Sum = IsUniform ? Analysis.aroundUniform(E.Operands[0], IsUniform)
                      : Analysis.of(E.Operands[0]);
      addConstant(E.Number);
      for (auto [Index, Scale] : drop_begin(zip(E.Operands, E.Scales)))
        add({{Index}, {}, Scale}, MaxDepth);
    } else if (scalarBits(V) && !isPointer(V)) {
      add({{V}}, MaxDepth);
    } else {
      Sum.Base = V;
    }
  }

  LaneValue<ValueT> Sum;

private:
  static constexpr unsigned MaxDepth = 8;

  bool isUniform(ValueT V) const { return IsUniform && IsUniform(V); }
  static bool isConstant(ValueT V) {
    return expressionOf(V).Opcode == ConstantValue;
  }
  static uint64_t extend(uint64_t Number, Factor As) {
    return As.IsSigned ? SignExtend64(Number, scalarBits(As.Narrow)) : Number;
  }
  void addConstant(uint64_t Bytes) {
    Sum.Constant = SignExtend64(Sum.Constant + Bytes, Bits);
  }

  /// Whether extending the result equals working on the extended operands.
  bool distributes(Factor F) const {
    Expression E = expressionOf(F.Narrow);
    if (E.Opcode == Instruction::Or)
      return E.NoUnsignedWrap;
    return Instruction::isBinaryOp(E.Opcode) &&
           (scalarBits(F.Narrow) >= Bits ||
            (F.IsSigned ? E.NoSignedWrap : E.NoUnsignedWrap));
  }

  void tabulate(const Term &T) {
    const ThreadTable &Table = Analysis.table(T.Index.Narrow);
    auto Bytes =
        [&, Width = scalarBits(T.Index.Narrow)](size_t Thread) -> uint32_t {
      return T.Scale * SignExtend64(Table[Thread], Width);
    };
    addConstant(Bytes(0));
    if (Table.Entries.size() == 1)
      return;
    Sum.Tabulated.push_back(T);
    LaneOffsets Offsets = *Sum.Lanes;
    for (uint32_t First = Bytes(0); size_t Thread : seq(Offsets.size()))
      Offsets[Thread] += Bytes(Thread) - First;
    Sum.Lanes = &*Analysis.Distinct.insert(std::move(Offsets)).first;
  }

  bool addCastOperand(const Expression<ValueT> &E, Term T, unsigned Depth) {
    ValueT From = E.Operands[0];
    bool IsWhole = scalarBits(T.Index.Narrow) >= Bits;
    // Few narrow sums say that they do not wrap, so little is lost here.
    if (scalarBits(From) < 32 || (E.Opcode == Instruction::Trunc && !IsWhole) ||
        (E.Opcode == Instruction::SExt && !IsWhole && !T.Index.IsSigned))
      return false;
    T.Index = {
        From, E.Opcode == Instruction::SExt || scalarBits(From) >= Bits ||
                  (IsUniform && E.NoSignedWrap && !distributes({From, false}))};
    add(T, Depth);
    return true;
  }

  bool addParts(const Term &T, unsigned Depth) {
    auto [V, IsSigned] = T.Index;
    Expression E = expressionOf(V);
    if (Instruction::isCast(E.Opcode))
      return addCastOperand(E, T, Depth);
    if (!distributes(T.Index))
      return false;
    ValueT X = E.Operands[0], Y = E.Operands[1];
    auto Add = [&](ValueT Part, uint64_t Times) {
      add({{Part, IsSigned}, T.Stride, T.Scale * Times}, Depth);
      return true;
    };
    if (E.Opcode == Instruction::Add || E.Opcode == Instruction::Or)
      return (!isUniform(V) || isConstant(Y)) && Add(X, 1) && Add(Y, 1);
    if (E.Opcode == Instruction::Mul && !isConstant(Y))
      return !T.Stride.Narrow && addProduct(X, Y, T, Depth);
    if (isUniform(V))
      return false;
    if (E.Opcode == Instruction::Sub)
      return Add(X, 1) && Add(Y, -1);
    if (!isConstant(Y))
      return false;
    uint64_t By = expressionOf(Y).Number;
    if (E.Opcode == Instruction::Shl)
      return By < scalarBits(V) && Add(X, uint64_t(1) << By);
    if (E.Opcode != Instruction::Mul)
      return false;
    Sum.MayWrap |= !E.NoSignedWrap && !E.NoUnsignedWrap;
    return Add(X, extend(By, T.Index));
  }

  bool addProduct(ValueT Index, ValueT Stride, const Term &T, unsigned Depth) {
    // In an unrolled loop's (Row + 1) * Pitch, the sum is the index.
    auto AddsConstant = [](ValueT V) {
      Expression E = expressionOf(V);
      return (E.Opcode == Instruction::Add ||
              (E.Opcode == Instruction::Or && E.NoUnsignedWrap)) &&
             isConstant(E.Operands[1]);
    };
    if (!isUniform(Stride) || (isUniform(Index) && AddsConstant(Stride)))
      std::swap(Index, Stride);
    if (!isUniform(Stride))
      return false;
    add({{Index, T.Index.IsSigned}, {Stride, T.Index.IsSigned}, T.Scale},
        Depth);
    return true;
  }

  void add(Term T, unsigned Depth) {
    T.Scale = SignExtend64(T.Scale, Bits);
    if (isConstant(T.Index.Narrow) && !T.Stride.Narrow)
      return addConstant(T.Scale *
                         extend(expressionOf(T.Index.Narrow).Number, T.Index));
    if (Bits == 32 && !IsUniform && Analysis.table(T.Index.Narrow).isExact())
      return tabulate(T);
    if (Depth && addParts(T, Depth - 1))
      return;
    Term *Same = find_if(Sum.Variable, [&](const Term &Other) {
      return Other.Index == T.Index && Other.Stride == T.Stride;
    });
    if (Same == Sum.Variable.end())
      return Sum.Variable.push_back(T);
    Same->Scale += T.Scale;
    Sum.MayWrap = true;
  }

  LaneValueAnalysis &Analysis;
  function_ref<bool(ValueT)> IsUniform;
  unsigned Bits;
};

template <typename ValueT>
const LaneValue<ValueT> &LaneValueAnalysis<ValueT>::of(ValueT V) {
  // From the base up, so that a long chain of GEPs needs no deep recursion.
  SmallVector<ValueT> Chain;
  for (ValueT Next = V; Next && !Sums.contains(Next);) {
    Expression E = expressionOf(Chain.emplace_back(Next));
    Next = E.Opcode == Instruction::GetElementPtr ? E.Operands[0] : nullptr;
  }
  for (ValueT Next : reverse(Chain))
    Sums.emplace(Next, Reader(*this, Next, nullptr).Sum);
  return Sums.at(V);
}

template <typename ValueT>
LaneValue<ValueT>
LaneValueAnalysis<ValueT>::aroundUniform(ValueT V,
                                         function_ref<bool(ValueT)> IsUniform) {
  return Reader(*this, V, IsUniform).Sum;
}

template <typename ValueT>
LaneValueAnalysis<ValueT>::LaneValueAnalysis(mlir::Operation *Function)
    : ThreadTables<ValueT>(
          std::max(
              WarpSize,
              getConfig(Function->getParentOfType<mlir::ModuleOp>()).threads()),
          WarpSize) {}

template struct forge::LaneValue<Value *>;
template struct forge::LaneValue<mlir::Value>;
template class forge::LaneValueAnalysis<Value *>;
template class forge::LaneValueAnalysis<mlir::Value>;

AnalysisKey LLVMLaneValueAnalysis::Key;

LLVMLaneValueAnalysis::Result
LLVMLaneValueAnalysis::run(Function &F, FunctionAnalysisManager &Analyses) {
  KernelConfig Config = getConfig(*F.getParent());
  unsigned WorkItems = lanesForThreads(
      Config.Mapping.value_or(WaveMapping::Packed), Config.threads());
  // A defined value from before the loop, or else one from within it.
  auto GuessPhi = [&Dominators =
                       Analyses.getResult<DominatorTreeAnalysis>(F)](Value *V) {
    auto &Phi = cast<PHINode>(*V);
    auto Repeats = [&](const Use &In) {
      return Dominators.dominates(Phi.getParent(), Phi.getIncomingBlock(In));
    };
    Result::PhiGuess Guess = {*std::ranges::min_element(
        Phi.op_begin(), Phi.op_end(), {}, [&](const Use &In) {
          return std::pair(isa<UndefValue>(In), Repeats(In));
        })};
    if (none_of(Phi.operands(), Repeats))
      append_range(Guess.All, Phi.operand_values());
    return Guess;
  };
  return {std::max(WorkItems, Config.Gpu->WaveSize), Config.Gpu->WaveSize,
          GuessPhi};
}
