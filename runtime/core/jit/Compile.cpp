// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/jit/Compile.h"
#include "passes/Compile.h"
#include "passes/backend/CodeGen.h"
#include "passes/kernel/BulkCopies.h"
#include "runtime/core/jit/DiskCache.h"
#include "runtime/core/jit/FatalErrors.h"
#include "runtime/core/jit/Link.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"
#include <chrono>

using namespace llvm;
using namespace forge;

using Clock = std::chrono::steady_clock;

static double secondsSince(Clock::time_point Start) {
  return std::chrono::duration<double>(Clock::now() - Start).count();
}

namespace {

/// One kernel's way from its Source to a code object.
class Compilation {
public:
  Compilation(const KernelSignature &Signature, const KernelConfig &Config,
              const CompileOptions &Options, DiagnosticLog &Log,
              CompiledKernel &Result)
      : Name(Signature.Name), Config(Config), Options(Options), Log(Log),
        Result(Result) {
    Log.listenTo(Context);
    Context.setDiscardValueNames(Options.PrintAfter.empty() &&
                                 Options.SaveTemps.empty());
  }

  /// Succeeds also where the log has an error instead.
  Error run(const Source &Input) {
    std::unique_ptr<Module> M;
    if (Error E = Input.extractKernel(Name, Context).moveInto(M))
      return E;
    for (auto [Parameter, Shapes] :
         zip(getKernel(*M).args(), Options.BoxShapes))
      if (!Shapes.empty())
        Parameter.addAttr(Attribute::get(Context, BoxShapesAttribute, Shapes));
    if (Options.MinWavesPerSimd)
      getKernel(*M).addFnAttr("amdgpu-waves-per-eu",
                              utostr(Options.MinWavesPerSimd));
    finishStage("read");
    if (Error E = save("nvvm.ll", *M))
      return E;
    KernelIR Kernel(std::move(M), Log);
    if (Error E = Kernel.configure(Config.print()))
      return E;
    MachineCode Code;
    bool Compiled = succeeded(
        compile(pipeline(), Kernel, runOptions(),
                Options.SaveTemps.empty() ? Wanted::Code : Wanted::Both, Code));
    Result.Facts = std::move(Code.Facts);
    if (!Compiled)
      return Error::success();
    if (Error E = saveFinalCode(*Kernel.asLLVM()))
      return E;
    if (Error E = linkCodeObject(Code.Object, *Config.Gpu)
                      .moveInto(Result.CodeObject))
      return E;
    finishStage("link");
    return save("hsaco", Result.CodeObject);
  }

private:
  RunOptions runOptions() {
    RunOptions Run = {.Skip = Options.Skip, .Verify = Options.Verify};
    Run.AfterStep = [this](const Step &S, KernelIR &Kernel) {
      finishStage(S.Name);
      if (is_contained(Options.PrintAfter, S.Name) ||
          is_contained(Options.PrintAfter, "all")) {
        buffer_ostream OS(errs());
        Kernel.print(OS << "; after " << S.Name << '\n');
      }
    };
    return Run;
  }

  void finishStage(StringRef Stage) {
    if (Options.TimePasses)
      errs() << formatv("{0,9:f2} ms  {1}\n", secondsSince(StageStart) * 1e3,
                        Stage);
    StageStart = Clock::now();
  }

  Error saveFinalCode(Module &M) {
    if (Options.SaveTemps.empty())
      return Error::success();
    if (Error E = save("amdgpu.ll", M))
      return E;
    Expected<std::string> Assembly =
        generateCode(M, *Config.Gpu, CodeGenFileType::AssemblyFile);
    return Assembly ? save("s", *Assembly) : Assembly.takeError();
  }

  Error save(StringRef Extension, const auto &Contents) {
    if (Options.SaveTemps.empty())
      return Error::success();
    if (std::error_code Problem =
            sys::fs::create_directories(Options.SaveTemps))
      return createFileError(Options.SaveTemps, Problem);
    // A template kernel's name can be too long for a file.
    std::string Stem = Name.substr(0, 160);
    std::replace_if(
        Stem.begin(), Stem.end(), [](char C) { return !isAlnum(C); }, '_');
    if (Stem != Name)
      Stem += "." + utohexstr(xxh3_64bits(Name));
    if (Config.Block)
      Stem += formatv(".{0:$[x]}", llvm::make_range(Config.Block->begin(),
                                                    Config.Block->end()));
    return writeToOutput(formatv("{0}/{1}.{2}.{3}", Options.SaveTemps, Stem,
                                 Config.Gpu->Name, Extension)
                             .str(),
                         [&](raw_ostream &OS) {
                           OS << Contents;
                           return Error::success();
                         });
  }

  const std::string &Name;
  const KernelConfig &Config;
  const CompileOptions &Options;
  DiagnosticLog &Log;
  CompiledKernel &Result;
  Clock::time_point StageStart = Clock::now();
  LLVMContext Context;
};

} // namespace

static bool mayUseCache(const CompileOptions &Options) {
  return Options.UseCache && Options.PrintAfter.empty() && !Options.Verify &&
         !Options.TimePasses && Options.SaveTemps.empty();
}

static CompiledKernel findOrCompile(const Source &Input, StringRef Name,
                                    const CompileOptions &Options) {
  DiagnosticLog Log;
  CompiledKernel Result;
  auto Finish = [&](Error Problem) {
    if (Problem)
      Log.add(Severity::Error, toString(std::move(Problem)));
    if (Log.hasErrors())
      Result.CodeObject.clear();
    Result.Diagnostics = Log.entries();
    return Result;
  };
  Expected<const KernelSignature &> Signature = Input.findKernel(Name);
  if (!Signature)
    return Finish(Signature.takeError());
  Expected<KernelConfig> Config = KernelConfig::parse(Options.Config);
  if (!Config)
    return Finish(Config.takeError());

  std::optional<DiskCache> Cache;
  std::string Key;
  if (mayUseCache(Options))
    Cache = DiskCache::fromEnvironment();
  if (Cache) {
    Key = DiskCache::key(Input, Signature->Name, *Config, Options.Skip,
                         Options.MinWavesPerSimd, Options.BoxShapes);
    if (std::optional<CompiledKernel> Hit = Cache->find(Key)) {
      Hit->FromCache = true;
      return std::move(*Hit);
    }
  }

  Log.setKernel(Signature->Name);
  if (Error Fatal = catchFatalErrors([&] {
        Finish(
            Compilation(*Signature, *Config, Options, Log, Result).run(Input));
      }))
    return Finish(createStringError("LLVM cannot compile this kernel: " +
                                    toString(std::move(Fatal))));
  if (Cache && Result.succeeded())
    Cache->add(Key, Result);
  return Result;
}

CompiledKernel forge::compileKernel(const Source &Input, StringRef Name,
                                    const CompileOptions &Options) {
  Clock::time_point Start = Clock::now();
  CompiledKernel Result = findOrCompile(Input, Name, Options);
  Result.Seconds = secondsSince(Start);
  return Result;
}

std::string CompiledKernel::log(Severity Least) const {
  std::string Text;
  raw_string_ostream OS(Text);
  for (const Diagnostic &D : Diagnostics)
    if (D.Level <= Least)
      OS << D;
  return Text;
}
