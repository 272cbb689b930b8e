// Kernels for HazardsTest.cpp.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Assembly.h"

#ifdef __GFX9__
#define FILLER "s_mov_b32 s22, 0"
#define ACCUMULATORS , "a15"
#else
#define FILLER "v_mov_b32 v9, 0"
#define ACCUMULATORS
#endif

#define APART(Gap, First, Second)                                              \
  asm volatile("s_nop 7\n" First "\n.rept " #Gap "\n" FILLER                   \
               "\n.endr\n" Second "\n.rept 20\n" FILLER                        \
               "\n.endr\n" WAIT_LOADS(0)::"v"(0),                              \
               "s"(Global)                                                     \
               : "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v47", "s20", \
                 "s21", "s22", "vcc" ACCUMULATORS)

/// Two instructions as far apart as they must be, or one closer. %0 is zero,
/// and %1 points to global memory.
#define HAZARD(Name, Gap, First, Second)                                       \
  KERNEL Name(U32 *Global, bool IsRight) {                                     \
    if (IsRight)                                                               \
      APART(Gap, First, Second);                                               \
    else                                                                       \
      APART(Gap - 1, First, Second);                                           \
  }

/// The same, for two sequences that differ in more than distance.
#define EITHER(Name, Right, Wrong)                                             \
  KERNEL Name(U32 *Global, bool IsRight) {                                     \
    if (IsRight)                                                               \
      APART(0, Right, "");                                                     \
    else                                                                       \
      APART(0, Wrong, "");                                                     \
  }

/// Only the wait for the one field helps, and no distance does.
#define AWAITED(Name, Field, Before, After)                                    \
  EITHER(Name, Before "\ns_waitcnt_depctr 0xffff ^ " #Field "\n" After,        \
         Before "\ns_waitcnt_depctr " #Field "\n.rept 30\n" FILLER             \
                "\n.endr\n" After)

#define WRITE "v_mov_b32 v10, 0"
#define READ "v_mov_b32 v11, v10"
#define STORE "global_store_dword %0, v10, %1"

// clang-format off
#ifdef __GFX9__
#define WRITE_EXEC "v_cmpx_eq_u32 vcc, 0, %0"
#define DPP "v_mov_b32_dpp v11, v10 row_shr:1"
HAZARD(mode, 2, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0", "s_getreg_b32 s20, hwreg(HW_REG_MODE)")
HAZARD(relativeMove, 1, "s_mov_b32 m0, 0", "s_movrels_b32 s20, s21")
HAZARD(laneSelect, 4, "v_readfirstlane_b32 s20, %0", "v_readlane_b32 s21, v10, s20")
HAZARD(address, 5, "s_mov_b64 s[20:21], %1\nv_mov_b32 v10, s20\ns_nop 0\nv_readfirstlane_b32 s20, v10",
       "global_load_dword v11, %0, s[20:21]")
HAZARD(divisionFlag, 4, "v_cmp_eq_u32 vcc, 0, %0", "v_div_fmas_f32 v10, v11, v12, v13")
HAZARD(dppSource, 2, WRITE, DPP)
HAZARD(dppExec, 5, WRITE_EXEC, DPP)

// The branch is the one wait state of the shorter path, which comes second.
KERNEL shortcut(U32 *, bool IsRight) {
  asm volatile("s_cmp_eq_u32 0, 0\ns_branch 1f\n"
               "0: s_cmp_eq_u32 %0, 1\ns_mov_b32 s20, 1\n" WRITE "\ns_cbranch_scc0 2f\ns_branch 2f\n"
               "1: s_mov_b32 s20, 0\n" WRITE "\ns_nop 1\n"
               "2: " DPP "\ns_cmp_eq_u32 s20, 0\ns_cbranch_scc1 0b"
               ::"s"(U32(IsRight)) : "v10", "v11", "s20", "scc");
}
#endif

#ifdef __gfx908__
#define MFMA "v_mfma_f32_16x16x16f16 a[0:3], v[10:11], v[10:11], a[4:7]"
HAZARD(wideStore, 1, "global_store_dwordx4 %0, v[10:13], %1", WRITE)
HAZARD(mfmaOperand, 2, WRITE, MFMA)
HAZARD(mfmaExec, 4, WRITE_EXEC, MFMA)
HAZARD(mfmaResult, 10, MFMA, "v_accvgpr_read_b32 v12, a0")
HAZARD(mfmaOverwritten, 7, MFMA, "v_accvgpr_write_b32 a0, 0")
HAZARD(mfmaAddend, 5, MFMA, "v_accvgpr_write_b32 a4, 0")
HAZARD(mfmaOverlap, 2, MFMA, "v_mfma_f32_16x16x16f16 a[8:11], v[10:11], v[10:11], a[2:5]")
HAZARD(mfmaStored, 2, "v_accvgpr_read_b32 v10, a0", STORE)
#elif defined(__GFX9__)
#if defined(__gfx90a__)
#define BY_FAMILY(Cdna2, Cdna3, Cdna4) Cdna2
#elif defined(__gfx942__)
#define BY_FAMILY(Cdna2, Cdna3, Cdna4) Cdna3
#else
#define BY_FAMILY(Cdna2, Cdna3, Cdna4) Cdna4
#endif
#define PRODUCT(D, A, C) "v_mfma_f32_16x16x16f16 " D ", " A ", " A ", " C
#define MFMA PRODUCT("v[10:13]", "v[14:15]", "v[16:19]")
HAZARD(wideStore, BY_FAMILY(1, 2, 2), "global_store_dwordx4 %0, v[10:13], %1", WRITE)
HAZARD(mfmaOperand, 2, "v_mov_b32 v14, 0", MFMA)
HAZARD(mfmaExec, 4, WRITE_EXEC, MFMA)
HAZARD(mfmaResult, BY_FAMILY(11, 7, 8), MFMA, READ)
HAZARD(mfmaOverwritten, BY_FAMILY(11, 7, 8), MFMA, WRITE)
HAZARD(mfmaAddend, BY_FAMILY(7, 3, 3), MFMA, "v_mov_b32 v16, 0")
HAZARD(mfmaOverlap, BY_FAMILY(8, 5, 6), MFMA, PRODUCT("v[20:23]", "v[24:25]", "v[12:15]"))
HAZARD(mfmaStored, BY_FAMILY(11, 7, 8), MFMA, STORE)
HAZARD(mfmaFactor, BY_FAMILY(11, 7, 8), MFMA, PRODUCT("v[20:23]", "v[10:11]", "0"))
HAZARD(singleResult, BY_FAMILY(11, 10, 10), "v_mfma_f32_16x16x4f32 v[10:13], v14, v14, 0", READ)
HAZARD(doubleResult, BY_FAMILY(11, 11, 19), "v_mfma_f64_16x16x4f64 v[10:17], v[20:21], v[20:21], 0", READ)
HAZARD(doubleStored, 18, "v_mfma_f64_16x16x4f64 v[10:17], v[20:21], v[20:21], 0", STORE)
HAZARD(dotResult, 3, "v_dot4_i32_i8 v10, v11, v11, v10\nv_dot4_i32_i8 v10, v11, v11, v10", READ)
#endif

#if defined(__gfx942__) || defined(__gfx950__)
HAZARD(scalarResult, 2, "v_readfirstlane_b32 s20, %0", "v_mov_b32 v10, s20")
HAZARD(laneSource, 1, WRITE, "v_readlane_b32 s20, v10, 0")
HAZARD(laneExec, 4, WRITE_EXEC, "v_readfirstlane_b32 s20, v10")
HAZARD(shiftedResult, 1, "v_mov_b32_sdwa v10, v12 dst_sel:WORD_1", READ)
HAZARD(transResult, 1, "v_rcp_f32 v10, v12", READ)
HAZARD(ldsAddress, 1, "s_mov_b32 m0, 0", "global_load_lds_dword %0, %1")
#endif

#ifdef __gfx950__
HAZARD(swapSource, 2, WRITE, "v_permlane32_swap_b32 v10, v11")
HAZARD(unlikeMfmas, 6, "v_mfma_f32_16x16x32_f16 v[10:13], v[16:19], v[16:19], 0",
       PRODUCT("v[10:13]", "v[14:15]", "v[10:13]"))
KERNEL packedFma() {
  asm volatile("v_pk_fma_f32 v[10:11], v[12:13], v[12:13], v[10:11] op_sel:[0,1,0]" ::: "v15");
}
#endif

#if (defined(__GFX11__) || defined(__GFX12__)) && !defined(WAVE64)
#ifdef __GFX11__
#define WMMA(D, A) "v_wmma_f32_16x16x16_f16 v[" #D ":" #D "+7], v[" #A ":" #A "+7], v[" #A ":" #A "+7], 0"
#else
#define WMMA(D, A) "v_wmma_f32_16x16x16_f16 v[" #D ":" #D "+7], v[" #A ":" #A "+3], v[" #A ":" #A "+3], 0"
#endif
#define CLEAR ".irp N, 16, 17, 18, 19, 20, 21, 22, 23\nv_mov_b32 v\\N, 0\n.endr\n"
HAZARD(wmmaFactor, 1, CLEAR WMMA(24, 16) "\ns_nop 7", WMMA(32, 24))
HAZARD(permlaneExec, 1, "v_cmpx_eq_u32 0, %0", "v_permlane16_b32 v10, v11, 0, 0")
#endif

#ifdef __gfx1100__
HAZARD(transResult, 6, "v_rcp_f32 v10, v12", READ)
#endif

#define PAIR "s[20:21]"
#ifdef WAVE64
#define VCC "vcc"
#else
#define VCC "vcc_lo"
#endif

#ifdef __GFX12__
AWAITED(scalarWrite, 0x1, "v_mov_b32 v10, s21\ns_mov_b32 s20, 1", "s_mov_b32 s22, s20")
AWAITED(vectorWrite, 0xe00, "v_mov_b32 v10, s21\nv_readfirstlane_b32 s20, v10", "v_mov_b32 v11, s20")
AWAITED(vccWrite, 0x2, "v_mov_b32 v10, vcc_lo\nv_cmp_eq_u32 " VCC ", 0, v10", "v_cndmask_b32 v11, 0, v10, " VCC)
EITHER(unreadPair, "v_mov_b32 v10, s22\ns_mov_b32 s20, 1\nv_mov_b32 v10, s20",
       "v_mov_b32 v10, s21\ns_mov_b32 s20, 1\nv_mov_b32 v10, s20")
#elif defined(WAVE64)
#define SELECT(Mask) "v_cndmask_b32 v11, 0, v10, " Mask
AWAITED(scalarWrite, 0x1, SELECT(PAIR) "\ns_mov_b32 s21, 1", "s_mov_b32 s22, s21")
AWAITED(vectorWrite, 0xe00, SELECT(PAIR) "\nv_cmp_eq_u32 " PAIR ", 0, v10", SELECT(PAIR))
AWAITED(vccWrite, 0x2, SELECT(VCC) "\nv_cmp_eq_u32 vcc, 0, v10", SELECT(VCC))
EITHER(unreadPair, "v_mov_b32 v10, s20\ns_mov_b32 s20, 1\nv_mov_b32 v10, s20",
       SELECT(PAIR) "\ns_mov_b32 s20, 1\nv_mov_b32 v10, s20")

#define OTHER_WRITE "v_mov_b32 v12, 0\n"
#define SET_EXEC "\ns_and_saveexec_b64 s[20:21], -1\n"
#define SUM "v_add_nc_u32 v11, v10, v12"
HAZARD(forwardedSoon, 5, WRITE SET_EXEC OTHER_WRITE, SUM)
HAZARD(forwardedTogether, 3, WRITE "\ns_mov_b64 exec, -1", OTHER_WRITE SUM)
EITHER(forwardedUnawaited, WRITE SET_EXEC OTHER_WRITE "s_waitcnt_depctr 0x0fff\n" SUM,
       WRITE SET_EXEC OTHER_WRITE "s_waitcnt_depctr 0xf000\n" SUM)
#endif

#ifdef WAVE64
EITHER(maskOverOperand, "v_cmp_eq_u32 s[20:21], s21, v10", "v_cmp_eq_u32 s[20:21], s20, v10")
#endif
