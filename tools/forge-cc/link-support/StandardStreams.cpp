// Since GCC 13, <iostream> leaves it to the library to construct std::cout and
// its kin, and refers to this symbol. An older library lacks it, and the
// toolchain's static one would bring a second std::cout.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include <ios>

[[gnu::init_priority(101)]] static std::ios_base::Init Streams;

void requireStreams() asm("_ZSt21ios_base_library_initv");
void requireStreams() {}
