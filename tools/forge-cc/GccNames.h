// Host code is linked with GCC's, as under nvcc, so it takes GCC's names where
// clang mangles a template differently.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FORGE_CC_GCCNAMES_H
#define FORGE_TOOLS_FORGE_CC_GCCNAMES_H

namespace clang {
class CodeGenerator;
} // namespace clang

namespace forge::cc {

/// Renames symbols in the finished module of \p Generator. What the module
/// defines for other files answers to both compilers' names.
void useGccNames(clang::CodeGenerator &Generator);

} // namespace forge::cc

#endif
