// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "passes/backend/KernelFacts.h"
#include "passes/kernel/Diagnostics.h"
#include "passes/memory/Passes.h"
#include "passes/support/HiddenArguments.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/BinaryFormat/MsgPackDocument.h"
#include "llvm/Object/ELF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace forge;

static Expected<StringRef> findMetadata(StringRef Object) {
  auto File = object::ELF64LEFile::create(Object);
  if (!File)
    return File.takeError();
  auto Sections = File->sections();
  if (!Sections)
    return Sections.takeError();
  StringRef Metadata;
  for (const auto &Section : *Sections) {
    if (Section.sh_type != ELF::SHT_NOTE)
      continue;
    Error Problem = Error::success();
    for (const auto &Note : File->notes(Section, Problem))
      if (Note.getType() == ELF::NT_AMDGPU_METADATA)
        Metadata = Note.getDescAsStringRef(Section.sh_addralign);
    if (Problem)
      return std::move(Problem);
  }
  return Metadata;
}

static unsigned number(msgpack::DocNode &Map, StringRef Key) {
  msgpack::DocNode &Value = Map.getMap()[Key];
  return Value.isEmpty() ? 0 : Value.getUInt();
}

Expected<KernelFacts> forge::gatherFacts(Module &M, StringRef Object) {
  Expected<StringRef> Metadata = findMetadata(Object);
  if (!Metadata)
    return Metadata.takeError();
  msgpack::Document Document;
  if (!Document.readFromBlob(*Metadata, /*Multi=*/false))
    return createStringError("the code object has no metadata");
  msgpack::DocNode &Entry =
      Document.getRoot().getMap()["amdhsa.kernels"].getArray()[0];

  Function &Kernel = getKernel(M);
  KernelConfig Config = getConfig(M);
  KernelFacts Facts = {.Symbol = Kernel.getName().str(),
                       .Mapping = *Config.Mapping,
                       .MaxThreads = Config.threads(),
                       .Block = Config.Block,
                       .LdsBytes = number(Entry, ".group_segment_fixed_size"),
                       .ScratchBytes =
                           number(Entry, ".private_segment_fixed_size"),
                       .VectorRegisters = number(Entry, ".vgpr_count"),
                       .ScalarRegisters = number(Entry, ".sgpr_count"),
                       .SpilledRegisters = number(Entry, ".vgpr_spill_count") +
                                           number(Entry, ".sgpr_spill_count")};
  Facts.MostDynamicLdsBytes = Config.ResidentSharedBytes.value_or(
      Config.PaddedSharedBytes ? *Config.DynamicSharedBytes : UINT32_MAX);
  Facts.PaddedDynamicBytes = Config.PaddedSharedBytes.value_or(UINT32_MAX);
  if (hasHiddenArgument(Kernel, Hidden::SharedWorkspace))
    Facts.WorkspaceBytes = workspaceBytes(Config);
  for (StringRef Name : split(Config.MatrixInstructionsUsed, ','))
    if (!Name.empty())
      Facts.MatrixInstructions.push_back(Name.str());

  std::vector<std::string> Names = getHiddenArguments(Kernel);
  size_t Visible = Kernel.arg_size() - Names.size();
  for (size_t I = 0; I < Kernel.arg_size(); ++I) {
    msgpack::DocNode &Argument = Entry.getMap()[".args"].getArray()[I];
    Parameter Place = {number(Argument, ".offset"), number(Argument, ".size")};
    Facts.ArgumentBytes = Place.Offset + Place.Bytes;
    if (I < Visible)
      Facts.Parameters.push_back(Place);
    else
      Facts.Hidden.push_back({Names[I - Visible], Place});
  }
  return Facts;
}

void forge::remarkOnSpills(Module &M, const KernelFacts &Facts) {
  if (Facts.SpilledRegisters)
    report(
        Severity::Remark, getKernel(M),
        formatv("{0} registers are spilled: {1} vector registers are in use, "
                "in a block of {2} lanes ({3} mapping); a smaller block has "
                "more for each lane",
                Facts.SpilledRegisters, Facts.VectorRegisters,
                lanesForThreads(Facts.Mapping, Facts.MaxThreads),
                toString(Facts.Mapping)));
}
