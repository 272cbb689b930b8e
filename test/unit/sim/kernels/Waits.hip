// Kernels for WaitsTest.cpp.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Assembly.h"

/// %0 is zero, %1 points to global memory, and %2 and %3 are flat pointers to
/// that and to LDS.
#define RUN(Code)                                                              \
  asm volatile(Code WAIT_LOADS(0) WAIT_LDS(0) WAIT_SCALARS(0)::"v"(0),         \
               "s"(Global), "v"(Global), "v"(Lds)                              \
               : "v10", "v11", "v12", "s20", "s21")

#define EITHER(Name, Before, Enough, TooLittle, After)                         \
  KERNEL Name(U32 *Global, bool IsRight) {                                     \
    extern SHARED U32 Lds[];                                                   \
    if (IsRight)                                                               \
      RUN(Before Enough After);                                                \
    else                                                                       \
      RUN(Before TooLittle After);                                             \
  }

#define LOAD(To) "global_load_dword " #To ", %0, %1\n"
#define STORE "global_store_dword %0, %0, %1\n"
#define LDS_LOAD(To) "ds_read_b32 " #To ", %0\n"
#define LDS_STORE "ds_write_b32 %0, %0\n"
#define SCALAR_LOAD(To) "s_load_dword " #To ", %1, 0\n"
#define READ(From) "v_mov_b32 v12, " #From "\n"

EITHER(loadsInOrder, LOAD(v10) LOAD(v11), WAIT_LOADS(1), WAIT_LOADS(2),
       READ(v10))
EITHER(overwritten, LOAD(v12), WAIT_LOADS(0), "", READ(0))
EITHER(overwrittenFromLds, LOAD(v10), WAIT_LOADS(0), WAIT_LDS(0), LDS_LOAD(v10))
EITHER(halves,
       "global_load_short_d16 v10, %0, %1\n"
       "global_load_short_d16_hi v10, %0, %1\n" WAIT_LOADS(1),
       "ds_write_b16 %0, v10\n", "ds_write_b16_d16_hi %0, v10\n", "")
EITHER(ldsInOrder, LDS_LOAD(v10) LDS_LOAD(v11), WAIT_LDS(1), WAIT_LDS(2),
       READ(v10))
EITHER(permuted, "ds_bpermute_b32 v10, %0, %0\n", WAIT_LDS(0), "", READ(v10))
EITHER(ldsBesideScalars, LDS_LOAD(v10) SCALAR_LOAD(s20), WAIT_LDS(0),
       WAIT_LDS(1), READ(v10))
EITHER(scalarsOutOfOrder, SCALAR_LOAD(s20) SCALAR_LOAD(s21), WAIT_SCALARS(0),
       WAIT_SCALARS(1), READ(s20))
EITHER(flatToGlobal, "flat_load_dword v10, %2\n", WAIT_LOADS(0), WAIT_LDS(0),
       READ(v10))
EITHER(flatToLds, "flat_load_dword v10, %3\n", WAIT_LDS(0), WAIT_LOADS(0),
       READ(v10))
EITHER(readAcrossBarrier, LDS_LOAD(v10), WAIT_LDS(0), "", BARRIER LDS_STORE)

#ifdef __GFX9__
EITHER(fullCounter, LDS_LOAD(v10) ".rept 14\n" LDS_STORE ".endr\n", LDS_STORE,
       "", READ(v10))
EITHER(storeAfterLoad, LOAD(v10) STORE, WAIT_LOADS(1), WAIT_LOADS(2), READ(v10))
#else
EITHER(storeAfterLoad, LOAD(v10) STORE, WAIT_LOADS(0),
       WAIT_STORES(0) WAIT_LOADS(1), READ(v10))
#endif

#if defined(__gfx942__) || defined(__gfx950__)
EITHER(loadedToLds, "s_mov_b32 m0, 0\ns_nop 0\nglobal_load_lds_dword %0, %1\n",
       WAIT_LOADS(0), WAIT_LDS(0), LDS_LOAD(v10))
EITHER(writtenBack, STORE WAIT_STORES(0) "buffer_wbl2 sc1\n", WAIT_STORES(0),
       "", "global_atomic_add %0, %0, %1 offset:256\n")
#endif

#ifdef __GFX12__
EITHER(splitCounters, SCALAR_LOAD(s20), WAIT_SCALARS(0), WAIT_LDS(0), READ(s20))
EITHER(loadedTwice, LOAD(v10), WAIT_LOADS(0), "", LOAD(v10))
#endif
