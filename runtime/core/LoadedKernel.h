// A compiled kernel on a device: its hidden arguments, its limits, and the
// dispatches that make up a launch.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_LOADEDKERNEL_H
#define FORGE_RUNTIME_CORE_LOADEDKERNEL_H

#include "passes/support/HiddenArguments.h"
#include "runtime/core/Variables.h"

namespace forge::core {

inline uint64_t volume(Shape S) { return uint64_t(S[0]) * S[1] * S[2]; }

/// An error that names the kernel.
llvm::Error refuseLaunch(Failure Kind, llvm::StringRef Kernel,
                         const llvm::Twine &Problem);

bool fitsInLds(const KernelFacts &Facts, size_t DynamicBytes,
               const Device &Gpu);
bool canTrap(const KernelFacts &Facts);

/// Thread-safe.
class LoadedKernel {
public:
  /// The arguments must outlive it.
  static llvm::Expected<std::unique_ptr<LoadedKernel>>
  load(const CompiledKernel &Code, Context &Owner, Variables &Globals);
  ~LoadedKernel();

  /// Whether the code can run some block of that many threads.
  bool suits(unsigned Threads) const {
    return Code.Facts.Block ? Threads == Code.Facts.MaxThreads
                            : Threads <= Code.Facts.MaxThreads;
  }
  /// How many such blocks one compute unit holds, with this code's registers
  /// and LDS. If it does not suit them, smaller blocks count for no more
  /// threads than its own, so that a search for the best size stays with this
  /// code.
  llvm::Expected<unsigned> occupancy(unsigned Threads,
                                     size_t DynamicSharedBytes);
  /// What each SIMD must hold for that occupancy.
  unsigned wavesPerSimd(unsigned Threads, unsigned Blocks) const;
  /// Whether the grid is too large for one dispatch, and so needs code that was
  /// compiled with split-grid.
  bool mustSplit(const LaunchConfig &How) const;
  /// Checks the device's limits, and allocates what the kernel needs.
  llvm::Error prepare(const LaunchConfig &How);
  /// Its configuration must have been prepared.
  llvm::Error dispatch(const Launch &Work, StreamHandle Handle);

  const CompiledKernel &Code;

private:
  struct HiddenSlot {
    Hidden Kind;
    Parameter Place;
    /// For what never moves.
    void *Address = nullptr;
  };
  struct Values;

  LoadedKernel(const CompiledKernel &Code, Context &Owner, Variables &Globals)
      : Code(Code), Owner(Owner), Globals(Globals) {}

  unsigned lanes(Shape Block) const;
  unsigned blocksPerDispatch(const LaunchConfig &How) const;
  llvm::Error checkResources(const LaunchConfig &How);
  llvm::Expected<HiddenSlot> resolve(const HiddenArgument &Argument);
  llvm::Error resolveSlots();
  bool reads(Hidden Kind) const;
  llvm::Expected<uint32_t> stackBytes() const;
  llvm::Error dispatchGrid(const Launch &Request, Values &Given,
                           StreamHandle Handle);

  Context &Owner;
  Variables &Globals;
  Device &Gpu = Owner.device();
  ModuleHandle Module = nullptr;
  KernelHandle Entry = nullptr;
  std::mutex Lock;
  /// Set by the first launch, since a mere question must allocate nothing.
  std::optional<std::vector<HiddenSlot>> Slots;
};

} // namespace forge::core

#endif
