// The versions in which one kernel is compiled, and which of them a launch
// gets.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_VARIANTS_H
#define FORGE_RUNTIME_CORE_VARIANTS_H

#include "runtime/core/LoadedKernel.h"
#include "runtime/core/jit/Outline.h"
#include <map>
#include <set>

namespace forge::core {

/// What a launch may ask of its code. See KernelConfig.
struct Mode {
  bool BehindTrap = false, SplitGrid = false;
};

struct Version {
  std::optional<CompiledKernel> Compiled;
  std::unique_ptr<LoadedKernel> Loaded;
};

/// A kernel compiled for one Specialization.
struct Variant {
  /// Adjusts \p Wanted to the version that it returns. Code that looks for an
  /// earlier trap suits every launch, so it is the one to compile where
  /// \p TrapsAreLikely.
  Version &in(Mode &Wanted, bool TrapsAreLikely) {
    auto &[Plain, Checking] = Versions[Wanted.SplitGrid];
    if (Plain.Compiled &&
        (!Wanted.BehindTrap || canTrap(Plain.Compiled->Facts)))
      return Plain;
    Wanted.BehindTrap |= TrapsAreLikely;
    return Wanted.BehindTrap ? Checking : Plain;
  }

  std::mutex Lock;
  Version Versions[2][2];
};

struct Specialization {
  /// Empty for any shape of up to MaxThreads.
  std::optional<Shape> Block;
  unsigned MaxThreads = MaxBlockThreads;
  std::optional<Shape> Cluster;
  /// For code that must let as many blocks be resident as other code does.
  std::optional<WaveMapping> Mapping;
  unsigned MinWavesPerSimd = 0;
  /// Of the tensor maps among the arguments.
  std::vector<std::string> BoxShapes;
  std::optional<unsigned> DynamicBytes;

  auto operator<=>(const Specialization &) const = default;
};

/// Whether code is specialised on the dynamic shared size, which lets passes
/// use the LDS that is left.
enum class Sizing { Never, IfFewSizes, Always };

/// A kernel's variants, of which there must not be one for each launch.
struct Variants {
  /// The fewer threads code must suit, the more registers it has.
  static Specialization anyShape(unsigned Threads) {
    return {.MaxThreads = std::max(256U, llvm::bit_ceil(Threads))};
  }

  Specialization choose(Shape Block) {
    constexpr size_t MaxShapes = 6;
    unsigned Threads = volume(Block);
    if (Shapes.contains(Block))
      return {Block};
    if (ForQuery && Threads <= ForQuery->MaxThreads)
      return *ForQuery;
    if (Shapes.size() >= MaxShapes)
      return anyShape(Threads);
    Shapes.insert(Block);
    return {Block};
  }

  /// Empty once the kernel has been given many others.
  std::vector<std::string> chooseBoxes(const std::vector<std::string> &Boxes) {
    constexpr size_t MaxBoxShapes = 4;
    if (!Boxes.empty() && BoxShapes.size() < MaxBoxShapes)
      BoxShapes.insert(Boxes);
    return BoxShapes.contains(Boxes) ? Boxes : std::vector<std::string>();
  }

  /// Decides the code that a first query compiles, and the launch is to reuse.
  /// A query gives only the number of threads, so that is code for any shape,
  /// unless \p NeedsShape. Returns the likeliest block.
  Shape expectLaunch(unsigned Threads, bool NeedsShape) {
    if (!NeedsShape)
      ForQuery = anyShape(Threads);
    if (Outline->HasRows && Threads % WarpSize == 0)
      return {WarpSize, Threads / WarpSize, 1};
    return {Threads, 1, 1};
  }

  /// The loaded code that best answers a query, or null if there is none.
  LoadedKernel *nearest(unsigned Threads, size_t DynamicBytes) const {
    for (auto [For, Code] : llvm::reverse(Loaded))
      if (Code->suits(Threads) &&
          For->DynamicBytes.value_or(DynamicBytes) == DynamicBytes)
        return Code;
    return Loaded.empty() ? nullptr : Loaded.front().second;
  }

  std::pair<const Specialization, Variant> &
  find(const Specialization &Wanted, unsigned DynamicBytes, Sizing How) {
    constexpr unsigned MaxSizes = 2;
    Specialization Sized = Wanted, Largest = Wanted;
    Sized.DynamicBytes = DynamicBytes;
    Largest.DynamicBytes = UINT32_MAX;
    bool HasRoom = How == Sizing::IfFewSizes && Wanted.Block &&
                   !All.contains(Wanted) &&
                   std::distance(All.lower_bound(Wanted),
                                 All.upper_bound(Largest)) < MaxSizes;
    return *All.try_emplace(How == Sizing::Always || HasRoom ||
                                    All.contains(Sized)
                                ? Sized
                                : Wanted)
                .first;
  }

  std::map<Specialization, Variant> All;
  /// In the order of their loading.
  std::vector<std::pair<const Specialization *, LoadedKernel *>> Loaded;
  std::optional<KernelOutline> Outline;
  std::set<Shape> Shapes;
  std::set<std::vector<std::string>> BoxShapes;
  std::optional<Specialization> ForQuery;
};

} // namespace forge::core

#endif
