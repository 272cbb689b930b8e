// An entry is a version line, a hash of key and payload, and the payload: the
// fields in the order of `transfer`, with numbers and lengths as LEB128.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/jit/CacheEntry.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/LEB128.h"

using namespace llvm;
using namespace forge;

constexpr StringLiteral Version = "forge kernel cache 1\n";

// One description of each type serves for both writing and reading.
static void transfer(auto &IO, unsigned &N) { IO.number(N, UINT32_MAX); }
static void transfer(auto &IO, std::string &Text) { IO.text(Text); }
static void transfer(auto &IO, Severity &S) { IO.number(S, Severity::Remark); }
static void transfer(auto &IO, WaveMapping &M) {
  IO.number(M, WaveMapping::Wide);
}
static void transfer(auto &IO, Parameter &P) { IO(P.Offset, P.Bytes); }
static void transfer(auto &IO, HiddenArgument &A) { IO(A.Name, A.Place); }
static void transfer(auto &IO, SourceLine &L) { IO(L.File, L.Line, L.Column); }
static void transfer(auto &IO, forge::Diagnostic &D) {
  IO(D.Level, D.Kernel, D.Message, D.Lines);
}

static void transfer(auto &IO, std::optional<std::array<unsigned, 3>> &Block) {
  std::array<unsigned, 3> Sizes = Block.value_or(std::array<unsigned, 3>());
  IO(Sizes[0], Sizes[1], Sizes[2]);
  if (Sizes[0])
    Block = Sizes;
}

template <typename T>
static void transfer(auto &IO, std::vector<T> &List) {
  unsigned Size = List.size();
  IO(Size);
  for (unsigned I = 0; I < Size && IO.IsGood; ++I)
    IO(I < List.size() ? List[I] : List.emplace_back());
}

static void transfer(auto &IO, CompiledKernel &K) {
  KernelFacts &F = K.Facts;
  IO(K.CodeObject, K.Diagnostics, F.Symbol, F.Mapping, F.MaxThreads, F.Block,
     F.Parameters, F.Hidden, F.ArgumentBytes, F.LdsBytes, F.ScratchBytes,
     F.VectorRegisters, F.ScalarRegisters, F.SpilledRegisters,
     F.MatrixInstructions, F.MostDynamicLdsBytes, F.WorkspaceBytes,
     F.PaddedDynamicBytes);
}

namespace {

struct Writer {
  raw_ostream &OS;
  static constexpr bool IsGood = true;

  void operator()(auto &...Fields) { (transfer(*this, Fields), ...); }
  void number(auto Value, auto) { encodeULEB128(uint64_t(Value), OS); }
  void text(StringRef Text) {
    encodeULEB128(Text.size(), OS);
    OS << Text;
  }
};

struct Reader {
  StringRef Rest;
  bool IsGood = true;

  void operator()(auto &...Fields) { (transfer(*this, Fields), ...); }

  template <typename T>
  void number(T &Value, auto Largest) {
    unsigned Length = 0;
    const char *Problem = nullptr;
    uint64_t Number = decodeULEB128(Rest.bytes_begin(), &Length,
                                    Rest.take_front(9).bytes_end(), &Problem);
    IsGood = IsGood && !Problem && Number <= uint64_t(Largest);
    Value = static_cast<T>(IsGood ? Number : 0);
    Rest = Rest.substr(Length);
  }

  void text(std::string &Text) {
    size_t Length = 0;
    number(Length, Rest.size());
    IsGood = IsGood && Length <= Rest.size();
    Text = Rest.take_front(Length);
    Rest = Rest.substr(Length);
  }
};

} // namespace

static std::string checksum(StringRef Key, StringRef Payload) {
  BLAKE3 Hash;
  Hash.update(Key);
  Hash.update(Payload);
  return toStringRef(Hash.final()).str();
}

std::string forge::writeCacheEntry(StringRef Key, CompiledKernel Kernel) {
  std::string Payload;
  raw_string_ostream OS(Payload);
  Writer{OS}(Kernel);
  return Version.str() + checksum(Key, Payload) + Payload;
}

std::optional<CompiledKernel> forge::readCachePayload(StringRef Payload) {
  CompiledKernel Kernel;
  Reader In = {Payload};
  In(Kernel);
  const KernelFacts &Facts = Kernel.Facts;
  auto Fits = [&](const Parameter &P) {
    return uint64_t(P.Offset) + P.Bytes <= Facts.ArgumentBytes;
  };
  if (!In.IsGood || !In.Rest.empty() || !Kernel.succeeded() ||
      !all_of(Facts.Parameters, Fits) ||
      !all_of(Facts.Hidden, [&](const HiddenArgument &A) {
        return Fits(A.Place) && A.Place.Bytes <= 8;
      }))
    return std::nullopt;
  return Kernel;
}

std::optional<CompiledKernel> forge::readCacheEntry(StringRef Key,
                                                    StringRef Bytes) {
  if (!Bytes.consume_front(Version))
    return std::nullopt;
  StringRef Payload = Bytes.substr(LLVM_BLAKE3_OUT_LEN);
  if (!Bytes.starts_with(checksum(Key, Payload)))
    return std::nullopt;
  return readCachePayload(Payload);
}
