// The values of a pair's arguments on the host, and the check of its outputs.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "bench/Workload.h"
#include "bench/References.h"
#include "llvm/ADT/APFloat.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include <random>

using namespace llvm;
using namespace llvm::support::endian;

namespace forge::bench {

size_t Numbers::elementBytes() const {
  if (Type == NumberType::I8)
    return 1;
  return Type == NumberType::F16 || Type == NumberType::BF16 ? 2 : 4;
}

double Numbers::operator[](size_t Index) const {
  static const std::vector<float> Halves = [] {
    std::vector<float> All;
    for (unsigned Bits = 0; Bits <= UINT16_MAX; ++Bits)
      All.push_back(
          APFloat(APFloat::IEEEhalf(), APInt(16, Bits)).convertToFloat());
    return All;
  }();
  if (Type == NumberType::F16)
    return Halves[read16le(&Bytes[Index * 2])];
  if (Type == NumberType::BF16)
    return bit_cast<float>(uint32_t(read16le(&Bytes[Index * 2])) << 16);
  if (Type == NumberType::I8)
    return int8_t(Bytes[Index]);
  uint32_t Word = read32le(&Bytes[Index * 4]);
  if (Type == NumberType::F32 || Type == NumberType::TF32)
    return bit_cast<float>(Word);
  return Type == NumberType::I32 ? double(int32_t(Word)) : double(Word);
}

void Numbers::set(size_t Index, double Value) {
  constexpr uint32_t Tf32Bits = 0xffffe000;
  auto FloatBits = bit_cast<uint32_t>(float(Value));
  if (Type == NumberType::F16)
    write16le(&Bytes[Index * 2], bit_cast<uint16_t>(_Float16(float(Value))));
  else if (Type == NumberType::BF16)
    write16le(&Bytes[Index * 2], FloatBits >> 16);
  else if (Type == NumberType::TF32)
    write32le(&Bytes[Index * 4], FloatBits & Tf32Bits);
  else if (Type == NumberType::F32)
    write32le(&Bytes[Index * 4], FloatBits);
  else if (Type == NumberType::I8)
    Bytes[Index] = std::llround(Value);
  else
    write32le(&Bytes[Index * 4], std::llround(Value));
}

static uint32_t randomPositions(std::mt19937 &Random) {
  constexpr uint32_t Ascending[] = {0b0100, 0b1000, 0b1001,
                                    0b1100, 0b1101, 0b1110};
  uint32_t Word = 0;
  for (unsigned Shift = 0; Shift < 32; Shift += 4)
    Word |= Ascending[Random() % std::size(Ascending)] << Shift;
  return Word;
}

Workload makeWorkload(const Pair &Kernels) {
  Workload Values;
  std::mt19937 Random;
  for (const Argument &Described : Kernels.Arguments) {
    Numbers &New =
        Values.emplace_back(Described.Type, Described.Count.value_or(1));
    std::uniform_real_distribution Uniform(Described.Low, Described.High);
    if (!Described.Count)
      New.set(0, Described.Value);
    else if (!Described.IsOutput)
      for (size_t I = 0; I < New.size(); ++I)
        New.set(I, Described.Type == NumberType::TwoOfFourX8
                       ? randomPositions(Random)
                       : Uniform(Random));
  }
  return Values;
}

template <typename Values>
static Error compare(const Numbers &Got, size_t First, const Values &Wanted,
                     double Tolerance, StringRef Authority) {
  double Largest = 0;
  for (size_t I = 0; I < Wanted.size(); ++I)
    if (std::isfinite(Wanted[I]))
      Largest = std::max(Largest, std::abs(Wanted[I]));
  for (size_t I = 0; I < Wanted.size(); ++I)
    if (double Value = Got[First + I];
        Value != Wanted[I] &&
        !(std::abs(Value - Wanted[I]) <= Tolerance * Largest))
      return createStringError(std::errc::result_out_of_range,
                               "output element %zu is %.9g, where %s has %.9g",
                               First + I, Value, Authority.data(), Wanted[I]);
  return Error::success();
}

Error checkAgainstReference(const Pair &Kernels, const Side &Which,
                            const Workload &Result) {
  if (Which.Reference.empty())
    return Error::success();
  Expected<Reference> Host = findReference(Which.Reference, Kernels, Result);
  if (!Host)
    return Host.takeError();

  // A large product would take the host minutes, so it checks some rows.
  constexpr uint64_t FlopsToSpend = 1 << 29;
  const Numbers &Output = Result[Host->Output];
  size_t Rows = Output.size() / Host->RowLength;
  size_t Stride = Kernels.Flops / FlopsToSpend | 1;
  for (size_t Row = (Rows - 1) % Stride; Row < Rows; Row += Stride) {
    std::vector<double> Wanted(Host->RowLength);
    Host->ComputeRow(Row, Wanted);
    if (Error Wrong = compare(Output, Row * Wanted.size(), Wanted,
                              Kernels.Tolerance, "the host"))
      return Wrong;
  }
  return Error::success();
}

Error checkAgreement(const Pair &Kernels, const Workload &Cuda,
                     const Workload &Native) {
  const std::string &Left = Kernels.Cuda.Reference;
  const std::string &Right = Kernels.Native.Reference;
  if (!Left.empty() && !Right.empty() && Left != Right)
    return Error::success();
  for (auto [Described, Got, Wanted] : zip(Kernels.Arguments, Cuda, Native))
    if (Described.IsOutput)
      if (Error Wrong =
              compare(Got, 0, Wanted, Kernels.Tolerance, "the native port"))
        return Wrong;
  return Error::success();
}

} // namespace forge::bench
