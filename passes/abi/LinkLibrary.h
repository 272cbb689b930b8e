// Links the libraries that Forge has as bitcode.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_LINKLIBRARY_H
#define FORGE_PASSES_ABI_LINKLIBRARY_H

#include "llvm/IR/Module.h"

namespace forge {

/// For any AMD GPU.
std::unique_ptr<llvm::Module> loadLibrary(llvm::ArrayRef<uint8_t> Bitcode,
                                          llvm::LLVMContext &Context);

/// Links what the calls of Builtin::Library need of \p Library, and inlines
/// those that it defines.
void inlineLibrary(llvm::Module &M, std::unique_ptr<llvm::Module> Library);

} // namespace forge

#endif
