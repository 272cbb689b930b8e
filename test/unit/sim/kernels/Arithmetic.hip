// Kernels for ArithmeticTest.cpp.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "Expressions.h"
#include "Hip.h"

DEVICE void evaluate(const U64 *In, U64 *Out, U32 Case) {
  Out += Case * expressions::MaxResults;
  expressions::all(In[3 * Case], In[3 * Case + 1], In[3 * Case + 2],
                   [&](const char *, U64 Bits) { *Out++ = Bits; });
}

KERNEL perLane(const U64 *In, U64 *Out) { evaluate(In, Out, item()); }

/// The compiler moves what it can of this to the scalar unit.
KERNEL perWave(const U64 *__restrict In, U64 *__restrict Out) {
  evaluate(In, Out, block());
}

KERNEL divide(const float *Singles, const double *Doubles, float *SingleOut,
              double *DoubleOut) {
  SingleOut[item()] = Singles[2 * item()] / Singles[2 * item() + 1];
  DoubleOut[item()] = Doubles[2 * item()] / Doubles[2 * item() + 1];
}

KERNEL sumInMode(U32 ModeBits, float A, float B, float *Out) {
  constexpr int LowByteOfMode = 1 | 7 << 11;
  __builtin_amdgcn_s_setreg(LowByteOfMode, ModeBits);
  asm volatile("v_add_f32 %0, %1, %2" : "=v"(*Out) : "v"(A), "v"(B));
}

KERNEL twoOverPi(double X, double *Out) {
  Out[thread()] = __builtin_amdgcn_trig_preop(X, thread());
}

KERNEL dot(U32 A, U32 B, int C, int *Out) {
#if defined(__GFX11__) || defined(__GFX12__)
  Out[0] = __builtin_amdgcn_sudot4(true, A, true, B, C, false);
  Out[1] = __builtin_amdgcn_sudot4(true, A, true, B, C, true);
#else
  Out[0] = __builtin_amdgcn_sdot4(A, B, C, false);
  Out[1] = __builtin_amdgcn_sdot4(A, B, C, true);
#endif
  Out[2] = __builtin_amdgcn_udot4(A, B, C, false);
  Out[3] = __builtin_amdgcn_fdot2(Vector<_Float16, 2>{2, _Float16(A & 7)},
                                  Vector<_Float16, 2>{_Float16(B & 7), 5}, 100,
                                  false);
}

#ifdef __gfx90a__
KERNEL dotOfSelectedHalves(U32 A, U32 B, int *Out) {
  asm("v_dot2_i32_i16 %0, %1, %2, 1 op_sel:[1,0,0] op_sel_hi:[0,0,1]\n"
      "s_nop 2"
      : "=v"(*Out)
      : "v"(A), "v"(B));
}
#endif

#if defined(__gfx942__) || defined(__gfx950__) || defined(__GFX12__)
KERNEL byteFloats(U32 Bytes, float A, float B, float *Out, U32 *Packed) {
  Out[0] = __builtin_amdgcn_cvt_f32_fp8(Bytes, 1);
  Out[1] = __builtin_amdgcn_cvt_f32_bf8(Bytes, 2);
  Out[2] = __builtin_amdgcn_cvt_pk_f32_fp8(Bytes, true)[1];
  *Packed = __builtin_amdgcn_cvt_pk_fp8_f32(A, B, Bytes, true);
}
#endif
