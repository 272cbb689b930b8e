// The table of PTX instructions. Each file of this folder holds the rows of one
// family, and the functions that lower them. To add an instruction, add a row.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_IMPORT_PTX_INSTRUCTIONS_TABLE_H
#define FORGE_PASSES_IMPORT_PTX_INSTRUCTIONS_TABLE_H

#include "passes/import/ptx/Operation.h"

namespace forge::ptx {

struct Opcode {
  /// The opcode, and any modifiers that select this row. Of the rows that
  /// match, the one with the longest name is used.
  llvm::StringLiteral Name;
  /// What the instruction's first type may be, unless this is NoType.
  TypeSet Types;
  /// Null if the instruction is refused.
  void (*Lower)(Operation &);
  /// For the support table; of a refused instruction, the reason.
  llvm::StringLiteral Note = "";
  /// The least compute capability that may use it. Headers for earlier GPUs
  /// look inside an mbarrier, and know no clusters.
  unsigned Capability = 0;
};

constexpr unsigned Sm90 = 90;

using Opcodes = llvm::ArrayRef<Opcode>;
extern const Opcodes IntegerOpcodes, BitOpcodes, FloatOpcodes,
    ApproximateOpcodes, CompareOpcodes, ConvertOpcodes, MoveOpcodes,
    MemoryOpcodes, VideoOpcodes, WarpOpcodes, BarrierOpcodes, MatrixOpcodes,
    SparseAndScaledOpcodes, ByteTileOpcodes, WgmmaOpcodes, BulkOpcodes,
    ClusterOpcodes, ControlOpcodes, RefusedOpcodes;

/// Every row, family by family.
llvm::ArrayRef<const Opcode *> allOpcodes();

void lowerInstruction(Operation &Op);
bool needsNewerGpu(llvm::StringRef Modifier);

/// For an instruction without operands.
template <llvm::Intrinsic::ID ID>
void lowerToIntrinsic(Operation &Op) {
  Op.B.CreateIntrinsic(ID, {});
}

constexpr Choice<llvm::CmpInst::Predicate> SignedComparisons[] = {
    {"eq", llvm::CmpInst::ICMP_EQ},  {"ne", llvm::CmpInst::ICMP_NE},
    {"lt", llvm::CmpInst::ICMP_SLT}, {"le", llvm::CmpInst::ICMP_SLE},
    {"gt", llvm::CmpInst::ICMP_SGT}, {"ge", llvm::CmpInst::ICMP_SGE}};

/// Clamps the signed integer \p X to the range of one with \p Bits bits.
llvm::Value *saturate(llvm::IRBuilderBase &B, llvm::Value *X, unsigned Bits,
                      bool IsSigned);

/// Takes .global, .shared and so on.
AddressSpace takeSpace(Operation &Op);

unsigned clusterBlocks(Operation &Op);
/// The scope of .cluster, which for one block is that block.
llvm::StringRef clusterScope(Operation &Op);
/// Of the block whose shared memory \p Pointer is into, and of the thread's
/// own.
llvm::Value *rankOf(Operation &Op, llvm::Value *Pointer);
llvm::Value *ownRank(Operation &Op);
/// The same place in the shared memory of the block with that \p Rank.
llvm::Value *mapToBlock(Operation &Op, llvm::Value *Pointer, llvm::Value *Rank);

/// Tells the mbarrier that \p Bytes have been written.
void completeTransaction(Operation &Op, llvm::Value *Object,
                         llvm::Value *Bytes);

/// Takes .L2::cache_hint. Returns the number of operands before the policy, if
/// there is one.
unsigned takeCachePolicy(Operation &Op);

constexpr llvm::StringLiteral SeeMatrixTable =
    "See [tensor cores](tensor-cores.md).";

// Reasons for refusal, which the table of intrinsics gives too.
constexpr llvm::StringLiteral
    NeedsNewerGpu = "it needs sm_100; build for sm_80, sm_90a or sm_120a",
    ConstantWindow = "constant variables live in global memory, so their "
                     "addresses cannot be told apart",
    Textures = "textures and surfaces are sampled in software; call tex2D "
               "and its kin, and build with this forge-cc";

} // namespace forge::ptx

#endif
