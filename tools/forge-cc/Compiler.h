// Compiles one source file: its device code, and host code that embeds it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FORGE_CC_COMPILER_H
#define FORGE_TOOLS_FORGE_CC_COMPILER_H

#include "tools/forge-cc/Commands.h"
#include "tools/forge-cc/Workspace.h"

namespace forge::cc {

struct DeviceCode {
  std::string Bitcode;
  bool HasManagedVariables = false;
  /// How clang was given the source, which the host's compilation repeats.
  Arguments FileFlags;
};

class Compiler {
public:
  Compiler(const Commands &Clang, Workspace &Work)
      : Clang(Clang), Opts(Clang.Opts), Work(Work) {}

  llvm::Expected<DeviceCode> compileDeviceCode(const Input &Source);
  llvm::Error compile(const Input &Source, const std::string &Object);
  llvm::Error preprocess(const Input &Source, const std::string &Output);
  llvm::Error findDependencies(const Input &Source);
  llvm::Error precompileHeaders();

  /// The file being made, and under -M or -MD what it depends on so far.
  std::string Product, MakeRules;

private:
  llvm::Expected<Arguments> deviceCommand();
  llvm::Error runFrontEnd(Arguments Command, const std::string &Output);
  void usePrecompiledHeader(Arguments &Command) const;
  llvm::Error addCudaFileFlags(Arguments &Command, const Input &Source);
  llvm::Error warnOfUnsupported(const DeviceCode &Code, const Input &Source);
  llvm::Error embed(const DeviceCode &Code, Arguments &Command);
  llvm::Error compileAndRewrite(Arguments Command, const DeviceCode &Code,
                                const std::string &Object);

  const Commands &Clang;
  const Options &Opts;
  Workspace &Work;
  /// Gives device code the host's predefined macros. Empty until needed.
  Arguments HostMacros;
};

} // namespace forge::cc

#endif
