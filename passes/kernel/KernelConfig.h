// What a kernel is compiled for, and what passes have decided about it.
//
// Passes see a module with exactly one kernel. Its configuration travels in the
// IR, so that any pass can run alone on a file: as "forge-*" attributes of the
// kernel in LLVM IR, and as "forge.*" attributes of the module in MLIR.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_KERNEL_KERNELCONFIG_H
#define FORGE_PASSES_KERNEL_KERNELCONFIG_H

#include "passes/target/Targets.h"
#include <array>
#include <map>
#include <optional>

namespace llvm {
class Function;
class Module;
} // namespace llvm
namespace mlir {
class ModuleOp;
namespace LLVM {
class LLVMFuncOp;
} // namespace LLVM
} // namespace mlir

namespace forge {

constexpr unsigned WarpSize = 32;
constexpr unsigned MaxBlockThreads = 1024;
/// What sm_90 lets a block have, and no other GPU exceeds.
constexpr unsigned MaxSharedBytes = 227 << 10;
constexpr unsigned MaxClusterBlocks = 16;

/// How CUDA's warps occupy the hardware's waves.
enum class WaveMapping {
  /// One warp is one wave32.
  Native,
  /// Two warps share a wave64.
  Packed,
  /// One warp owns a wave64, and two twin lanes run each thread.
  Wide,
};

llvm::StringRef toString(WaveMapping Mapping);

/// Which lanes of a wide wave are twins, and which CUDA lane they run.
enum class TwinLayout {
  /// Lanes l and l + 32 run CUDA lane l.
  Halves,
  /// Lanes 2l and 2l + 1 run CUDA lane l.
  Neighbours,
  /// Hardware lane bits 0 to 5 are CUDA lane bit 2, the twin, and CUDA lane
  /// bits 3, 4, 0 and 1. NVIDIA's fragments are then MFMA's, with no move. A
  /// native wave takes CUDA lane bits 2, 3, 4, 1 and 0, which leaves one
  /// exchange between neighbours to reach WMMA's.
  Matrix,
};

/// A configuration as text, such as {"arch": "gfx942", "block": "32,4,1"}.
/// The keys are forge-opt's flags.
using Settings = std::map<std::string, std::string>;

struct KernelConfig {
  /// "arch". On RDNA, its wave size follows the mapping.
  const Target *Gpu = nullptr;
  /// "block": the CUDA block shape, if the code is specialised on it.
  std::optional<std::array<unsigned, 3>> Block;
  /// "cluster": the shape of a cluster of blocks, if the launch has any.
  std::optional<std::array<unsigned, 3>> Cluster;
  /// "max-threads": the largest block that the code must suit. Launch bounds
  /// and the wide mapping lower it.
  unsigned MaxThreads = MaxBlockThreads;
  /// "dynamic-shared": the launch's bytes, if the code is specialised on them.
  std::optional<unsigned> DynamicSharedBytes;
  /// "padded-shared": what the launch asks for, if swizzle-shared-memory has
  /// since lowered DynamicSharedBytes.
  std::optional<unsigned> PaddedSharedBytes;
  /// "resident-shared": those of them that are in the LDS, if
  /// spill-shared-memory found that not all fit.
  std::optional<unsigned> ResidentSharedBytes;
  /// "mapping": forced by the user, or else set by choose-mapping.
  std::optional<WaveMapping> Mapping;
  /// "twins": forced by the user, or else set by choose-mapping if wide.
  std::optional<TwinLayout> Twins;
  /// "matrix-instruction": forced by the user. "none" avoids matrix cores.
  std::string MatrixInstruction;
  /// "fast-matrix-denormals": allows matrix instructions that flush denormals.
  bool FastMatrixDenormals = false;
  /// "unrounded-accumulators": an f16 accumulator may stay in f32 from one MMA
  /// to the next. forge-cc sets it under --use_fast_math.
  bool UnroundedAccumulators = false;
  /// "behind-trap": the launch follows one that may yet trap, and must then not
  /// run.
  bool BehindTrap = false;
  /// "split-grid": each dispatch runs only a part of the grid.
  bool SplitGrid = false;
  /// "uses": the matrix instructions that assign-layouts chose, with commas.
  std::string MatrixInstructionsUsed;

  /// The block's exact size if its shape is known, and else its limit.
  unsigned threads() const {
    return Block ? (*Block)[0] * (*Block)[1] * (*Block)[2] : MaxThreads;
  }

  unsigned clusterSize(unsigned Axis) const {
    return Cluster ? (*Cluster)[Axis] : 1;
  }
  unsigned clusterBlocks() const {
    return clusterSize(0) * clusterSize(1) * clusterSize(2);
  }

  static llvm::Expected<KernelConfig> parse(const Settings &Text);
  Settings print() const;
};

/// Every block launches flat, with this many lanes.
constexpr unsigned lanesForThreads(WaveMapping Mapping, unsigned Threads) {
  return Mapping == WaveMapping::Wide
             ? (Threads + WarpSize - 1) / WarpSize * 2 * WarpSize
             : Threads;
}

bool isKernel(const llvm::Function &F);
bool isKernel(mlir::LLVM::LLVMFuncOp F);
llvm::Function &getKernel(llvm::Module &M);
mlir::LLVM::LLVMFuncOp getKernel(mlir::ModuleOp M);

Settings getSettings(llvm::Module &M);
Settings getSettings(mlir::ModuleOp M);
void setSettings(llvm::Module &M, const Settings &Text);
void setSettings(mlir::ModuleOp M, const Settings &Text);

/// The pipeline has checked the settings before any pass runs.
template <typename ModuleT>
KernelConfig getConfig(ModuleT &&M) {
  return llvm::cantFail(KernelConfig::parse(getSettings(M)));
}

template <typename ModuleT>
void setConfig(ModuleT &&M, const KernelConfig &Config) {
  setSettings(M, Config.print());
}

} // namespace forge

#endif
