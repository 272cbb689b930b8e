// In a module for the driver API, the host can reach a static variable by name.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FRONTEND_STATICVARIABLES_H
#define FORGE_TOOLS_FRONTEND_STATICVARIABLES_H

namespace clang {
class CodeGenerator;
} // namespace clang

namespace forge::cc {

/// Gives those of the global namespace their plain names, as nvcc does. Clang
/// also takes one that no host code names to keep its first value.
void exposeStaticVariables(clang::CodeGenerator &Generator);

} // namespace forge::cc

#endif
