// Fragments, and the ops on them.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_MATRIX_OPS_TD
#define FORGE_MATRIX_OPS_TD

include "dialects/ForgeDialect.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/InferTypeOpInterface.td"

def Format : I32EnumAttr<"Format", "what the bits of a matrix element mean", [
    I32EnumAttrCase<"F16", 0, "f16">, I32EnumAttrCase<"BF16", 1, "bf16">,
    I32EnumAttrCase<"TF32", 2, "tf32">, I32EnumAttrCase<"F32", 3, "f32">,
    I32EnumAttrCase<"F64", 4, "f64">, I32EnumAttrCase<"E4M3", 5, "e4m3">,
    I32EnumAttrCase<"E5M2", 6, "e5m2">,
    // Each in the low bits of a byte, whose other bits are ignored.
    I32EnumAttrCase<"E3M2", 7, "e3m2">, I32EnumAttrCase<"E2M3", 8, "e2m3">,
    I32EnumAttrCase<"E2M1", 9, "e2m1">,
    // Of scales.
    I32EnumAttrCase<"UE8M0", 10, "ue8m0">, I32EnumAttrCase<"UE4M3", 11, "ue4m3">,
    I32EnumAttrCase<"B1", 12, "b1">,
    I32EnumAttrCase<"S4", 13, "s4">, I32EnumAttrCase<"U4", 14, "u4">,
    I32EnumAttrCase<"S8", 15, "s8">, I32EnumAttrCase<"U8", 16, "u8">,
    I32EnumAttrCase<"S32", 17, "s32">]> {
  let cppNamespace = "::forge";
}

def Variant : I32EnumAttr<"Variant", "how an MMA departs from plain sums", [
    I32EnumAttrCase<"Plain", 0, "plain">,
    I32EnumAttrCase<"SatFinite", 1, "satfinite">,
    I32EnumAttrCase<"Xor", 2, "xor">, I32EnumAttrCase<"RoundToZero", 3, "rz">,
    I32EnumAttrCase<"RoundDown", 4, "rm">,
    I32EnumAttrCase<"RoundUp", 5, "rp">]> {
  let cppNamespace = "::forge";
}

def LayoutSource : I32EnumAttr<"LayoutSource", "who says where the elements are", [
    // The PTX ISA specifies it.
    I32EnumAttrCase<"Specified", 0, "specified">,
    // A wmma layout, as public sources record it for sm_80.
    I32EnumAttrCase<"Observed", 1, "observed">,
    // A wmma layout that Forge made up. Code must not depend on it.
    I32EnumAttrCase<"Unknown", 2, "unknown">]> {
  let cppNamespace = "::forge";
}

def LayoutAttr : AttrDef<Forge_Dialect, "Layout"> {
  let mnemonic = "layout";
  let summary = "Which lane and register hold each element";
  let description = [{
    A linear layout: the row or column bit that each bit of an element's slot in
    its lane's registers, and after `|` each bit of the lane, stands for, as in
    `<"c0 r3 | c1 c2 r0 r1 r2">`. A `-` means that lanes hold copies.
  }];
  let parameters = (ins AttrParameter<"::forge::LinearLayout", "the layout",
                                      "const ::forge::LinearLayout &">:$value);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    /// The type of a fragment of this shape, before it has a layout of its own.
    ::mlir::Type getFragmentType(unsigned Bits) const;
  }];
}

def Fragment : TypeDef<Forge_Dialect, "Fragment"> {
  let mnemonic = "fragment";
  let summary = "A matrix spread over the lanes of a warp";
  let description = [{
    `!forge.fragment<16x16xi16>` has 16-bit elements. As in PTX, the op that uses
    them says what they mean. After `assign-layouts` the type also has a layout
    over the hardware's lanes:
    `!forge.fragment<16x16xi16, <"c0 c1 | r0 r1 r2 r3 c2 c3">>`.
  }];
  let parameters = (ins "unsigned":$rows, "unsigned":$columns,
                        "unsigned":$bits, "LayoutAttr":$layoutAttr);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    Coord getShape() const { return {getRows(), getColumns()}; }
    const LinearLayout &getLayout() const { return getLayoutAttr().getValue(); }
    FragmentType withLayout(const LinearLayout &Layout) const;
    FragmentType withBits(unsigned Bits) const;
    /// Two of these, one below or beside the other, with no layout.
    FragmentType doubled(bool Below) const;
  }];
}

// The op has no effect but its result, which depends on the lanes that run it.
// It is dead without users, and moves only within its block.
def ReadsLanes : MemoryEffects<[MemRead<Forge_Lanes>]>;

def Register : AnyTypeOf<[I32, I64]>;
def Pointer : Type<CPred<"::llvm::isa<::mlir::LLVM::LLVMPointerType>($_self)">,
                   "pointer", "::mlir::LLVM::LLVMPointerType">;

def PackOp : Forge_Op<"pack", [ReadsLanes]> {
  let summary = "Makes a fragment of each thread's registers";
  let description = [{
    `layout` is over the 32 CUDA lanes. Slots fill each register from its low
    bits. The whole warp must be present for the result to mean anything.
  }];
  let arguments = (ins Variadic<Register>:$registers, LayoutAttr:$layout,
                       LayoutSource:$source);
  let results = (outs Fragment:$result);
  let builders = [
    OpBuilder<(ins "::mlir::ValueRange":$registers, "unsigned":$bits,
                   "LayoutAttr":$layout, "LayoutSource":$source), [{
      build($_builder, $_state, layout.getFragmentType(bits), registers, layout,
            source);
    }]>];
  let assemblyFormat = [{
    $registers $source $layout attr-dict `:`
    functional-type($registers, $result)
  }];
  let hasVerifier = 1;
}

def UnpackOp : Forge_Op<"unpack", [ReadsLanes]> {
  let summary = "Gives each thread its registers of a fragment";
  let description = [{ The inverse of `forge.pack`. }];
  let arguments = (ins Fragment:$fragment, LayoutAttr:$layout,
                       LayoutSource:$source);
  let results = (outs Variadic<Register>:$registers);
  let builders = [OpBuilder<(ins "::mlir::Value":$fragment, "LayoutAttr":$layout,
                                 "LayoutSource":$source)>];
  let assemblyFormat = [{
    $fragment $source $layout attr-dict `:`
    functional-type($fragment, $registers)
  }];
  let hasVerifier = 1;
}

def GatherOp : Forge_Op<"gather", [ReadsLanes]> {
  let summary = "Makes a fragment of bits that some of the threads supply";
  let description = [{
    This is how `mma` takes its sparsity metadata and its scales. An element's
    place is `1024 * word + 32 * lane + bit`, over the 32 CUDA lanes. It is the
    XOR of the `row_steps` and `column_steps` that the bits of its row and column
    select, and then of that word's entry in `origins`. A step of 0 repeats
    elements. Like a load, the op can give its result any layout.
  }];
  let arguments = (ins Variadic<I32>:$words, DenseI32ArrayAttr:$origins,
                       DenseI32ArrayAttr:$row_steps,
                       DenseI32ArrayAttr:$column_steps);
  let results = (outs Fragment:$result);
  let builders = [
    OpBuilder<(ins "unsigned":$bits, "::mlir::ValueRange":$words,
                   "::llvm::ArrayRef<int>":$origins,
                   "::llvm::ArrayRef<int>":$rowSteps,
                   "::llvm::ArrayRef<int>":$columnSteps)>];
  let assemblyFormat = [{
    $words `from` $origins `rows` $row_steps `columns` $column_steps attr-dict
    `:` qualified(type($result))
  }];
  let extraClassDeclaration = [{
    static constexpr int LaneStep = 32, WordStep = 1024;
    /// Without the origin.
    int placeOf(Coord Element);
  }];
  let hasVerifier = 1;
}

def SplatOp : Forge_Op<"splat", [Pure]> {
  let summary = "A fragment whose elements are all one warp-uniform value";
  let arguments = (ins AnySignlessInteger:$element);
  let results = (outs Fragment:$result);
  let assemblyFormat = "$element attr-dict `:` functional-type($element, $result)";
  let hasVerifier = 1;
}

def MapOp : Forge_Op<"map", [RecursiveMemoryEffects, IsolatedFromAbove]> {
  let summary = "Computes each element alike, whichever lane holds it";
  let description = [{
    The body takes one element of each fragment operand, and each other operand
    as it is. Those others are warp-uniform. All fragments have one layout.
  }];
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Fragment:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $inputs attr-dict `:` functional-type($inputs, $result) $body
  }];
  let hasVerifier = 1;
}

def YieldOp : Forge_Op<"yield", [Pure, Terminator, HasParent<"MapOp">]> {
  let summary = "The element that a `forge.map` computes";
  let arguments = (ins AnySignlessInteger:$element);
  let assemblyFormat = "$element attr-dict `:` type($element)";
}

def Edge : Type<CPred<"::llvm::isa<::mlir::LLVM::LLVMTargetExtType>($_self)">,
                "a fragment on an edge">,
           BuildableType<[{::mlir::LLVM::LLVMTargetExtType::get(
               $_builder.getContext(), "forge.fragment", {}, {})}]>;

def ToEdgeOp : Forge_Op<"to_edge", [Pure]> {
  let summary = "Lets a fragment be a branch's operand";
  let description = [{
    The LLVM dialect's branches carry only its own types, so a fragment crosses
    an edge as an opaque `!llvm.target<"forge.fragment">`.
  }];
  let arguments = (ins Fragment:$fragment);
  let results = (outs Edge:$result);
  let assemblyFormat = "$fragment attr-dict `:` qualified(type($fragment))";
}

def FromEdgeOp : Forge_Op<"from_edge", [Pure]> {
  let summary = "The fragment that a block argument carries";
  let arguments = (ins Edge:$argument);
  let results = (outs Fragment:$result);
  let assemblyFormat = "$argument attr-dict `:` qualified(type($result))";
  let hasVerifier = 1;
}

def ConvertLayoutOp : Forge_Op<"convert_layout", [ReadsLanes]> {
  let summary = "Moves a fragment's elements to another layout";
  let arguments = (ins Fragment:$fragment);
  let results = (outs Fragment:$result);
  let assemblyFormat = "$fragment attr-dict `:` functional-type($fragment, $result)";
  let hasVerifier = 1;
}

def ConcatOp : Forge_Op<"concat", [Pure, SameTypeOperands]> {
  let summary = "Two fragments side by side, each element staying in its lane";
  let arguments = (ins Fragment:$left, Fragment:$right);
  let results = (outs Fragment:$result);
  let assemblyFormat = [{
    $left `,` $right attr-dict `:` qualified(type($left)) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def WholeWarpOp : Forge_Op<"whole_warp", [WarpAligned, Convergent]> {
  let summary = "States that the whole warp is here";
  let description = [{
    A matrix op says as much about the blocks that must lead to it. This op keeps
    that fact where unrolling has put branches in between.
  }];
  let assemblyFormat = "attr-dict";
}

def WarpRead : MemoryEffects<[MemRead, MemRead<Forge_Lanes>]>;
def WarpWrite : MemoryEffects<[MemWrite, MemWrite<Forge_Lanes>]>;

def FragmentLoadOp : Forge_Op<"load", [WarpAligned, WarpRead]> {
  let summary = "Loads a fragment from a strided matrix, as `wmma.load` does";
  let description = [{
    `stride` counts the elements from one row to the next, or from one column to
    the next if `column_major`. With several pointers, each gives an equal share
    of the columns. All operands are warp-uniform.
  }];
  let arguments = (ins Variadic<Pointer>:$pointers, I32:$stride,
                       UnitAttr:$column_major);
  let results = (outs Fragment:$result);
  let assemblyFormat = [{
    $pointers `stride` $stride (`column_major` $column_major^)? attr-dict `:`
    functional-type($pointers, $result)
  }];
  let hasVerifier = 1;
}

def FragmentStoreOp : Forge_Op<"store", [WarpAligned, WarpWrite]> {
  let summary = "Stores a fragment to a strided matrix, as `wmma.store` does";
  let arguments = (ins Fragment:$fragment, Pointer:$pointer,
                       I32:$stride, UnitAttr:$column_major);
  let assemblyFormat = [{
    $fragment `,` $pointer `stride` $stride (`column_major` $column_major^)?
    attr-dict `:` qualified(type($fragment)) `,` qualified(type($pointer))
  }];
}

def LdMatrixOp : Forge_Op<"ldmatrix", [WarpAligned, WarpRead]> {
  let summary = "Loads a fragment from rows whose addresses the lanes supply";
  let description = [{
    The fragment is cut into tiles of 8 rows of 16 bytes, counted along its rows
    first. Lanes `8g` to `8g + 7` of a pointer give the rows of one tile, and
    that tile's entry in `tiles` is `4 * pointer + g`. If `transposed`, each tile
    is transposed, and the elements have 16 bits.
  }];
  let arguments = (ins Variadic<Pointer>:$pointers,
                       DenseI32ArrayAttr:$tiles, UnitAttr:$transposed);
  let results = (outs Fragment:$result);
  let assemblyFormat = [{
    $pointers $tiles (`transposed` $transposed^)? attr-dict `:`
    functional-type($pointers, $result)
  }];
  let hasVerifier = 1;
}

def StMatrixOp : Forge_Op<"stmatrix", [WarpAligned, WarpWrite]> {
  let summary = "The store that mirrors `forge.ldmatrix`";
  let arguments = (ins Fragment:$fragment, Pointer:$pointer,
                       DenseI32ArrayAttr:$tiles, UnitAttr:$transposed);
  let assemblyFormat = [{
    $fragment `,` $pointer $tiles (`transposed` $transposed^)? attr-dict `:`
    qualified(type($fragment)) `,` qualified(type($pointer))
  }];
  let hasVerifier = 1;
}

def MmaOp
    : Forge_Op<"mma", [WarpAligned, ReadsLanes, AttrSizedOperandSegments]> {
  let summary = "Multiplies two fragments and adds a third";
  let description = [{
    `a` is M×K and `b` is N×K, so the two are laid out alike. `c` and the result
    are M×N. `select-instructions` sets `instruction`. `assign-layouts` then sets
    `swapped` if `b` is the instruction's first operand. The operands' layouts
    say how the instructions tile the MMA.

    With `sparsity`, `a` holds half of each group of 2, 4 or 8 columns. A group
    has four units of equal size, and its 4-bit element of `sparsity` has the
    positions of the two that are kept. They ascend, unless `unordered`.
    `a_scale` and `b_scale` have a factor for each row of `a` and `b`, and for
    each block of K: 32 columns in `ue8m0` and 16 in `ue4m3`, or twice as many
    with `sparsity`.
  }];
  let arguments = (ins Fragment:$a, Fragment:$b, Fragment:$c,
                       Optional<Fragment>:$sparsity, Optional<Fragment>:$a_scale,
                       Optional<Fragment>:$b_scale, Format:$a_format,
                       Format:$b_format, Format:$c_format, Format:$d_format,
                       DefaultValuedAttr<Variant, "Variant::Plain">:$variant,
                       OptionalAttr<Format>:$scale_format, UnitAttr:$unordered,
                       OptionalAttr<StrAttr>:$instruction, UnitAttr:$swapped);
  let results = (outs Fragment:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$a, "::mlir::Value":$b, "::mlir::Value":$c,
                   "const Arithmetic &":$arithmetic)>];
  let assemblyFormat = [{
    $a $a_format `,` $b $b_format `,` $c $c_format `->` $d_format ($variant^)?
    (`sparsity` $sparsity^)? (`a_scale` $a_scale^)? (`b_scale` $b_scale^)?
    (`in` $scale_format^)?
    attr-dict `:` functional-type(operands, $result)
  }];
  let extraClassDeclaration = [{
    Arithmetic getArithmetic();
    unsigned getM() { return getA().getType().getRows(); }
    unsigned getN() { return getB().getType().getRows(); }
    unsigned getK() { return getB().getType().getColumns(); }
    /// The columns that share an element of `sparsity`, or 1.
    unsigned getGroup();
    /// Neither sparse nor scaled.
    bool isPlain() { return !getSparsity() && !getAScale() && !getBScale(); }
  }];
  let hasVerifier = 1;
}

#endif
