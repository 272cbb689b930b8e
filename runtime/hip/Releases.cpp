// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/hip/Releases.h"

using namespace llvm;
using namespace forge::hip;

/// The other targets have been in HIP since ROCm 6.0.
constexpr std::pair<StringLiteral, RocmNeeds> Newer[] = {
    {"gfx950", {version(6, 4), version(7, 0), "7.0"}},
    {"gfx1151", {version(6, 0), version(7, 2), "7.2"}},
    {"gfx1152", {version(6, 4), version(7, 2), "7.2"}},
    {"gfx1153", {version(6, 4), version(7, 3), "7.3"}},
    {"gfx1200", {version(6, 2), Rocm641, "6.4.1"}},
    {"gfx1201", {version(6, 2), Rocm641, "6.4.1"}},
};

std::string forge::hip::versionName(int Version) {
  return std::to_string(Version / version(1, 0)) + "." +
         std::to_string(Version % version(1, 0) / version(0, 1));
}

RocmNeeds forge::hip::rocmNeedsOf(StringRef Target) {
  for (const auto &[Name, Needs] : Newer)
    if (Name == Target)
      return Needs;
  return {};
}
