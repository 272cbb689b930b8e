// The clang command lines that keep CUDA's meaning.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/frontend/Commands.h"
#include "tools/frontend/HostFlags.h"

using namespace llvm;
using namespace forge::cc;

void Commands::addCommonFlags(Arguments &Command) const {
  append_values(Command, "-isystem", Paths.compatibilityHeaders(), "-isystem",
                Paths.nvidiaHeaders(), "-D__NVCC__",
                "-D__CUDACC_VER_MAJOR__=12", "-D__CUDACC_VER_MINOR__=9",
                "-D__CUDACC_VER_BUILD__=0");
  append_range(Command, Opts.Common);
  if (Opts.PerThreadStream)
    Command.push_back("-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
  if (!Opts.Warnings)
    Command.push_back("-w");
  if (Opts.WarningsAreErrors)
    Command.push_back("-Werror");
}

std::string Commands::hostCompiler() const {
  if (Opts.HostCompiler.empty())
    return Paths.tool("clang++");
  return Opts.HostCompiler +
         (sys::fs::is_directory(Opts.HostCompiler) ? "/g++" : "");
}

Arguments Commands::cuda() const {
  std::string Capability = std::to_string(Opts.ComputeCapability);
  Arguments Command = {
      Paths.tool("clang++"), "-x", "cuda", "-std=" + Opts.CxxStandard,
      "--cuda-gpu-arch=sm_" + Capability +
          (Opts.CapabilitySuffix == "a" ? "a" : ""),
      "-D__CUDA_ARCH_LIST__=" + Capability + "0",
      // No installed CUDA is looked for. Clang then assumes an ancient one,
      // unless told the newest that it knows.
      "--cuda-path=" + Paths.compatibilityHeaders(), "-nocudainc", "-nocudalib",
      "-Xclang", "-target-sdk-version=12.8", "--cuda-feature=+ptx87",
      "-include",
      Opts.IsFreestanding ? "forge/nvrtc/prelude.h" : "forge/cuda_compat.h",
      // nvcc accepts these.
      "-fno-strict-return", "-Xclang", "-fcuda-allow-variadic-functions",
      "-Wno-c++11-narrowing", "-Wno-register", "-Wno-cuda-compat",
      "-Wno-unknown-pragmas", "-Wno-invalid-constexpr",
      "-Wno-vla-cxx-extension", "-Wno-expansion-to-defined",
      "-Wno-missing-template-arg-list-after-template-kw",
      "-Wno-unknown-warning-option", "-Wno-unused-command-line-argument"};
  auto DefineOnDevice = [&](StringRef Macro) {
    Command.push_back("-Xarch_device");
    Command.push_back(("-D" + Macro + "=" + Capability + "0").str());
  };
  if (!Opts.CapabilitySuffix.empty())
    DefineOnDevice("__CUDA_ARCH_FAMILY_SPECIFIC__");
  if (Opts.CapabilitySuffix == "a")
    DefineOnDevice("__CUDA_ARCH_SPECIFIC__");
  if (Opts.PerThreadStream)
    Command.push_back("-fgpu-default-stream=per-thread");
  if (Opts.IsFreestanding)
    append_values(Command, "-nostdlibinc", "-include",
                  "forge/nvrtc/builtins.h");
  if (Opts.ProbedByCMake)
    Command.push_back("-D__FORGE_PROBED_BY_CMAKE");
  if (Opts.Relocatable)
    append_values(Command, "-fgpu-rdc", "-D__CUDACC_RDC__",
                  "--no-offload-new-driver");
  addCommonFlags(Command);
  return Command;
}

std::optional<Arguments> Commands::deviceCode(raw_ostream &Log) const {
  Arguments Command = cuda();
  append_values(
      Command, "--cuda-device-only", "-O3",
      // Clang does not know that __trap never returns.
      "-Wno-invalid-noreturn",
      // libstdc++ checks indices where there is no -O, but kernels are always
      // optimised. A check that is asked for ends in abort, which they lack.
      "-D_GLIBCXX_NO_ASSERTIONS", "-D__builtin_abort=__builtin_trap",
      // A shuffle may pass a variable that only the source lane has set.
      "-Xclang", "-no-enable-noundef-analysis",
      // Kernels read floats as float4 and halves as int, and nvcc lets them.
      "-fno-strict-aliasing",
      Opts.FuseMultiplyAdd ? "-ffp-contract=fast" : "-ffp-contract=off");
  if (Opts.FlushDenormals)
    Command.push_back("-fgpu-flush-denormals-to-zero");
  // Either alone only permits an error, so both stay exact.
  if (!Opts.PreciseDivision && !Opts.PreciseSqrt)
    Command.push_back("-fapprox-func");
  append_range(Command, flagsForBothSides(Opts.Host));
  append_range(Command, Opts.Device);
  std::optional Macros =
      flagsForHostMacros(hostCode(Language::Cuda), Command, Log);
  if (!Macros)
    return std::nullopt;
  // First, so that the user's -D and -U override them.
  Command.insert(Command.begin() + 1, Macros->begin(), Macros->end());
  return Command;
}

Arguments Commands::hostBackEnd() const {
  Arguments Command = {Paths.tool("clang++"), "-x", "ir", "-w"};
  append_range(Command, withoutGccTuning(Opts.Host));
  return Command;
}

Arguments Commands::hostCode(Language Kind) const {
  Arguments Command;
  if (Kind == Language::Cuda) {
    Command = cuda();
    // Host code written against GCC often overflows where clang would exploit
    // it.
    append_values(Command, "--cuda-host-only", "-fwrapv");
  } else {
    Command = {hostCompiler(), "-x", Kind == Language::C ? "c" : "c++"};
    if (Kind == Language::Cxx)
      Command.push_back("-std=" + Opts.CxxStandard);
    addCommonFlags(Command);
  }
  bool IsOwnClang = Kind == Language::Cuda || Opts.HostCompiler.empty();
  append_range(Command, IsOwnClang ? withoutGccTuning(Opts.Host) : Opts.Host);
  return Command;
}

Arguments Commands::hostQuery() const {
  Arguments Command = {hostCompiler()};
  append_range(Command, withoutGccTuning(Opts.Host));
  return Command;
}

/// A shared library gets the C++ library of the program that loads it. That is
/// as a rule the system's, which may be older than the toolchain's.
static std::optional<std::string> loadersCxxLibrary(const Options &Opts) {
  if (Opts.HostCompiler.empty() && is_contained(Opts.Link, "-shared") &&
      !is_contained(Opts.Link, "-static-libstdc++"))
    for (StringRef Folder : {"lib/x86_64-linux-gnu", "lib64", "lib"})
      if (std::string Path = ("/usr/" + Folder + "/libstdc++.so.6").str();
          sys::fs::exists(Path))
        return Path;
  return std::nullopt;
}

Arguments Commands::link(ArrayRef<std::string> Inputs) const {
  Arguments Command = {hostCompiler()};
  if (Opts.HostCompiler.empty())
    append_values(Command, "-fuse-ld=lld", "-Wno-unused-command-line-argument");
  append_range(Command, Opts.HostCompiler.empty() ? withoutGccTuning(Opts.Link)
                                                  : Opts.Link);
  // First, since the linker ignores any later library of the same soname.
  std::optional CxxLibrary = loadersCxxLibrary(Opts);
  if (CxxLibrary)
    Command.push_back(*CxxLibrary);
  append_range(Command, Inputs);
  // Host code was compiled against the toolchain's C++ library.
  for (const std::string &Folder :
       {Paths.libraries(), Paths.Toolchain + "/lib"})
    append_values(Command, "-L" + Folder, "-Xlinker", "-rpath", "-Xlinker",
                  Folder);
  // A linker with a sysroot looks only here for the runtime's own libraries.
  if (!Opts.HostCompiler.empty())
    append_values(Command, "-Xlinker",
                  "-rpath-link=" + Paths.Toolchain + "/lib");
  // Clang's OpenMP code needs LLVM's runtime, which also serves GCC's.
  if (!Opts.HostCompiler.empty() && is_contained(Opts.Link, "-fopenmp"))
    Command.push_back("-lomp");
  if (Opts.LinkRuntime)
    Command.push_back("-l:libforge-cudart.so.1");
  if (CxxLibrary)
    Command.push_back(Paths.toolkit() + "/lib64/libforge-c++.a");
  append_values(Command, "-lstdc++", "-lm");
  return Command;
}
