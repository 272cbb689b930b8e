// Turns matrix intrinsics and matrix PTX into forge ops, each between a pack of
// its operands' registers and an unpack of its result.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Builtins.h"
#include "dialects/WarpOps.h"
#include "passes/analysis/lanes/Expression.h"
#include "passes/fragments/Emitter.h"
#include "passes/fragments/Passes.h"
#include "passes/fragments/raise/NvidiaOperations.h"
#include "llvm/Support/AMDGPUAddrSpace.h"

namespace forge {
#define GEN_PASS_DEF_RAISEMATRIX
#include "passes/fragments/Passes.h.inc"
} // namespace forge

using namespace mlir;
using namespace forge;

namespace {

class Raiser {
public:
  Raiser(Operation *Call, const NvidiaOperation &Op)
      : Call(Call), Op(Op), E(Call), Operands(Call->getOperands()) {}

  /// Whether the call has the operands and results that its name promises.
  bool hasRightSignature() const;
  SmallVector<Value> raise();

private:
  SmallVector<Value> take(unsigned Count);
  Value takePointer();
  Value takeSharedPointer();
  Value takeStride(Coord Shape);
  LayoutAttr attribute(const LinearLayout &Layout) {
    return LayoutAttr::get(E.getContext(), Layout);
  }
  Value pack(ValueRange Registers, const LinearLayout &Layout, unsigned Bits,
             LayoutSource Source = LayoutSource::Specified);
  SmallVector<Value> unpack(Value Fragment, const LinearLayout &Layout,
                            LayoutSource Source = LayoutSource::Specified);
  Value takeFragment(Role R);
  Value takeGathered(unsigned Bits, ArrayRef<int> RowSteps,
                     ArrayRef<int> ColumnSteps);
  Value takeSparsity();
  Value takeScales(Role R);
  MmaOp takeMma();
  SmallVector<Value> registersOf(Value Fragment, Role R);
  /// Forge's B is the transpose of NVIDIA's.
  bool isColumnMajor() const {
    return Op.ColumnMajor[0] != (Op.Matrix == Role::B);
  }

  Operation *Call;
  const NvidiaOperation &Op;
  Emitter E;
  ValueRange Operands;
};

} // namespace

static SmallVector<Type> resultRegisters(Operation *Call) {
  if (Call->getNumResults())
    if (auto Struct =
            dyn_cast<LLVM::LLVMStructType>(Call->getResult(0).getType()))
      return SmallVector<Type>(Struct.getBody());
  return SmallVector<Type>(Call->getResultTypes());
}

bool Raiser::hasRightSignature() const {
  using enum NvidiaOperation::Opcode;
  // Widths in bits, and 0 for a pointer.
  SmallVector<unsigned> In, Out;
  auto Add = [&](SmallVector<unsigned> &Widths, Role R) {
    Widths.append(Op.registersOf(R), registerBits(bitsOf(Op.formatOf(R))));
  };
  if (Op.Kind == Mma || Op.Kind == WmmaMma) {
    In.append(2 * Op.gathers(), 32);
    for (Role R : {Role::A, Role::B, Role::C})
      Add(In, R);
    Add(Out, Role::D);
  } else if (Op.Kind == Movmatrix) {
    In = Out = {32};
  } else if (Op.Kind == LdMatrix || Op.Kind == StMatrix) {
    In = {0};
    (Op.Kind == LdMatrix ? Out : In).append(Op.Tiles, 32);
  } else {
    In = {0};
    Add(Op.Kind == WmmaLoad ? Out : In, Op.Matrix);
    if (Operands.size() > In.size())
      In.push_back(32);
  }
  auto Matches = [](Type T, unsigned Bits) {
    return Bits ? bitWidth(T) == Bits : isa<LLVM::LLVMPointerType>(T);
  };
  return llvm::all_of_zip(Operands.getTypes(), In, Matches) &&
         llvm::all_of_zip(resultRegisters(Call), Out, Matches);
}

SmallVector<Value> Raiser::take(unsigned Count) {
  SmallVector<Value> Taken(Operands.take_front(Count));
  Operands = Operands.drop_front(Count);
  return Taken;
}

Value Raiser::takePointer() {
  Value Pointer = take(1)[0];
  auto Cast = Pointer.getDefiningOp<LLVM::AddrSpaceCastOp>();
  return Cast && Cast.getType() == LLVM::LLVMPointerType::get(E.getContext())
             ? Cast.getArg()
             : Pointer;
}

Value Raiser::takeSharedPointer() {
  Value Pointer = takePointer();
  Type Shared =
      LLVM::LLVMPointerType::get(E.getContext(), llvm::AMDGPUAS::LOCAL_ADDRESS);
  return Pointer.getType() == Shared
             ? Pointer
             : E.create<LLVM::AddrSpaceCastOp>(Shared, Pointer);
}

Value Raiser::takeStride(Coord Shape) {
  return Operands.empty() ? E.int32(isColumnMajor() ? Shape.Row : Shape.Column)
                          : E.asInteger(take(1)[0]);
}

Value Raiser::pack(ValueRange Registers, const LinearLayout &Layout,
                   unsigned Bits, LayoutSource Source) {
  // Repeats the registers, or drops their repeats, to fit the layout.
  SmallVector<Value> Words;
  for (unsigned I : llvm::seq(registerCount(Layout.size(Dim::Register), Bits)))
    Words.push_back(E.asInteger(Registers[I % Registers.size()]));
  return E.create<PackOp>(Words, Bits, attribute(Layout), Source);
}

SmallVector<Value> Raiser::unpack(Value Fragment, const LinearLayout &Layout,
                                  LayoutSource Source) {
  return E.create<UnpackOp>(Fragment, attribute(Layout), Source).getResults();
}

Value Raiser::takeFragment(Role R) {
  return pack(take(Op.registersOf(R)), Op.layoutOf(R), bitsOf(Op.formatOf(R)),
              Op.sourceOf(R));
}

constexpr int Lane = GatherOp::LaneStep;

Value Raiser::takeGathered(unsigned Bits, ArrayRef<int> RowSteps,
                           ArrayRef<int> ColumnSteps) {
  Value Word = E.asInteger(take(1)[0]), Origin = E.asInteger(take(1)[0]);
  std::optional<uint64_t> Known = constantOf(Origin);
  if (!Known) {
    constexpr unsigned WholeWarp = 31;
    Word = E.shiftRight(Word, E.bitAnd(Origin, Lane - 1));
    Word = E.create<ShuffleOp>(E.getI32Type(), E.int32(-1), Word,
                               E.shiftRight(Origin, llvm::Log2_32(Lane)),
                               E.int32(WholeWarp), ShuffleMode::Butterfly);
  }
  return E.create<GatherOp>(Bits, Word, ArrayRef{int(Known.value_or(0))},
                            RowSteps, ColumnSteps);
}

/// A word has eight groups of one row, or in the wider types four of each of
/// two rows. Further groups are in the next threads.
Value Raiser::takeSparsity() {
  bool OfTwoRows = bitsOf(Op.Math.A) > 8;
  SmallVector<int> Groups = {4, 8, OfTwoRows ? Lane : 16, 2 * Lane};
  Groups.resize(llvm::Log2_32(Op.K / Op.Group));
  return takeGathered(4, {4 * Lane, 8 * Lane, 16 * Lane, OfTwoRows ? 16 : Lane},
                      Groups);
}

/// A word has one row, with a byte for each block.
Value Raiser::takeScales(Role R) {
  SmallVector<int> Rows = {4 * Lane, 8 * Lane, 16 * Lane, Lane},
                   Blocks = {8, 16};
  Rows.resize(llvm::Log2_32(R == Role::A ? Op.M : Op.N));
  Blocks.resize(llvm::Log2_32(Op.K / blockOf(*Op.Scales, Op.Group > 1)));
  return takeGathered(8, Rows, Blocks);
}

MmaOp Raiser::takeMma() {
  Value Sparsity = Op.Group > 1 ? takeSparsity() : Value();
  Value OfA = Op.Scales ? takeScales(Role::A) : Value();
  Value OfB = Op.Scales ? takeScales(Role::B) : Value();
  Value A = takeFragment(Role::A), B = takeFragment(Role::B);
  auto Mma = E.create<MmaOp>(A, B, takeFragment(Role::C), Op.Math);
  if (Sparsity)
    Mma.getSparsityMutable().assign(Sparsity);
  if (Op.Scales) {
    Mma.getAScaleMutable().assign(OfA);
    Mma.getBScaleMutable().assign(OfB);
  }
  Mma.setUnordered(Op.Unordered);
  Mma.setScaleFormat(Op.Scales);
  return Mma;
}

SmallVector<Value> Raiser::registersOf(Value Fragment, Role R) {
  SmallVector<Value> Words = unpack(Fragment, Op.layoutOf(R), Op.sourceOf(R));
  unsigned Count = Op.registersOf(R);
  SmallVector<Value> Result;
  for (unsigned I : llvm::seq(Count))
    Result.push_back(Words[I % Words.size()]);
  if (!Op.isQuadPairMma())
    return Result;
  // Each thread keeps the block of its own quad pair, on the diagonal.
  Value Quarter = E.bitAnd(E.create<ThreadIdOp>(), 12);
  for (unsigned Pair = 1; Pair < 4; ++Pair) {
    Value IsMine = E.equal(Quarter, 4 * Pair);
    for (auto [I, Word] : llvm::enumerate(Result))
      Word = E.select(IsMine, Words[Pair * Count + I], Word);
  }
  return Result;
}

SmallVector<Value> Raiser::raise() {
  LinearLayout Tiles = tileLayout(Op.Tiles);
  auto InOrder = llvm::to_vector(llvm::seq<int>(Op.Tiles));
  switch (Op.Kind) {
  case NvidiaOperation::Mma:
  case NvidiaOperation::WmmaMma:
    return registersOf(takeMma(), Role::D);
  case NvidiaOperation::WmmaLoad: {
    LinearLayout Layout = Op.layoutOf(Op.Matrix);
    Type Loaded = attribute(Layout).getFragmentType(bitsOf(Op.Math.A));
    Value Pointer = takePointer();
    return registersOf(E.create<FragmentLoadOp>(Loaded, Pointer,
                                                takeStride(Layout.shape()),
                                                isColumnMajor()),
                       Op.Matrix);
  }
  case NvidiaOperation::WmmaStore: {
    Value Pointer = takePointer(), Fragment = takeFragment(Op.Matrix);
    E.create<FragmentStoreOp>(Fragment, Pointer,
                              takeStride(fragmentType(Fragment).getShape()),
                              isColumnMajor());
    return {};
  }
  case NvidiaOperation::LdMatrix:
    return unpack(E.create<LdMatrixOp>(attribute(Tiles).getFragmentType(16),
                                       takeSharedPointer(), InOrder,
                                       Op.Transposed),
                  Tiles);
  case NvidiaOperation::StMatrix: {
    Value Pointer = takeSharedPointer();
    E.create<StMatrixOp>(pack(Operands, Tiles, 16), Pointer, InOrder,
                         Op.Transposed);
    return {};
  }
  case NvidiaOperation::Movmatrix:
    return unpack(pack(Operands, Tiles, 16), Tiles.transposed());
  }
  llvm_unreachable("covered switch");
}

static void replaceResult(Operation *Call, ArrayRef<Value> Registers) {
  Value Result = Call->getResult(0);
  auto Struct = dyn_cast<LLVM::LLVMStructType>(Result.getType());
  if (!Struct)
    return replaceWithBitcasts(Result, Registers[0]);
  for (Operation *User : llvm::make_early_inc_range(Result.getUsers()))
    if (auto Field = dyn_cast<LLVM::ExtractValueOp>(User)) {
      replaceWithBitcasts(Field, Registers[Field.getPosition()[0]]);
      Field.erase();
    }
  if (Result.use_empty())
    return;
  Emitter E(Call);
  Value Whole = E.create<LLVM::PoisonOp>(Struct);
  for (auto [I, Field] : llvm::enumerate(Struct.getBody()))
    Whole =
        E.create<LLVM::InsertValueOp>(Whole, E.bitcast(Registers[I], Field), I);
  Result.replaceAllUsesWith(Whole);
}

static LogicalResult raiseCall(Operation *Call, StringRef Opcode) {
  llvm::Expected<NvidiaOperation> Op = parseNvidiaOperation(Opcode);
  if (!Op)
    return Call->emitError(toString(Op.takeError()));
  Raiser R(Call, *Op);
  if (!R.hasRightSignature())
    return Call->emitError("the operands of '")
           << Opcode << "' are not the registers that its shape and types need";
  if (SmallVector<Value> Registers = R.raise(); !Registers.empty())
    replaceResult(Call, Registers);
  return success();
}

namespace {

struct RaiseMatrix : forge::impl::RaiseMatrixBase<RaiseMatrix> {
  void runOnOperation() override {
    SmallVector<std::pair<Operation *, StringRef>> Calls;
    getOperation().walk([&](Operation *Op) {
      if (std::optional<StringRef> Opcode = matrixOpcodeOf(calleeName(Op)))
        Calls.emplace_back(Op, *Opcode);
      if (builtinOf(calleeName(Op)) == Builtin::WholeWarp) {
        Emitter(Op).create<WholeWarpOp>();
        Op->erase();
      }
    });
    for (auto [Call, Opcode] : Calls) {
      if (failed(raiseCall(Call, Opcode)))
        for (Value Result : Call->getResults())
          Result.replaceAllUsesWith(
              Emitter(Call).create<LLVM::ZeroOp>(Result.getType()));
      Call->erase();
    }
    for (auto Function :
         llvm::make_early_inc_range(getOperation().getOps<LLVM::LLVMFuncOp>()))
      if (Function.isExternal() &&
          (matrixOpcodeOf(Function.getName()) ||
           builtinOf(Function.getName()) == Builtin::WholeWarp))
        Function.erase();
  }
};

} // namespace
