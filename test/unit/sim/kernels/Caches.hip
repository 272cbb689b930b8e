// Kernels for CachesTest.cpp.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Assembly.h"
#include "Message.h"

#if defined(__gfx942__) || defined(__gfx950__)
#define WRITE_BACK "buffer_wbl2 sc1"
#else
#define WRITE_BACK ""
#endif

constexpr int Relaxed = __ATOMIC_RELAXED, Device = __MEMORY_SCOPE_DEVICE,
              Block = __MEMORY_SCOPE_WRKGRP;

DEVICE void raise(U32 *Flag) {
  __scoped_atomic_store_n(Flag, 1, Relaxed, Device);
}
DEVICE void await(U32 *Flag) {
  while (!__scoped_atomic_load_n(Flag, Relaxed, Device))
    ;
}

// In assembly, so that the compiler neither moves them nor waits for them.
DEVICE void store(U32 *To) {
  asm volatile("global_store_dword %0, %1, off" ::"v"(To), "v"(1) : "memory");
}
DEVICE U32 load(U32 *From) {
  U32 Value;
  asm volatile("global_load_dword %0, %1, off\n" WAIT_LOADS(0)
               : "=v"(Value)
               : "v"(From)
               : "memory");
  return Value;
}
DEVICE U32 loadScalar(U32 *From) {
  U32 Value;
  asm volatile("s_load_dword %0, %1, 0\n" WAIT_SCALARS(0)
               : "=s"(Value)
               : "s"(From)
               : "memory");
  return Value;
}

DEVICE U32 read(U32 *Data, U32 How) {
  return How & ScalarLoad   ? loadScalar(Data)
         : How & ScopedLoad ? __scoped_atomic_load_n(Data, Relaxed, Device)
         : How & NarrowLoad ? __scoped_atomic_load_n(Data, Relaxed, Block)
                            : load(Data);
}

DEVICE void send(Message *M, U32 How) {
  await(&M->Ready);
  if (How & DeviceAtomics)
    __scoped_atomic_fetch_add(&M->Data, 1, Relaxed, Device);
  else if (How & BlockAtomics)
    __scoped_atomic_fetch_add(&M->Data, 1, Relaxed, Block);
  else if (How & ScopedStore)
    raise(&M->Data);
  else
    store(&M->Data);
  if (!(How & NoWriteBack))
    asm volatile(WRITE_BACK ::: "memory");
  if (!(How & NoWait))
    asm volatile(WAIT_STORES(0)::: "memory");
  raise(&M->Sent);
}

DEVICE void receive(Message *M, U32 How) {
  // The old value is in the caches from here on.
  M->Received = read(&M->Data, How & ScalarLoad);
  raise(&M->Ready);
  await(&M->Sent);
  if (How & NarrowInvalidate)
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  else if (!(How & NoInvalidate))
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "agent");
  M->Received = How & DeviceAtomics
                    ? __scoped_atomic_fetch_add(&M->Data, 1, Relaxed, Device)
                : How & BlockAtomics
                    ? __scoped_atomic_fetch_add(&M->Data, 1, Relaxed, Block)
                    : read(&M->Data, How);
}

KERNEL betweenBlocks(Message *M, U32 How) {
  if (block())
    receive(M, How);
  else
    send(M, How);
}

KERNEL betweenWaves(Message *M, U32 How) {
  if (thread() == 0)
    M->Received = load(&M->Data);
  asm volatile(BARRIER ::: "memory");
  if (thread() == WaveLanes)
    store(&M->Data);
  if (!(How & NoWait))
    asm volatile(WAIT_STORES(0)::: "memory");
  asm volatile(BARRIER ::: "memory");
  if (!(How & NoInvalidate))
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
  if (thread() == 0)
    M->Received = load(&M->Data);
  asm volatile(BARRIER ::: "memory");
}

/// Plain accesses race, but any value that they can see will do.
KERNEL findLargest(U32 *Largest, U32 *Found, char *Bytes) {
  if (item() > load(Largest))
    __scoped_atomic_fetch_max(Largest, item(), Relaxed, Device);
  store(Found);
  Bytes[thread() * 64 + block()] = block();
}

#define ATOMIC(Name, T, Operation, Scope)                                      \
  KERNEL Name(T *Cell) {                                                       \
    __scoped_atomic_fetch_##Operation(Cell + thread(), 1, Relaxed,             \
                                      __MEMORY_SCOPE_##Scope);                 \
  }
ATOMIC(addAtSystemScope, U64, add, SYSTEM)
ATOMIC(xorAtDeviceScope, U64, xor, DEVICE)
ATOMIC(xorAtSystemScope, U64, xor, SYSTEM)
