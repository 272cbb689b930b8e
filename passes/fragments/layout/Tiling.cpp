// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/layout/Tiling.h"

using namespace mlir;
using namespace forge;

SmallVector<Matrix> forge::matricesOf(MmaOp Mma) {
  SmallVector<Matrix> Present(AllMatrices.begin(), AllMatrices.end());
  if (Mma.getSparsity())
    Present.push_back(MatrixSparsity);
  if (Mma.getAScale())
    Present.append({MatrixAScale, MatrixBScale});
  return Present;
}

OpOperand &forge::operandOf(MmaOp Mma, Matrix X) {
  return Mma->getOpOperand(Mma.getODSOperandIndexAndLength(X).first);
}

static unsigned indexWidth(const Tiling &T, Axis Along) {
  Coord Shape = T.instructionLayout(Along == AxisN ? MatrixB : MatrixA).shape();
  return llvm::Log2_32(Along == AxisK ? Shape.Column : Shape.Row);
}

/// The component of \p Vector, a coordinate of \p X, on one axis.
static Coord component(Coord Vector, Axis Along, Matrix X) {
  return {Along == rowsOf(X) ? Vector.Row : Vector.Column};
}

static Basis asColumns(const Basis &Rows) {
  return Basis(llvm::map_range(Rows, [](Coord V) { return V.transposed(); }));
}

/// The bits that the lanes cover, as in \p Model. The others are zero.
static Basis lanesLike(const Tiling &T, Axis Along, Matrix X,
                       const LinearLayout &Model) {
  Basis Result(indexWidth(T, Along));
  LinearLayout Own = T.instructionLayout(X);
  for (auto [Mine, Theirs] : llvm::zip(Own.Lanes, Model.Lanes))
    if (Coord Bit = component(Mine, Along, X))
      Result[llvm::Log2_32(Bit.Row)] = component(Theirs, Along, X);
  return Result;
}

std::optional<Tiling> Tiling::of(MmaOp Mma, const KernelConfig &Config) {
  Tiling T{findInstruction(Mma.getInstruction().value_or(""), *Config.Gpu,
                           fragmentLanes(Config)),
           {Mma.getM(), Mma.getN(), Mma.getK()},
           Mma.getSwapped()};
  T.Group = Mma.getGroup();
  T.Scaled = Mma.getScaleFormat().has_value();
  if (!T.Instruction || (T.Instruction->isSparse() && T.Group < 4) ||
      (T.Scaled && T.Instruction->layouts().Scales.Lanes.empty()) ||
      (T.Swapped && !T.Instruction->isSymmetric()) ||
      !T.Instruction->takes(Mma.getAFormat(), Mma.getBFormat()))
    return std::nullopt;
  FragmentType A = Mma.getA().getType(), B = Mma.getB().getType();
  if (A.getLayoutAttr() && B.getLayoutAttr())
    T.placeLike(A.getLayout(), B.getLayout());
  return T;
}

void Tiling::place(const Basis &M, const Basis &N, const Basis &K) {
  Placement[MatrixA] = {.Rows = M, .Columns = asColumns(K)};
  Placement[MatrixB] = {.Rows = N, .Columns = asColumns(K)};
  Placement[MatrixD] = {.Rows = M, .Columns = asColumns(N)};
}

// Every instruction has the rows of its operands in the lanes.
void Tiling::placeLike(const LinearLayout &A, const LinearLayout &B) {
  Basis M = lanesLike(*this, AxisM, MatrixA, A),
        N = lanesLike(*this, AxisN, MatrixB, B);
  if (!isConstrained())
    return place(M, N, like(AxisK, MatrixA, A));
  // With the padding fixed, B has each of the instruction's bits where it would
  // in the instruction's own order.
  Basis K = inOrder(AxisK);
  place(M, N, K);
  LinearLayout InOrder = fragmentLayout(MatrixB, B.size(Dim::Lane));
  for (Dim In : {Dim::Register, Dim::Lane})
    for (auto [Own, Given] : llvm::zip(InOrder[In], B[In]))
      if (Own.Column && Own.Column < Instruction->depth())
        K[llvm::Log2_32(Own.Column)] = Given.transposed();
  place(M, N, constrained(K));
}

Basis Tiling::constrained(Basis K) const {
  Basis Lanes = instructionLayout(MatrixA).Lanes;
  auto IsLane = [&](unsigned Own) {
    return llvm::is_contained(Lanes, columnBit(Own));
  };
  auto Allows = [&](unsigned Own, Coord Bit) {
    constexpr unsigned Block = blockOf(Format::UE8M0);
    if (Scaled)
      return (1U << Own < Block) == (Bit.Row < Block);
    // The positions count the four units of a group.
    if (Instruction->isSparse())
      return Own < 2 ? Bit.Row == Group / 4 << Own
                     : Bit.Row < Group / 4 || Bit.Row >= Group;
    // For a dense instruction, each lane expands its own groups.
    return Bit.Row >= Group || !IsLane(Own);
  };
  Basis Free = rowBits(Size[AxisK]), Result(K.size());
  auto Order = llvm::to_vector(llvm::seq(std::min(K.size(), Free.size())));
  std::stable_partition(Order.begin(), Order.end(), IsLane);
  for (unsigned Own : Order) {
    Coord *Best = llvm::min_element(Free, [&](Coord X, Coord Y) {
      auto Rank = [&](Coord Bit) {
        return std::tuple(!Allows(Own, Bit), Bit != K[Own],
                          llvm::is_contained(K, Bit));
      };
      return Rank(X) < Rank(Y);
    });
    Result[Own] = *Best;
    Free.erase(Best);
  }
  // What both operands have in registers is in the order in which it is loaded.
  Basis OfB = instructionLayout(MatrixB).Lanes;
  llvm::erase_if(Order, [&](unsigned Own) {
    return IsLane(Own) || llvm::is_contained(OfB, columnBit(Own));
  });
  for (auto [Index, Low] : llvm::enumerate(Order))
    for (unsigned High : llvm::drop_begin(Order, Index))
      if (Result[High] < Result[Low] && Allows(Low, Result[High]) &&
          Allows(High, Result[Low]))
        std::swap(Result[Low], Result[High]);
  return Result;
}

LinearLayout Tiling::instructionLayout(Matrix X) const {
  const InstructionLayouts &Own = Instruction->layouts();
  if (X == MatrixD)
    return Swapped ? Own.Result.transposed() : Own.Result;
  if (X == MatrixSparsity)
    return Instruction->isSparse() ? Own.Sparsity : instructionLayout(MatrixA);
  if (X > MatrixSparsity)
    return Own.Scales;
  return (X == MatrixA) != Swapped ? Own.First : Own.Second;
}

Basis Tiling::repeats(Axis Along) const {
  const LinearLayout &Operand = Placement[Along == AxisN ? MatrixB : MatrixA];
  Basis Left = rowBits(Size[Along]);
  for (Coord Bit : Along == AxisK ? Operand.Columns : Operand.Rows)
    llvm::erase(Left, Along == AxisK ? Bit.transposed() : Bit);
  return Left;
}

/// The bits of K that \p X has no columns for.
static unsigned absentColumns(const Tiling &T, Matrix X) {
  if (X > MatrixSparsity)
    return blockOf(Format::UE8M0) - 1;
  return X == MatrixSparsity ? T.Group - 1 : X == MatrixA ? T.Group / 2 : 0;
}

LinearLayout Tiling::fragmentLayout(Matrix X, unsigned Lanes) const {
  LinearLayout Layout = layoutAlongK(X, Lanes);
  for (Coord &Bit : llvm::concat<Coord>(Layout.Registers, Layout.Lanes))
    Bit.Column >>= llvm::popcount(absentColumns(*this, X) & (Bit.Column - 1));
  return Layout;
}

LinearLayout Tiling::layoutAlongK(Matrix X, unsigned Lanes) const {
  LinearLayout Layout = tileLayout(X);
  Layout.Registers.append(asColumns(repeats(columnsOf(X))));
  Layout.Registers.append(repeats(rowsOf(X)));
  for (Coord &Bit : llvm::concat<Coord>(Layout.Registers, Layout.Lanes))
    Bit.Column &= ~absentColumns(*this, X);
  if (Lanes < Instruction->lanes())
    Layout.Registers.push_back(Layout.Lanes.pop_back_val());
  llvm::erase(Layout.Registers, Coord());
  return Layout;
}

Basis Tiling::inOrder(Axis Along) const {
  Basis Result = rowBits(Size[Along]);
  Result.resize(indexWidth(*this, Along));
  return Result;
}

Basis Tiling::interleaved(Axis Along) const {
  Basis Result = inOrder(Along);
  for (Coord &Bit : Result)
    Bit.Row *= std::max(Size[Along] >> Result.size(), 1U);
  return Result;
}

/// Gives the still unassigned index bits in \p Own the first bits of \p Free.
static void assign(Basis &Result, ArrayRef<Coord> Own, Axis Along, Matrix X,
                   Basis &Free) {
  for (Coord Vector : Own) {
    unsigned Bit = component(Vector, Along, X).Row;
    if (Bit && !Result[llvm::Log2_32(Bit)] && !Free.empty()) {
      Result[llvm::Log2_32(Bit)] = Free.front();
      Free.erase(Free.begin());
    }
  }
}

/// The lanes choose first, from the back of \p Free, since only a register can
/// be padded at no cost. The registers then choose from the front.
static void assignRest(Basis &Result, const LinearLayout &Own, Axis Along,
                       Matrix X, Basis Free) {
  std::reverse(Free.begin(), Free.end());
  assign(Result, Basis(llvm::reverse(Own.Lanes)), Along, X, Free);
  std::reverse(Free.begin(), Free.end());
  assign(Result, Own.Registers, Along, X, Free);
}

Basis Tiling::contiguous(Axis Along, Matrix X, bool InRegisters) const {
  Basis Result(indexWidth(*this, Along)), Free = rowBits(Size[Along]);
  LinearLayout Own = instructionLayout(X);
  if (!InRegisters)
    assign(Result, Own.Lanes, Along, X, Free);
  assignRest(Result, Own, Along, X, Free);
  return Result;
}

Basis Tiling::like(Axis Along, Matrix X, const LinearLayout &Model,
                   bool Interleave) const {
  Basis Result = lanesLike(*this, Along, X, Model), Free;
  auto Add = [&](Coord Bit) {
    if (Bit && !llvm::is_contained(Result, Bit) &&
        !llvm::is_contained(Free, Bit))
      Free.push_back(Bit);
  };
  for (Coord Vector : llvm::concat<const Coord>(Model.Registers, Model.Lanes))
    Add(component(Vector, Along, X));
  // The bits along which the model's elements repeat.
  llvm::for_each(rowBits(Size[Along]), Add);
  if (size_t Needed = llvm::count(Result, Coord());
      Interleave && Needed < Free.size())
    Free.erase(Free.begin(), Free.end() - Needed);
  assignRest(Result, instructionLayout(X), Along, X, Free);
  return Result;
}
