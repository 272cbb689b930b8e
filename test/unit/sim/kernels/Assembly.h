// Each family's spelling of the waits, for kernels that must leave one out.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TEST_UNIT_SIM_KERNELS_ASSEMBLY_H
#define FORGE_TEST_UNIT_SIM_KERNELS_ASSEMBLY_H

#include "Hip.h"

#ifdef __GFX12__
#define WAIT_LOADS(Left) "s_wait_loadcnt " #Left "\n"
#define WAIT_STORES(Left) "s_wait_storecnt " #Left "\n"
#define WAIT_LDS(Left) "s_wait_dscnt " #Left "\n"
#define WAIT_SCALARS(Left) "s_wait_kmcnt " #Left "\n"
#define BARRIER "s_barrier_signal -1\ns_barrier_wait -1\n"
#else
#define WAIT_LOADS(Left) "s_waitcnt vmcnt(" #Left ")\n"
#ifdef __GFX9__
#define WAIT_STORES WAIT_LOADS
#else
#define WAIT_STORES(Left) "s_waitcnt_vscnt null, " #Left "\n"
#endif
#define WAIT_LDS(Left) "s_waitcnt lgkmcnt(" #Left ")\n"
#define WAIT_SCALARS WAIT_LDS
#define BARRIER "s_barrier\n"
#endif

#endif
