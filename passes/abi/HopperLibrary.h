// What HopperLibrary.hip and CopyLibrary.hip share. This is HIP.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_PASSES_ABI_HOPPERLIBRARY_H
#define FORGE_PASSES_ABI_HOPPERLIBRARY_H

#include "passes/kernel/TensorMap.h"

#define DEVICE __attribute__((device, always_inline))
#define GLOBAL __attribute__((address_space(1)))
#define SHARED __attribute__((address_space(3)))
#define ENTRY(Inlining, Result, Name, Parameters)                              \
  __attribute__((device, Inlining)) Result entry_##Name Parameters __asm__(    \
      "forge.library." #Name);                                                 \
  __attribute__((device)) Result entry_##Name Parameters

namespace forge {

using Size = unsigned long long;
using Piece = unsigned __attribute__((ext_vector_type(4)));

constexpr int Agent = __MEMORY_SCOPE_DEVICE;
constexpr unsigned PieceBytes = sizeof(Piece);

template <typename T>
inline DEVICE void reduce(void *To, const void *From, BulkUpdate Update) {
  auto *Target = static_cast<T *>(To);
  T Value = *static_cast<const T *>(From);
  if (Update == BulkUpdate::Add)
    __scoped_atomic_fetch_add(Target, Value, __ATOMIC_RELAXED, Agent);
  if (Update == BulkUpdate::Min)
    __scoped_atomic_fetch_min(Target, Value, __ATOMIC_RELAXED, Agent);
  if (Update == BulkUpdate::Max)
    __scoped_atomic_fetch_max(Target, Value, __ATOMIC_RELAXED, Agent);
}

inline DEVICE void update(void *To, const void *From, BulkUpdate Update,
                          TensorElement Element) {
  using enum BulkUpdate;
  using enum TensorElement;
  if (Update >= Increment) {
    for (unsigned Index = 0; Index < bitsOf(Element) / 32; ++Index) {
      unsigned *Word = static_cast<unsigned *>(To) + Index,
               Value = static_cast<const unsigned *>(From)[Index];
      if (Update == Increment)
        __builtin_amdgcn_atomic_inc32(Word, Value, __ATOMIC_RELAXED, "agent");
      if (Update == Decrement)
        __builtin_amdgcn_atomic_dec32(Word, Value, __ATOMIC_RELAXED, "agent");
      if (Update == And)
        __scoped_atomic_fetch_and(Word, Value, __ATOMIC_RELAXED, Agent);
      if (Update == Or)
        __scoped_atomic_fetch_or(Word, Value, __ATOMIC_RELAXED, Agent);
      if (Update == Xor)
        __scoped_atomic_fetch_xor(Word, Value, __ATOMIC_RELAXED, Agent);
    }
    return;
  }
  switch (Element) {
  case U32:
    return reduce<unsigned>(To, From, Update);
  case S32:
    return reduce<int>(To, From, Update);
  case U64:
    return reduce<Size>(To, From, Update);
  case S64:
    return reduce<long long>(To, From, Update);
  case F16:
    return reduce<_Float16>(To, From, Update);
  case BF16:
    return reduce<__bf16>(To, From, Update);
  case F32:
    return reduce<float>(To, From, Update);
  case F64:
    return reduce<double>(To, From, Update);
  default:
    return;
  }
}

} // namespace forge

#endif
