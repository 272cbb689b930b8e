// Sorts the host compiler's flags by what they mean for device code, which nvcc
// preprocesses with the host compiler and all of its flags.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FORGE_CC_HOSTFLAGS_H
#define FORGE_TOOLS_FORGE_CC_HOSTFLAGS_H

#include "tools/forge-cc/Options.h"

namespace forge::cc {

/// Those that choose headers, macros, the dialect or the layout of types. The
/// others, such as -ffast-math, must reach device code only by their macros.
Arguments flagsForBothSides(const Arguments &Host);

/// Turns a clang command into one that lists its predefined macros.
Arguments listPredefinedMacros(const Arguments &Command);

/// Takes two such lists. Returns the flags that give the device the host's.
Arguments adoptHostMacros(llvm::StringRef Host, llvm::StringRef Device);

} // namespace forge::cc

#endif
