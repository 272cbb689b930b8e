// What differs between releases of ROCm, and which one each GPU needs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_HIP_RELEASES_H
#define FORGE_RUNTIME_HIP_RELEASES_H

#include "llvm/ADT/StringRef.h"
#include <string>

namespace forge::hip {

/// As hipRuntimeGetVersion gives it. \p Build is HIP's own number, not the last
/// part of ROCm's.
constexpr int version(int Major, int Minor, int Build = 0) {
  return Major * 10'000'000 + Minor * 100'000 + Build;
}

/// Such as "6.4".
std::string versionName(int Version);

constexpr int Rocm641 = version(6, 4, 43483);

/// Before ROCm 6.4.1, HIP cuts a stack that has no bound to this, in silence.
constexpr unsigned OldMaxStackBytes = 16 << 10;

struct RocmNeeds {
  /// Releases before this lack the target.
  int Known = version(6, 0);
  /// The least release to use. Faults are reported of earlier ones.
  int Least = version(6, 0);
  llvm::StringRef LeastName = "6.0";
};

/// \p Target is a name without features, such as "gfx1151".
RocmNeeds rocmNeedsOf(llvm::StringRef Target);

} // namespace forge::hip

#endif
