// The sparse and the narrow forms of mma, with or without block scales. Each is
// checked, and becomes a call for the matrix passes.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/import/math/NarrowFloats.h"
#include "passes/import/ptx/instructions/Table.h"
#include "passes/import/ptx/matrix/WarpMatrix.h"

using namespace llvm;
using namespace forge;
using namespace forge::ptx;

namespace {

class Product : WarpMatrix {
public:
  explicit Product(Operation &Op);
  void lower();

private:
  bool has(StringRef Prefix) const {
    return any_of(Op.Source.Modifiers,
                  [&](StringRef M) { return M.starts_with(Prefix); });
  }
  Supplied readScales(unsigned Index, unsigned SuppliersInQuad);
  Words readOperand(unsigned Index, unsigned Count, StringRef &Format);

  MmaTypes Types;
  StringRef ScaleFormat;
  /// Of each element's place in a register.
  unsigned ContainerBits;
  unsigned KBytes;
  bool IsSparse = has("sp"), IsNarrow = has("kind::"),
       IsScaled = has("kind::mx");
};

} // namespace

Product::Product(Operation &Op) : WarpMatrix(Op) {
  Op.takeAny({"sp", "sp::ordered_metadata"});
  Op.takeAny(
      {"kind::f8f6f4", "kind::mxf8f6f4", "kind::mxf4", "kind::mxf4nvf4"});
  Op.require("row");
  Op.require("col");
  auto [M, N, K] = takeShape();
  Types = {takeFormat(), takeFormat(), takeFormat()};
  bool IsValid = takeFormat() == Types.D && M == 16 && N == 8;
  if (!IsNarrow && Op.take("satfinite"))
    Types.Variant = ".satfinite";
  bool IsPacked = has("kind::mxf4");
  ContainerBits = IsPacked ? 4 : IsNarrow ? 8 : bitsOf(Types.A);
  KBytes = K * ContainerBits / 8;
  IsValid &= KBytes == StepBytes * (IsSparse && IsNarrow ? 2 : 1) ||
             (IsSparse && !IsNarrow && KBytes == 2 * StepBytes);
  for (StringRef Format : {Types.A, Types.B})
    IsValid &= IsPacked   ? Format == "e2m1"
               : IsNarrow ? NarrowFloat::named(Format) && Types.D != "s32"
                          : bitsOf(Format) >= 4 && !Format.starts_with("ue") &&
                                !Format.starts_with("e2") && Format != "e3m2";
  if (IsScaled) {
    Op.require("block_scale");
    constexpr Choice<unsigned> Counts[] = {
        {"scale_vec::1X", 1}, {"scale_vec::2X", 2}, {"scale_vec::4X", 4}};
    unsigned Blocks = Op.take(Counts).value_or(1 + IsPacked);
    ScaleFormat = takeFormat();
    IsValid &= Types.D == "f32" && (Blocks > 1) == IsPacked &&
               ScaleFormat == (Blocks == 4 ? "ue4m3" : "ue8m0");
  }
  if (!IsValid) {
    Op.refuse("has no such shape with those types");
    KBytes = 0;
  }
}

/// The data, and then {byte-id, thread-id}.
Supplied Product::readScales(unsigned Index, unsigned SuppliersInQuad) {
  SmallVector<Operand> Ids = Op.elements(Index + 1, 2);
  auto Id = [&](unsigned Which, unsigned Factor, unsigned Mask) {
    Value *Number = B.CreateZExt(Op.read(Ids[Which], U16), B.getInt32Ty());
    return B.CreateAnd(B.CreateMul(Number, B.getInt32(Factor)), Mask);
  };
  Value *Bit = Id(0, 8, Supplied::Lane - 1);
  Value *Thread = Id(1, SuppliersInQuad * Supplied::Lane, 3 * Supplied::Lane);
  return {read(Index, 1)[0], B.CreateOr(Thread, Bit)};
}

/// In the middle of a byte of its own, an e2m1 is an e2m3 that ends in zeros.
Words Product::readOperand(unsigned Index, unsigned Count, StringRef &Format) {
  Words Registers = read(Index, Count);
  if (ContainerBits == 8 && Format == "e2m1") {
    Format = "e2m3";
    for (Value *&Word : Registers)
      Word = B.CreateAnd(Word, 0x3c3c3c3c);
  }
  return Registers;
}

void Product::lower() {
  unsigned Count = KBytes / StepBytes;
  if (!Count)
    return;
  Words A = readOperand(1, IsSparse ? 2 * Count : 4, Types.A),
        AllOfB = readOperand(2, 2 * Count, Types.B),
        C = read(3, bitsOf(Types.D) / 8);
  SmallVector<Supplied, 3> Gathered;
  if (IsSparse)
    Gathered.push_back(readMetadata(4, ContainerBits, Count));
  if (IsScaled) {
    Gathered.push_back(readScales(IsSparse ? 6 : 4, 2));
    Gathered.push_back(readScales(IsSparse ? 8 : 6, 1));
  }

  std::string Modifiers = IsScaled   ? ("." + ScaleFormat).str()
                          : IsNarrow ? ".kind::f8f6f4"
                                     : "";
  if (IsSparse)
    Modifiers += has("sp::ordered") ? ".sp::ordered_metadata" : ".sp";
  write(multiply(Types, 8 * KBytes / ContainerBits, Modifiers, Gathered,
                 {A, AllOfB}, C));
}

static void lowerProduct(Operation &Op) { Product(Op).lower(); }

constexpr Opcode Rows[] = {
    {"mma.sp", NoType, lowerProduct, SeeMatrixTable},
    {"mma.sp::ordered_metadata", NoType, lowerProduct, SeeMatrixTable},
    {"mma.kind::f8f6f4", NoType, lowerProduct, SeeMatrixTable},
    {"mma.kind::mxf8f6f4", NoType, lowerProduct, SeeMatrixTable},
    {"mma.kind::mxf4", NoType, lowerProduct, SeeMatrixTable},
    {"mma.kind::mxf4nvf4", NoType, lowerProduct, SeeMatrixTable},
};
const Opcodes ptx::SparseAndScaledOpcodes = Rows;
