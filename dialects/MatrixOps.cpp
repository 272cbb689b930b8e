// The syntax of fragments, and the verifiers of their ops.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/MatrixOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace forge;

#define GET_ATTRDEF_CLASSES
#include "dialects/MatrixAttrs.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/MatrixTypes.cpp.inc"
#define GET_OP_CLASSES
#include "dialects/MatrixOps.cpp.inc"

void ForgeDialect::addMatrixOps() {
  addAttributes<LayoutAttr>();
  addTypes<FragmentType>();
  addOperations<
#define GET_OP_LIST
#include "dialects/MatrixOps.cpp.inc"
      >();
}

/// Keeps the rows and columns of a coordinate, and drops the rest.
static LinearLayout identityOn(Coord Shape) {
  return {.Rows = rowBits(Shape.Row), .Columns = columnBits(Shape.Column)};
}

Type LayoutAttr::getFragmentType(unsigned Bits) const {
  Coord Shape = getValue().shape();
  return FragmentType::get(getContext(), Shape.Row, Shape.Column, Bits, {});
}

Attribute LayoutAttr::parse(AsmParser &Parser, Type) {
  std::string Text;
  SMLoc Start = Parser.getCurrentLocation();
  if (Parser.parseLess() || Parser.parseString(&Text) || Parser.parseGreater())
    return {};
  std::optional<LinearLayout> Layout = LinearLayout::parse(Text);
  if (Layout && Layout->isBitPermutation() &&
      *Layout == LinearLayout{Layout->Registers, Layout->Lanes}.compose(
                     identityOn(Layout->shape())))
    return get(Parser.getContext(), *Layout);
  Parser.emitError(Start, "expected a layout that names each row and column "
                          "bit once, such as \"c0 r3 | c1 c2 r0 r1 r2\"");
  return {};
}

void LayoutAttr::print(AsmPrinter &Printer) const {
  Printer << "<\"" << getValue().str() << "\">";
}

Type FragmentType::parse(AsmParser &Parser) {
  SMLoc Start = Parser.getCurrentLocation();
  SmallVector<int64_t> Shape;
  IntegerType Element;
  LayoutAttr Layout;
  if (Parser.parseLess() ||
      Parser.parseDimensionList(Shape, /*allowDynamic=*/false) ||
      Parser.parseType(Element) ||
      (succeeded(Parser.parseOptionalComma()) &&
       Parser.parseCustomAttributeWithFallback(Layout)) ||
      Parser.parseGreater())
    return {};
  if (Shape.size() != 2 || !llvm::all_of(Shape, llvm::isUInt<16>)) {
    Parser.emitError(Start, "expected rows and columns");
    return {};
  }
  return getChecked([&] { return Parser.emitError(Start); },
                    Parser.getContext(), unsigned(Shape[0]), unsigned(Shape[1]),
                    Element.getWidth(), Layout);
}

void FragmentType::print(AsmPrinter &Printer) const {
  Printer << '<' << getRows() << 'x' << getColumns() << "xi" << getBits();
  if (getLayoutAttr())
    getLayoutAttr().print(Printer << ", ");
  Printer << '>';
}

LogicalResult FragmentType::verify(function_ref<InFlightDiagnostic()> Error,
                                   unsigned Rows, unsigned Columns,
                                   unsigned Bits, LayoutAttr Layout) {
  if (!llvm::isPowerOf2_32(Rows) || !llvm::isPowerOf2_32(Columns) || Rows < 8 ||
      Rows > 128 || Columns > 1024)
    return Error() << "a fragment has 8 to 128 rows and 1 to 1024 columns, "
                      "both powers of two";
  if (!llvm::is_contained({1U, 4U, 8U, 16U, 32U, 64U}, Bits))
    return Error() << "an element has 1, 4, 8, 16, 32 or 64 bits";
  if (Layout && (Layout.getValue().shape() != Coord{Rows, Columns} ||
                 !llvm::is_contained({5U, 6U}, Layout.getValue().Lanes.size())))
    return Error() << "the layout must cover the fragment with 32 or 64 lanes";
  return success();
}

FragmentType FragmentType::withLayout(const LinearLayout &Layout) const {
  return get(getContext(), getRows(), getColumns(), getBits(),
             LayoutAttr::get(getContext(), Layout));
}

FragmentType FragmentType::withBits(unsigned Bits) const {
  return get(getContext(), getRows(), getColumns(), Bits, getLayoutAttr());
}

FragmentType FragmentType::doubled(bool Below) const {
  return get(getContext(), getRows() << Below, getColumns() << !Below,
             getBits(), {});
}

static LogicalResult verifyRegisters(Operation *Op, TypeRange Registers,
                                     const LinearLayout &Layout,
                                     FragmentType Fragment) {
  if (Layout.Lanes.size() != 5 || Layout.shape() != Fragment.getShape() ||
      llvm::is_contained(Layout.Lanes, Coord()))
    return Op->emitOpError("needs a layout that covers the fragment once, with "
                           "32 lanes");
  unsigned Bits = registerBits(Fragment.getBits());
  if (Registers.size() * Bits !=
          Layout.size(Dim::Register) * Fragment.getBits() ||
      !llvm::all_of(Registers, [&](Type T) { return T.isInteger(Bits); }))
    return Op->emitOpError("needs ")
           << Layout.size(Dim::Register) * Fragment.getBits() << " bits of i"
           << Bits << " registers";
  return success();
}

LogicalResult PackOp::verify() {
  return verifyRegisters(*this, getOperandTypes(), getLayout().getValue(),
                         getType());
}

void UnpackOp::build(OpBuilder &Builder, OperationState &State, Value Fragment,
                     LayoutAttr Layout, LayoutSource Source) {
  unsigned Bits = fragmentType(Fragment).getBits();
  SmallVector<Type> Types(
      registerCount(Layout.getValue().size(Dim::Register), Bits),
      Builder.getIntegerType(registerBits(Bits)));
  build(Builder, State, Types, Fragment, Layout, Source);
}

LogicalResult UnpackOp::verify() {
  return verifyRegisters(*this, getResultTypes(), getLayout().getValue(),
                         getFragment().getType());
}

void GatherOp::build(OpBuilder &Builder, OperationState &State, unsigned Bits,
                     ValueRange Words, ArrayRef<int> Origins,
                     ArrayRef<int> RowSteps, ArrayRef<int> ColumnSteps) {
  build(Builder, State,
        FragmentType::get(Builder.getContext(), 1U << RowSteps.size(),
                          1U << ColumnSteps.size(), Bits, {}),
        Words, Origins, RowSteps, ColumnSteps);
}

int GatherOp::placeOf(Coord Element) {
  int Place = 0;
  for (auto [Index, Steps] : {std::pair(Element.Row, getRowSteps()),
                              std::pair(Element.Column, getColumnSteps())})
    for (auto [Bit, Step] : llvm::enumerate(Steps))
      Place ^= Index >> Bit & 1 ? Step : 0;
  return Place;
}

LogicalResult GatherOp::verify() {
  size_t Count = getWords().size();
  unsigned Bits = getType().getBits();
  auto AreBelow = [&](ArrayRef<int> Places, size_t Limit) {
    return llvm::all_of(Places, [&](unsigned Place) {
      return Place < Limit && Place % Bits == 0;
    });
  };
  if (getRowSteps().size() != llvm::Log2_32(getType().getRows()) ||
      getColumnSteps().size() != llvm::Log2_32(getType().getColumns()) ||
      getOrigins().size() != Count || !llvm::isPowerOf2_64(Count))
    return emitOpError(
        "needs a step for each bit of a row and of a column, and "
        "an origin for each of a power of two of words");
  if (Bits > 32 || !AreBelow(getOrigins(), WordStep) ||
      !AreBelow(getRowSteps(), Count * WordStep) ||
      !AreBelow(getColumnSteps(), Count * WordStep))
    return emitOpError("needs aligned places within its words");
  return success();
}

LogicalResult SplatOp::verify() {
  if (getElement().getType().getWidth() != getType().getBits())
    return emitOpError("needs an element of the fragment's width");
  return success();
}

LogicalResult MapOp::verify() {
  SmallVector<Type> Expected(getOperandTypes());
  for (Type &T : Expected)
    if (auto Input = dyn_cast<FragmentType>(T)) {
      if (Input.withBits(getType().getBits()) != getType())
        return emitOpError("needs fragments of one shape and layout");
      T = IntegerType::get(getContext(), Input.getBits());
    }
  Block &Body = getBody().front();
  if (!llvm::equal(Body.getArgumentTypes(), Expected))
    return emitOpError("needs one body argument for each operand, an element "
                       "for a fragment");
  auto Yield = Body.empty() ? YieldOp() : dyn_cast<YieldOp>(Body.back());
  if (!Yield || Yield->getNumOperands() != 1 ||
      !Yield->getOperand(0).getType().isInteger(getType().getBits()))
    return emitOpError("must yield an element of its result");
  return success();
}

LogicalResult FromEdgeOp::verify() {
  auto Argument = dyn_cast<BlockArgument>(getArgument());
  if (!Argument || Argument.getOwner()->isEntryBlock())
    return emitOpError("needs an argument that branches supply");
  for (Value Incoming : incomingValues(Argument)) {
    auto Sent = Incoming ? Incoming.getDefiningOp<ToEdgeOp>() : ToEdgeOp();
    if (!Sent || Sent.getFragment().getType() != getType())
      return emitOpError("needs a forge.to_edge of its type on every edge");
  }
  return success();
}

LogicalResult ConvertLayoutOp::verify() {
  FragmentType From = getFragment().getType(), To = getType();
  if (!From.getLayoutAttr() || !To.getLayoutAttr() ||
      From.getShape() != To.getShape() || From.getBits() != To.getBits() ||
      From.getLayout().Lanes.size() != To.getLayout().Lanes.size())
    return emitOpError("needs two layouts of one fragment, on the same lanes");
  return success();
}

LogicalResult ConcatOp::verify() {
  FragmentType Half = getLeft().getType(), Whole = getType();
  if (!Half.getLayoutAttr() || !Whole.getLayoutAttr() ||
      Half.getLayout().Lanes != Whole.getLayout().Lanes ||
      Half.getBits() != Whole.getBits() ||
      Whole.getShape() != Coord{Half.getRows(), 2 * Half.getColumns()})
    return emitOpError(
        "needs a result of twice the columns, on the same lanes");
  return success();
}

LogicalResult FragmentLoadOp::verify() {
  size_t Parts = getPointers().size();
  if (!llvm::isPowerOf2_64(Parts) || Parts > getType().getColumns() ||
      !llvm::all_equal(getPointers().getTypes()))
    return emitOpError("needs pointers of one type that share the columns "
                       "equally");
  if (getColumnMajor() && getType().getBits() < 8)
    return emitOpError("cannot load columns of elements smaller than a byte");
  return success();
}

static LogicalResult verifyTiles(Operation *Op, FragmentType Fragment,
                                 TypeRange Pointers, ArrayRef<int> Tiles,
                                 bool Transposed) {
  unsigned RowBits = Fragment.getColumns() * Fragment.getBits();
  if (RowBits < TileRowBits ||
      Tiles.size() != Fragment.getRows() / TileRows * RowBits / TileRowBits)
    return Op->emitOpError("needs one entry for each tile of 8 x 16 bytes");
  if (!llvm::all_equal(Pointers) || llvm::any_of(Tiles, [&](unsigned Tile) {
        return Tile / TilesPerPointer >= Pointers.size();
      }))
    return Op->emitOpError("needs a pointer for each tile, all of one type");
  if (Transposed && Fragment.getBits() != 16)
    return Op->emitOpError("transposes only 16-bit elements");
  return success();
}

LogicalResult LdMatrixOp::verify() {
  return verifyTiles(*this, getType(), getOperandTypes(), getTiles(),
                     getTransposed());
}

LogicalResult StMatrixOp::verify() {
  return verifyTiles(*this, getFragment().getType(), getPointer().getType(),
                     getTiles(), getTransposed());
}

void MmaOp::build(OpBuilder &Builder, OperationState &State, Value A, Value B,
                  Value C, const Arithmetic &Math) {
  build(Builder, State, fragmentType(C).withBits(bitsOf(Math.D)), A, B, C,
        /*sparsity=*/{}, /*a_scale=*/{}, /*b_scale=*/{}, Math.A, Math.B, Math.C,
        Math.D, Math.Kind, /*scale_format=*/nullptr, /*unordered=*/false,
        /*instruction=*/nullptr, /*swapped=*/false);
}

Arithmetic MmaOp::getArithmetic() {
  return {getAFormat(), getBFormat(), getCFormat(), getDFormat(), getVariant()};
}

unsigned MmaOp::getGroup() {
  return getSparsity() ? getK() / getSparsity().getType().getColumns() : 1;
}

LogicalResult MmaOp::verify() {
  FragmentType A = getA().getType(), B = getB().getType(), C = getC().getType();
  if (A.getColumns() << bool(getSparsity()) != getK() ||
      C.getShape() != Coord{getM(), getN()} ||
      C.withBits(getType().getBits()) != getType())
    return emitOpError("needs shapes MxK, NxK and MxN, and a result like c");
  if (auto Positions = getSparsity();
      Positions &&
      (Positions.getType().getRows() != getM() ||
       Positions.getType().getBits() != 4 || getGroup() < 2 || getGroup() > 8))
    return emitOpError("needs sparsity of i4 for each 2, 4 or 8 columns of a");
  std::optional<Format> Scales = getScaleFormat();
  auto Suits = [&](TypedValue<FragmentType> Scale, unsigned Rows) {
    if (!Scale || !Scales)
      return !Scale && !Scales;
    return isScale(*Scales) && !isInteger(getAFormat()) &&
           (*Scales == Format::UE8M0 || getAFormat() == Format::E2M1) &&
           getCFormat() == Format::F32 && getDFormat() == Format::F32 &&
           Scale.getType().getBits() == 8 &&
           Scale.getType().getShape() ==
               Coord{Rows, getK() / blockOf(*Scales, bool(getSparsity()))};
  };
  if (!Suits(getAScale(), getM()) || !Suits(getBScale(), getN()))
    return emitOpError("needs a scale for each row and block of a and of b, "
                       "their format, and sums in f32");
  Arithmetic Math = getArithmetic();
  if (!Math.isValid())
    return emitOpError("has formats that do not belong together");
  if (A.getBits() != bitsOf(Math.A) || B.getBits() != bitsOf(Math.B) ||
      C.getBits() != bitsOf(Math.C) || getType().getBits() != bitsOf(Math.D))
    return emitOpError("needs elements as wide as their formats");
  return success();
}
