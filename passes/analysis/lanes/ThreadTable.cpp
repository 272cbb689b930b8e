// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/analysis/lanes/ThreadTable.h"
#include <numeric>

using namespace llvm;
using namespace forge;

/// Calls \p Use with the function that the opcode computes, if it is a known
/// one. Where the result would be poison, any number will do.
template <typename Callback>
static void withFunctionOf(unsigned Opcode, CmpInst::Predicate Predicate,
                           unsigned Bits, Callback Use) {
  auto Signed = [Bits](uint64_t A) { return SignExtend64(A, Bits); };
  using N = uint64_t;
  // clang-format off
  switch (Opcode) {
  case Instruction::Add:  return Use([](N A, N B, N) { return A + B; });
  case Instruction::Sub:  return Use([](N A, N B, N) { return A - B; });
  case Instruction::Mul:  return Use([](N A, N B, N) { return A * B; });
  case Instruction::And:  return Use([](N A, N B, N) { return A & B; });
  case Instruction::Or:   return Use([](N A, N B, N) { return A | B; });
  case Instruction::Xor:  return Use([](N A, N B, N) { return A ^ B; });
  case Instruction::Shl:  return Use([](N A, N B, N) { return A << B % 64; });
  case Instruction::LShr: return Use([](N A, N B, N) { return A >> B % 64; });
  case Instruction::AShr: return Use([&](N A, N B, N) { return Signed(A) >> B % 64; });
  case Instruction::UDiv: return Use([](N A, N B, N) { return B ? A / B : 0; });
  case Instruction::URem: return Use([](N A, N B, N) { return B ? A % B : 0; });
  case Instruction::SExt: return Use([&](N A, N, N) { return Signed(A); });
  case Instruction::ZExt:
  case Instruction::Trunc:
  case Instruction::Freeze: return Use([](N A, N, N) { return A; });
  case Instruction::Select: return Use([](N If, N A, N B) { return If ? A : B; });
  case Instruction::ICmp:
    return Use([&](N A, N B, N) { return ICmpInst::compare(APInt(Bits, A), APInt(Bits, B), Predicate); });
  default: return;
  }
  // clang-format on
}

/// The bits that may be \p Bit in some thread.
static uint64_t mayBe(bool Bit, const ThreadTable &T) {
  uint64_t Bits = T.GuessedBits;
  for (uint64_t Entry : T.Entries)
    Bits |= Bit ? Entry : ~Entry;
  return Bits;
}

static uint64_t guessedBits(unsigned Opcode, auto Function,
                            const ThreadTable &A, const ThreadTable &B,
                            const ThreadTable &C) {
  uint64_t Any = A.GuessedBits | B.GuessedBits | C.GuessedBits;
  if (!Any)
    return 0;
  bool ByConstant = B.isExact() && B.Entries.size() == 1;
  if (Instruction::isCast(Opcode) || Opcode == Instruction::Freeze ||
      (Instruction::isShift(Opcode) && ByConstant))
    return Function(A.GuessedBits, B[0], 0);
  switch (Opcode) {
  case Instruction::And:
  case Instruction::Or:
    return Any & mayBe(Opcode == Instruction::And, A) &
           mayBe(Opcode == Instruction::And, B);
  case Instruction::Xor:
    return Any;
  case Instruction::Mul:
    Any *= ByConstant ? B[0] & -B[0] : 1;
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::Sub:
    // A carry can reach every bit above the lowest one.
    return Any | -Any;
  case Instruction::Select:
    return A.isExact() ? Any : ~0ULL;
  default:
    return ~0ULL;
  }
}

/// LLVM often computes one value on each path, and joins them.
template <typename ValueT>
ThreadTable ThreadTables<ValueT>::computePhi(const PhiGuess &Guess,
                                             int &Budget) {
  const ThreadTable &Likeliest = lookUp(Guess.Likeliest, Budget);
  bool Agree = Likeliest.isExact() && !Guess.All.empty() &&
               all_of(Guess.All, [&](ValueT In) {
                 const ThreadTable &Other = lookUp(In, Budget);
                 return Other.isExact() && Other.Entries == Likeliest.Entries;
               });
  return Agree ? Likeliest : ThreadTable{Likeliest.Entries};
}

template <typename ValueT>
ThreadTable ThreadTables<ValueT>::compute(ValueT V, int &Budget) {
  Expression E = expressionOf(V);
  ThreadTable Result;
  switch (E.Opcode) {
  case OpaqueValue:
    return Result;
  case ConstantValue:
    return {{E.Number}, 0};
  case ThreadNumber:
    Result = {std::vector<uint64_t>(bit_ceil(Threads)), 0};
    std::iota(Result.Entries.begin(), Result.Entries.end(), 0);
    return Result;
  case ReadFirstLane:
    // Which lane is the first active one is not known.
    Result = lookUp(E.Operands[0], Budget);
    for (size_t T : seq(Result.Entries.size())) {
      uint64_t First = Result.Entries[alignDown(T, WaveSize)];
      Result.GuessedBits |= std::exchange(Result.Entries[T], First) ^ First;
    }
    return Result;
  case Instruction::PHI:
    return GuessPhi ? computePhi(GuessPhi(V), Budget) : Result;
  case Instruction::GetElementPtr:
    Result.Entries.assign(WaveSize, E.Number);
    for (auto [Index, Scale] : zip(E.Operands, E.Scales))
      for (const ThreadTable &Term = lookUp(Index, Budget);
           unsigned T : seq(WaveSize))
        Result.Entries[T] += Term[T] * Scale;
    return Result;
  }
  if (any_of(E.Operands, [&](ValueT In) {
        return !scalarBits(In) ||
               (isPointer(In) && E.Opcode != Instruction::Select);
      }))
    return Result;

  withFunctionOf(
      E.Opcode, E.Predicate, scalarBits(E.Operands[0]), [&](auto Function) {
        auto Operand = [&](size_t I) -> const ThreadTable & {
          return lookUp(E.Operands[std::min(I, E.Operands.size() - 1)], Budget);
        };
        const ThreadTable &A = Operand(0), &B = Operand(1), &C = Operand(2);
        uint64_t Mask = maskTrailingOnes<uint64_t>(scalarBits(V));
        Result.GuessedBits = guessedBits(E.Opcode, Function, A, B, C) & Mask;
        Result.Entries.resize(
            std::max({A.Entries.size(), B.Entries.size(), C.Entries.size()}));
        for (size_t T : seq(Result.Entries.size()))
          Result.Entries[T] = Function(A[T], B[T], C[T]) & Mask;
      });
  return Result;
}

template <typename ValueT>
const ThreadTable &ThreadTables<ValueT>::lookUp(ValueT V, int &Budget) {
  static const ThreadTable Unknown;
  if (auto Found = Tables.find(V); Found != Tables.end())
    return Found->second;
  if (--Budget < 0)
    return Unknown;
  // A loop that leads back here finds it unknown.
  ThreadTable &Result = Tables[V];
  Result = compute(V, Budget);
  if (unsigned Bits = scalarBits(V))
    Result.GuessedBits &= maskTrailingOnes<uint64_t>(Bits);
  return Result;
}

template class forge::ThreadTables<Value *>;
template class forge::ThreadTables<mlir::Value>;

std::array<KnownBits, WarpSize> forge::knownInEachLane(mlir::Value V) {
  constexpr int Budget = 48;
  ThreadTables<mlir::Value> Tables(MaxBlockThreads, WarpSize);
  const ThreadTable &Table = Tables.table(V, Budget);
  std::array<KnownBits, WarpSize> Lanes;
  for (auto [Lane, Known] : enumerate(Lanes)) {
    uint64_t Unknown = Table.GuessedBits;
    for (size_t T = Lane; T < Table.Entries.size(); T += WarpSize)
      Unknown |= Table[T] ^ Table[Lane];
    Known = KnownBits(std::max(scalarBits(V), 1U));
    Known.One = Table[Lane] & ~Unknown;
    Known.Zero = ~Table[Lane] & ~Unknown;
  }
  return Lanes;
}
