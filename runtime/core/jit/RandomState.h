// Keeps compilation from disturbing the program's rand().
//
// LLVM names temporary files with srand and rand. A program that seeds rand()
// would then draw other numbers whenever a kernel was not in the cache.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_RUNTIME_CORE_JIT_RANDOMSTATE_H
#define FORGE_RUNTIME_CORE_JIT_RANDOMSTATE_H

namespace forge {

/// Binds srand and rand to functions of Forge's in \p Library, a handle from
/// dlopen, and in the LLVM that it uses. Swapping the C library's state instead
/// would affect the program's other threads. Returns false if it cannot.
bool detachFromRand(void *Library);

} // namespace forge

#endif
