// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "dialects/Format.h"

#include "dialects/MatrixEnums.cpp.inc"

using namespace forge;

unsigned forge::bitsOf(Format F) {
  switch (F) {
  case Format::B1:
    return 1;
  case Format::S4:
  case Format::U4:
  case Format::E2M1:
    return 4;
  case Format::S8:
  case Format::U8:
  case Format::E4M3:
  case Format::E5M2:
  case Format::E3M2:
  case Format::E2M3:
  case Format::UE8M0:
  case Format::UE4M3:
    return 8;
  case Format::F16:
  case Format::BF16:
    return 16;
  case Format::TF32:
  case Format::F32:
  case Format::S32:
    return 32;
  case Format::F64:
    return 64;
  }
  llvm_unreachable("covered switch");
}

bool Arithmetic::isValid() const {
  bool MayMix =
      bitsOf(A) <= 8 && bitsOf(A) == bitsOf(B) && isInteger(A) == isInteger(B);
  auto Accumulates = [&](Format F) {
    return F == sum() || (F == Format::F16 && sum() == Format::F32);
  };
  return (A == B || MayMix) && !isScale(A) && !isScale(B) && Accumulates(C) &&
         Accumulates(D) && (Kind != Variant::Xor || A == Format::B1) &&
         (Kind != Variant::SatFinite || A != Format::F64) &&
         (!hasDirectedRounding() || A == Format::F64);
}
