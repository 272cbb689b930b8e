// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/jit/InputFormat.h"
#include "passes/kernel/Diagnostics.h"
#include "runtime/core/jit/Source.h"
#include "runtime/device/Device.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/BinaryFormat/ELF.h"
#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
using namespace forge;

constexpr StringLiteral Advice =
    "; rebuild it from CUDA source with forge-cc, or pass NVVM IR, as "
    "`forge-cc --emit=nvvm` makes";

Error forge::invalidInput(StringRef Name, const Twine &Problem) {
  return fail(Failure::InvalidImage, Name + ": " + Problem);
}

static Error tooLarge(StringRef Name) {
  return invalidInput(Name, "the input is larger than the limit of " +
                                Twine(MaxInputBytes >> 20) + " MiB");
}

Expected<std::unique_ptr<MemoryBuffer>> forge::readInputFile(StringRef Path) {
  bool IsStdin = Path == "-";
  StringRef Name = IsStdin ? "<stdin>" : Path;
  auto CannotRead = [&](Error E) {
    return fail(Failure::NotFound,
                Name + ": cannot read: " + toString(std::move(E)));
  };
  Expected<sys::fs::file_t> File = IsStdin
                                       ? sys::fs::getStdinHandle()
                                       : sys::fs::openNativeFileForRead(Path);
  if (!File)
    return CannotRead(File.takeError());
  auto Close = make_scope_exit([&] {
    if (!IsStdin)
      std::ignore = sys::fs::closeFile(*File);
  });
  if (sys::fs::file_status Status;
      !sys::fs::status(*File, Status) && Status.getSize() > MaxInputBytes)
    return tooLarge(Name);

  // A pipe has no size, so the limit is also checked along the way.
  SmallVector<char, 0> Bytes;
  std::vector<char> Chunk(size_t(1) << 16);
  for (;;) {
    Expected<size_t> Count = sys::fs::readNativeFile(*File, Chunk);
    if (!Count)
      return CannotRead(Count.takeError());
    if (!*Count)
      return std::make_unique<SmallVectorMemoryBuffer>(std::move(Bytes), Name);
    if (Bytes.size() + *Count > MaxInputBytes)
      return tooLarge(Name);
    Bytes.append(Chunk.begin(), Chunk.begin() + *Count);
  }
}

static StringRef describeBinary(StringRef Bytes) {
  constexpr size_t Machine = offsetof(ELF::Elf64_Ehdr, e_machine);
  if (Bytes.starts_with(ELF::ElfMagic) && Bytes.size() >= Machine + 2) {
    uint16_t Kind = support::endian::read16le(Bytes.data() + Machine);
    return Kind == ELF::EM_CUDA     ? "a cubin, NVIDIA's machine code"
           : Kind == ELF::EM_AMDGPU ? "an AMD code object, already compiled"
                                    : "a host object file or program";
  }
  if (identify_magic(Bytes) == file_magic::cuda_fatbinary)
    return "a fatbin, which holds PTX or NVIDIA's machine code";
  if (Bytes.starts_with("\xFF\xFE") || Bytes.starts_with("\xFE\xFF"))
    return "UTF-16 text, where UTF-8 is wanted";
  return Bytes.contains('\0') ? "binary data, but not LLVM bitcode" : "";
}

Error forge::checkText(StringRef Text, StringRef Name, StringRef Comment) {
  if (StringRef Kind = describeBinary(Text); !Kind.empty())
    return invalidInput(Name, "this is " + Kind + Advice);
  unsigned Depth = 0;
  while (!Text.empty()) {
    if (Text.starts_with(Comment))
      Text = Text.substr(Text.find('\n'));
    else if (Text.front() == '"')
      Text = Text.substr(Text.find('"', 1));
    else if (is_contained({'(', '[', '{', '<'}, Text.front()))
      ++Depth;
    else if (is_contained({')', ']', '}', '>'}, Text.front()))
      Depth -= Depth > 0;
    if (Depth > MaxBracketNesting)
      return invalidInput(Name, "brackets nest deeper than the limit of " +
                                    Twine(MaxBracketNesting));
    Text = Text.substr(1);
  }
  return Error::success();
}

/// For text that did not parse.
static StringRef describeText(StringRef Text) {
  constexpr std::pair<StringLiteral, StringLiteral> LineStarts[] = {
      {".version", "PTX text"},        {".target sm_", "PTX text"},
      {"#include", "source code"},     {"__global__", "source code"},
      {"extern \"C\"", "source code"}, {"llvm.func ", "MLIR text"},
      {"gpu.module ", "MLIR text"}};
  for (StringRef Line : split(Text, '\n'))
    for (auto [Start, Kind] : LineStarts)
      if (Line.ltrim().starts_with(Start))
        return Kind;
  return "";
}

/// IR from MLIR or by hand often has no data layout, and means NVPTX's.
static std::optional<std::string> defaultLayout(StringRef, StringRef Layout) {
  if (!Layout.empty())
    return std::nullopt;
  return "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";
}

Error forge::verifyInput(Module &M) {
  std::string Problem;
  raw_string_ostream OS(Problem);
  bool HasBrokenDebugInfo = false;
  if (verifyModule(M, &OS, &HasBrokenDebugInfo))
    return invalidInput(M.getName(),
                        "invalid IR: " + StringRef(Problem).rtrim());
  if (HasBrokenDebugInfo)
    StripDebugInfo(M);
  return Error::success();
}

static Expected<std::unique_ptr<MemoryBuffer>> assemble(StringRef Text,
                                                        StringRef Name) {
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Text, Name), {});
  Sources.setDiagHandler([](const SMDiagnostic &, void *) {});
  DiagnosticLog Unused;
  LLVMContext Context;
  Unused.listenTo(Context);
  Module M(Name, Context);
  M.setSourceFileName("");
  SMDiagnostic Problem;
  // The upgrade of debug information aborts on a module that does not verify.
  if (LLParser(Sources.getMemoryBuffer(1)->getBuffer(), Sources, Problem, &M,
               nullptr, Context)
          .Run(/*UpgradeDebugInfo=*/false, defaultLayout)) {
    if (StringRef Kind = describeText(Text); !Kind.empty())
      return invalidInput(Name, "this is " + Kind + Advice);
    std::string Message;
    raw_string_ostream OS(Message);
    Problem.print(nullptr, OS, /*ShowColors=*/false, /*ShowKindLabel=*/false);
    return fail(Failure::InvalidImage, StringRef(Message).rtrim());
  }
  if (Error E = verifyInput(M))
    return std::move(E);
  SmallVector<char, 0> Bitcode;
  BitcodeWriter Writer(Bitcode);
  Writer.writeModule(M);
  Writer.writeStrtab();
  return std::make_unique<SmallVectorMemoryBuffer>(std::move(Bitcode), Name);
}

Expected<std::unique_ptr<MemoryBuffer>>
forge::convertToBitcode(std::unique_ptr<MemoryBuffer> Input) {
  StringRef Bytes = Input->getBuffer(), Name = Input->getBufferIdentifier();
  if (Bytes.size() > MaxInputBytes)
    return tooLarge(Name);
  if (identify_magic(Bytes) == file_magic::bitcode)
    return std::move(Input);
  // Callers from C count the NUL that ends their text.
  Bytes.consume_back(StringRef("\0", 1));
  if (Error E = checkText(Bytes, Name, ";"))
    return std::move(E);
  Bytes.consume_front("\xEF\xBB\xBF");
  return assemble(Bytes, Name);
}

Expected<std::unique_ptr<Module>> forge::openBitcode(MemoryBufferRef Bitcode,
                                                     LLVMContext &Context) {
  auto Malformed = [&](Error E) {
    return invalidInput(Bitcode.getBufferIdentifier(),
                        "malformed bitcode: " + toString(std::move(E)));
  };
  // Only an importing reader loads debug information on demand.
  Expected<std::unique_ptr<Module>> M = getLazyBitcodeModule(
      Bitcode, Context, /*ShouldLazyLoadMetadata=*/true, /*IsImporting=*/true,
      ParserCallbacks(defaultLayout));
  if (!M)
    return Malformed(M.takeError());
  if (Error E = (*M)->materializeMetadata())
    return Malformed(std::move(E));
  UpgradeNVVMAnnotations(**M);
  // Variables are known by name, to the runtime and to each kernel.
  for (GlobalValue &G : (*M)->global_values())
    if (!G.hasName())
      G.setName("unnamed");
  if ((*M)->getTargetTriple().empty())
    (*M)->setTargetTriple(Triple("nvptx64-nvidia-cuda"));
  return M;
}
