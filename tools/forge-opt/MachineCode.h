// Generates machine code from a module that the passes have lowered.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FORGE_OPT_MACHINECODE_H
#define FORGE_TOOLS_FORGE_OPT_MACHINECODE_H

#include "tools/forge-opt/Options.h"
#include "llvm/IR/Module.h"

namespace forge::opt {

/// Assembly or a code object.
llvm::Expected<std::string> emitMachineCode(llvm::Module &M, Format As);

} // namespace forge::opt

#endif
