// Reads the names of NVVM's intrinsics and of PTX's instructions, which use the
// same words in different orders.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/fragments/raise/NvidiaOperations.h"
#include "dialects/Builtins.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

using namespace llvm;
using namespace forge;

ArrayRef<NvidiaShape> forge::allNvidiaShapes() {
  using enum Format;
  static const NvidiaShape Shapes[] = {
      {true, 16, 16, 16, {F16, BF16, S8, U8}},
      {true, 32, 8, 16, {F16, BF16, S8, U8}},
      {true, 8, 32, 16, {F16, BF16, S8, U8}},
      {true, 16, 16, 8, {TF32}},
      {true, 8, 8, 4, {F64}},
      {true, 8, 8, 32, {S4, U4}},
      {true, 8, 8, 128, {B1}},
      {false, 8, 8, 4, {F16, F64}},
      {false, 8, 8, 16, {S8, U8}},
      {false, 8, 8, 32, {S4, U4}},
      {false, 8, 8, 128, {B1}},
      {false, 16, 8, 4, {TF32}},
      {false, 16, 8, 8, {F16, BF16, TF32}},
      {false, 16, 8, 16, {F16, BF16, S8, U8, E4M3, E5M2}},
      {false, 16, 8, 32, {S8, U8, S4, U4, E4M3, E5M2}},
      {false, 16, 8, 64, {S4, U4}},
      {false, 16, 8, 128, {B1}},
      {false, 16, 8, 256, {B1}},
  };
  return Shapes;
}

std::optional<StringRef> forge::matrixOpcodeOf(StringRef Callee) {
  if (!builtinOf(Callee).isNvidiaMatrix())
    return std::nullopt;
  if (!Callee.consume_front(prefixOf(Builtin::OtherNvvm)))
    Callee.consume_front(prefixOf(Builtin::OtherPtx));
  // An overloaded intrinsic's name ends with its pointer type.
  auto [Stem, Last] = Callee.rsplit('.');
  return Last.consume_front("p") && all_of(Last, isDigit) ? Stem : Callee;
}

namespace {

/// The words of a name, each of which must be used.
class Words {
public:
  explicit Words(StringRef Name) { Name.split(Left, '.'); }

  bool take(StringRef Word) {
    auto *Found = find(Left, Word);
    if (Found == Left.end())
      return false;
    Left.erase(Found);
    return true;
  }

  /// Takes, in order, the words that \p Parse knows.
  template <typename T>
  SmallVector<T, 2> takeAll(std::optional<T> (*Parse)(StringRef)) {
    SmallVector<T, 2> Values;
    erase_if(Left, [&](StringRef Word) {
      std::optional<T> Value = Parse(Word);
      if (Value)
        Values.push_back(*Value);
      return Value.has_value();
    });
    return Values;
  }

  SmallVector<StringRef> Left;
};

using Shape = std::array<unsigned, 3>;

} // namespace

static std::optional<Shape> parseShape(StringRef Word) {
  Shape S = {};
  if (!Word.consume_front("m") || Word.consumeInteger(10, S[0]) ||
      !Word.consume_front("n") || Word.consumeInteger(10, S[1]) ||
      (Word.consume_front("k") && Word.consumeInteger(10, S[2])) ||
      !Word.empty())
    return std::nullopt;
  return S;
}

static std::optional<bool> parseOrder(StringRef Word) {
  if (Word != "row" && Word != "col")
    return std::nullopt;
  return Word == "col";
}

static std::optional<Variant> parseVariant(StringRef Word) {
  if (Word == "and" || Word == "rn")
    return Variant::Plain;
  return Word == "plain" ? std::nullopt : symbolizeVariant(Word);
}

static bool hasShape(const NvidiaOperation &Op,
                     function_ref<bool(Format)> Accepts) {
  return any_of(allNvidiaShapes(), [&](const NvidiaShape &S) {
    return S.IsWmma == (Op.Kind != NvidiaOperation::Mma) && S.M == Op.M &&
           S.N == Op.N && S.K == Op.K && any_of(S.Formats, Accepts);
  });
}

/// The sparse, narrow and scaled forms, whose types the import has checked.
static bool hasLaterShape(const NvidiaOperation &Op) {
  unsigned Bits = Op.K * bitsOf(Op.Math.A) >> (Op.Group > 1);
  return Op.Kind == NvidiaOperation::Mma && Op.M == 16 && Op.N == 8 &&
         (Bits == 128 || Bits == 256);
}

static bool parseMma(Words &W, NvidiaOperation &Op) {
  auto Formats = W.takeAll<Format>(symbolizeFormat);
  auto Variants = W.takeAll(parseVariant);
  Op.ColumnMajor = W.takeAll(parseOrder);
  if (Formats.size() == 5 && isScale(Formats.back()))
    Op.Scales = Formats.pop_back_val();
  if (Formats.size() == 4) {
    Op.Math = {Formats[1], Formats[2], Formats[3], Formats[0]};
  } else if (Formats.empty() || Formats.size() > 2) {
    return false;
  } else if (is_contained({Format::F16, Format::F32}, Formats[0])) {
    // f16 MMAs are named by D and C, and the others by A and B.
    Op.Math = {Format::F16, Format::F16, Formats.back(), Formats[0]};
  } else {
    Op.Math.A = Formats[0];
    Op.Math.B = Formats.back();
    Op.Math.C = Op.Math.D = Op.Math.sum();
  }
  if (Variants.size() == 1)
    Op.Math.Kind = Variants[0];
  if (Op.Math.A == Format::B1 && (!W.take("popc") || Variants.empty()))
    return false;
  Op.Unordered = W.take("sp");
  if (Op.Unordered || W.take("sp::ordered_metadata"))
    Op.Group = bitsOf(Op.Math.A) == 32 ? 2 : bitsOf(Op.Math.A) == 4 ? 8 : 4;
  bool IsLater = W.take("kind::f8f6f4") || Op.gathers();
  bool AnyOrder = Op.Kind == NvidiaOperation::WmmaMma || Op.isQuadPairMma();
  return Variants.size() <= 1 && Op.Math.isValid() &&
         Op.ColumnMajor.size() == 2 &&
         (AnyOrder || (!Op.ColumnMajor[0] && Op.ColumnMajor[1])) &&
         (IsLater ? hasLaterShape(Op)
                  : hasShape(Op, [&](Format F) { return F == Op.Math.A; }) &&
                        hasShape(Op, [&](Format F) { return F == Op.Math.B; }));
}

static bool parseWmmaAccess(Words &W, NvidiaOperation &Op) {
  auto Formats = W.takeAll<Format>(symbolizeFormat);
  Op.ColumnMajor = W.takeAll(parseOrder);
  if (Formats.size() != 1 || Op.ColumnMajor.size() != 1)
    return false;
  Format F = Formats[0];
  Op.Math = {F, F, F, F};
  // The operands say whether there is a stride, and which memory is meant.
  W.take("stride");
  W.take("global");
  if (Op.Kind == NvidiaOperation::WmmaStore ? W.take("d") : W.take("c")) {
    Op.Matrix = Role::C;
    return hasShape(Op,
                    [&](Format A) { return Arithmetic{A, A, F, F}.isValid(); });
  }
  Op.Matrix = W.take("a") ? Role::A : Role::B;
  return Op.Kind == NvidiaOperation::WmmaLoad &&
         (Op.Matrix == Role::A || W.take("b")) &&
         (bitsOf(F) >= 8 || Op.ColumnMajor[0] == (Op.Matrix == Role::B)) &&
         hasShape(Op, [&](Format A) { return A == F; });
}

static bool parseTileMove(Words &W, NvidiaOperation &Op) {
  Op.Transposed = W.take("trans");
  if (Op.Kind != NvidiaOperation::Movmatrix)
    Op.Tiles = W.take("x1") ? 1 : W.take("x2") ? 2 : W.take("x4") ? 4 : 0;
  else if (!Op.Transposed)
    return false;
  return W.take("b16") && Op.Tiles && Op.M == 8 && Op.N == 8 && !Op.K;
}

Expected<NvidiaOperation> forge::parseNvidiaOperation(StringRef Opcode) {
  using enum NvidiaOperation::Opcode;
  Words W(Opcode);
  NvidiaOperation Op;
  if (W.take("wmma"))
    Op.Kind = W.take("load") ? WmmaLoad : W.take("store") ? WmmaStore : WmmaMma;
  else
    Op.Kind = W.take("ldmatrix")    ? LdMatrix
              : W.take("stmatrix")  ? StMatrix
              : W.take("movmatrix") ? Movmatrix
                                    : Mma;
  bool IsMma = Op.Kind == Mma || Op.Kind == WmmaMma;
  W.take("sync");
  W.take("aligned");
  if (!IsMma && !W.take("shared"))
    W.take("shared::cta");

  auto Shapes = W.takeAll(parseShape);
  if (Shapes.size() == 1) {
    std::tie(Op.M, Op.N, Op.K) = std::tuple_cat(Shapes[0]);
    if ((IsMma                  ? W.take("mma") && parseMma(W, Op)
         : Op.Kind <= WmmaStore ? parseWmmaAccess(W, Op)
                                : parseTileMove(W, Op)) &&
        W.Left.empty())
      return Op;
  }
  return createStringError("'" + Opcode +
                           "' is not among the matrix operations that Forge "
                           "supports in this form; build for sm_80");
}

Format NvidiaOperation::formatOf(Role R) const {
  return std::array{Math.A, Math.B, Math.C, Math.D}[static_cast<unsigned>(R)];
}
