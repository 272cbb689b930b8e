// Compiles one source file: its device code, and host code that embeds it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/forge-cc/Compiler.h"
#include "runtime/core/jit/Source.h"
#include "tools/WriteContainer.h"
#include "tools/WriteFile.h"
#include "tools/forge-cc/GccNames.h"
#include "tools/forge-cc/HostCode.h"
#include "tools/forge-cc/PrecompiledHeader.h"
#include "tools/forge-cc/WarnOfUnsupported.h"
#include "tools/forge-cc/interface/Reconcile.h"
#include "tools/frontend/DeviceModule.h"
#include "tools/frontend/StaticVariables.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;
using namespace forge;
using namespace forge::cc;

static std::string toBitcode(const Module &M) {
  std::string Bitcode;
  raw_string_ostream OS(Bitcode);
  WriteBitcodeToFile(M, OS);
  return Bitcode;
}

/// Collects the headers that clang reads, since host and device code may differ
/// in them.
Error Compiler::withDependencies(Arguments Command,
                                 function_ref<Error(const Arguments &)> Run) {
  if (Opts.Dependencies.empty() || Opts.DryRun)
    return Run(Command);
  std::string List = Work.temporary("headers.d");
  append_range(Command, Opts.Dependencies);
  append_values(Command, "-MF", List);
  if (Opts.DependencyTarget.empty())
    append_values(Command, "-MQ", Product);
  else
    append_values(Command, "-MT", Opts.DependencyTarget);
  if (Error E = Run(Command))
    return E;
  auto Text = MemoryBuffer::getFile(List);
  if (!Text)
    return createFileError(List, Text.getError());
  if (!StringRef(MakeRules).ends_with((*Text)->getBuffer()))
    MakeRules += (*Text)->getBuffer();
  return Error::success();
}

Error Compiler::runTool(Arguments Command, const std::string &Output) {
  return withDependencies(std::move(Command), [&](const Arguments &Whole) {
    return Work.produce(Whole, Output);
  });
}

Expected<Arguments> Compiler::deviceCommand() const {
  if (std::optional<Arguments> Command = Clang.deviceCode(errs()))
    return *Command;
  return make_error<ReportedError>();
}

Error Compiler::precompileHeaders() {
  Expected<Arguments> Device = deviceCommand();
  if (!Device)
    return Device.takeError();
  for (const Arguments &Command : {*Device, Clang.hostCode(Language::Cuda)}) {
    std::string Path = precompiledHeaderFor(Command, Clang.Paths);
    if (sys::fs::exists(Path) || Opts.DryRun)
      continue;
    std::string Header = precompilePrelude(Command, "", errs());
    if (Header.empty())
      return make_error<ReportedError>();
    if (Error E = writeFile(Path, Header))
      return E;
  }
  return Error::success();
}

/// Null under --dryrun.
Expected<std::unique_ptr<Module>>
Compiler::runFrontend(ClangJob Job, const Input &Source, LLVMContext &Context) {
  append_values(Job.Command, "-c", Source.Name);
  std::unique_ptr<Module> M;
  auto Run = [&](const Arguments &Whole) -> Error {
    Work.announce(Whole);
    if (Opts.DryRun)
      return Error::success();
    Job.Command = Whole;
    M = compileToIR(Job, Context, errs());
    return M ? Error::success() : make_error<ReportedError>();
  };
  if (Error E = withDependencies(Job.Command, Run))
    return E;
  return M;
}

/// One of the two passes over a CUDA file.
ClangJob Compiler::cudaPass(Arguments Command, const Input &Source,
                            Interface &Device) const {
  // Both passes must give the file's static variables the same names, and no
  // other file may.
  SmallString<128> Path(Source.Name);
  std::ignore = sys::fs::make_absolute(Path);
  Path += Opts.Output + join(Opts.Common, " ");
  Command.push_back("-cuid=" + utohexstr(xxh3_64bits(Path)));
  return {.Command = std::move(Command),
          .MakeConsumer = [&Device] { return createReconciler(Device); }};
}

Expected<DeviceCode> Compiler::compileDeviceCode(const Input &Source) {
  if (Source.Kind != Language::Cuda)
    return createStringError("'" + Source.Name + "' has no device code");
  Arguments Command;
  if (Error E = deviceCommand().moveInto(Command))
    return E;
  usePrecompiledHeader(Command, Clang);
  DeviceCode Code;
  LLVMContext Context;
  std::unique_ptr<Module> M;
  ClangJob Job = cudaPass(Command, Source, Code.Symbols);
  if (!Opts.ModuleKind.empty())
    Job.Finish = exposeStaticVariables;
  if (Error E = runFrontend(std::move(Job), Source, Context).moveInto(M))
    return E;
  if (Opts.DryRun)
    return Code;

  finishDeviceModule(*M, Opts);
  for (GlobalVariable &Variable : M->globals())
    if (isManaged(Variable)) {
      Variable.setSection("");
      Variable.setMetadata(ManagedMark, MDNode::get(Context, {}));
    }
  Code.Bitcode = toBitcode(*M);
  return Code;
}

Error Compiler::warnOfUnsupported(const DeviceCode &Code, const Input &Source) {
  // Relocatable code is not whole until the program runs.
  if (!Opts.Warnings || Opts.DryRun || Opts.Relocatable)
    return Error::success();
  Expected<bool> Warned = cc::warnOfUnsupported({Code.Bitcode, Source.Name},
                                                Opts.WarningsAreErrors);
  if (Warned && *Warned && Opts.WarningsAreErrors)
    return createStringError("warnings are errors under -Werror all-warnings");
  return Warned.takeError();
}

std::string Compiler::container(const DeviceCode &Code) const {
  return makeContainer(Code.Bitcode,
                       Opts.PresentsCapability ? Opts.ComputeCapability : 0);
}

Error Compiler::embed(const DeviceCode &Code, Arguments &Command) {
  std::string Path = Work.temporary("device.forge");
  append_values(Command, "-Xclang", "-fcuda-include-gpubinary", "-Xclang",
                Path);
  return writeFile(Path, container(Code));
}

Error Compiler::writeModule(const Input &Source, const std::string &Output) {
  Expected<DeviceCode> Code = compileDeviceCode(Source);
  if (!Code || Opts.DryRun)
    return Code.takeError();
  if (Error E = warnOfUnsupported(*Code, Source))
    return E;
  std::string Bytes = container(*Code);
  if (Opts.ModuleKind == "ptx")
    Bytes = containerAsText(Bytes);
  return writeFile(Output, Bytes);
}

Error Compiler::makeObject(ClangJob Job, const Input &Source,
                           const std::string &Object,
                           function_ref<Error(Module &)> Edit) {
  // The front end writes nothing there, but names side files after it.
  append_values(Job.Command, "-o", Object);
  // Under nvcc, names are those of the host compiler.
  if (!sys::path::filename(Opts.HostCompiler).contains("clang"))
    Job.Finish = useGccNames;
  LLVMContext Context;
  std::unique_ptr<Module> M;
  if (Error E = runFrontend(std::move(Job), Source, Context).moveInto(M))
    return E;

  std::string Path = Work.temporary("host.bc");
  if (!Opts.DryRun) {
    if (Error E = Edit(*M))
      return E;
    if (Error E = writeFile(Path, toBitcode(*M)))
      return E;
  }
  Arguments Command = Clang.hostBackEnd();
  append_values(Command, "-c", Path);
  return Work.produce(Command, Object);
}

Error Compiler::compileHostCode(const Input &Source, DeviceCode &Code,
                                const std::string &Object) {
  Arguments Command = Clang.hostCode(Language::Cuda);
  usePrecompiledHeader(Command, Clang);
  if (Error E = embed(Code, Command))
    return E;
  auto Edit = [&](Module &M) -> Error {
    if (Error E = rewriteHostCode(M))
      return E;
    if (Opts.Relocatable)
      mirrorDeviceSymbols(
          *cantFail(parseBitcodeFile({Code.Bitcode, ""}, M.getContext())), M);
    return Error::success();
  };
  return makeObject(cudaPass(Command, Source, Code.Symbols), Source, Object,
                    Edit);
}

Error Compiler::compile(const Input &Source, const std::string &Object) {
  // In this process, so that its names are those that CUDA files use.
  if (Source.Kind == Language::Cxx && Opts.HostCompiler.empty())
    return makeObject({.Command = Clang.hostCode(Source.Kind)}, Source, Object,
                      [](Module &) { return Error::success(); });
  if (Source.Kind != Language::Cuda) {
    Arguments Command = Clang.hostCode(Source.Kind);
    append_values(Command, "-c", Source.Name);
    return runTool(Command, Object);
  }
  DeviceCode Code;
  if (Error E = compileDeviceCode(Source).moveInto(Code))
    return E;
  if (Error E = warnOfUnsupported(Code, Source))
    return E;
  return compileHostCode(Source, Code, Object);
}

Error Compiler::preprocess(const Input &Source, const std::string &Output) {
  Arguments Command = Clang.hostCode(Source.Kind);
  append_values(Command, "-E", Source.Name);
  return runTool(Command, Output);
}

Error Compiler::findDependencies(const Input &Source) {
  SmallVector<Arguments, 2> Passes = {Clang.hostCode(Source.Kind)};
  if (Source.Kind == Language::Cuda)
    if (Error E = deviceCommand().moveInto(Passes.emplace_back()))
      return E;
  for (Arguments &Command : Passes) {
    Command.push_back(Source.Name);
    if (Error E = runTool(Command, "/dev/null"))
      return E;
  }
  return Error::success();
}
