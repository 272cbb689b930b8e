// Compiles one source file: its device code, and host code that embeds it.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FORGE_CC_COMPILER_H
#define FORGE_TOOLS_FORGE_CC_COMPILER_H

#include "tools/forge-cc/Workspace.h"
#include "tools/forge-cc/interface/Interface.h"
#include "tools/frontend/Commands.h"
#include "tools/frontend/Frontend.h"

namespace forge::cc {

struct DeviceCode {
  std::string Bitcode;
  Interface Symbols;
};

class Compiler {
public:
  Compiler(const Commands &Clang, Workspace &Work)
      : Clang(Clang), Opts(Clang.Opts), Work(Work) {}

  llvm::Expected<DeviceCode> compileDeviceCode(const Input &Source);
  llvm::Error compile(const Input &Source, const std::string &Object);
  llvm::Error writeModule(const Input &Source, const std::string &Output);
  llvm::Error preprocess(const Input &Source, const std::string &Output);
  llvm::Error findDependencies(const Input &Source);
  llvm::Error precompileHeaders();

  /// The file being made, and under -M or -MD what it depends on so far.
  std::string Product, MakeRules;

private:
  llvm::Expected<Arguments> deviceCommand() const;
  llvm::Error
  withDependencies(Arguments Command,
                   llvm::function_ref<llvm::Error(const Arguments &)> Run);
  llvm::Error runTool(Arguments Command, const std::string &Output);
  llvm::Expected<std::unique_ptr<llvm::Module>>
  runFrontend(ClangJob Job, const Input &Source, llvm::LLVMContext &Context);
  ClangJob cudaPass(Arguments Command, const Input &Source,
                    Interface &Device) const;
  llvm::Error makeObject(ClangJob Job, const Input &Source,
                         const std::string &Object,
                         llvm::function_ref<llvm::Error(llvm::Module &)> Edit);
  llvm::Error warnOfUnsupported(const DeviceCode &Code, const Input &Source);
  std::string container(const DeviceCode &Code) const;
  llvm::Error embed(const DeviceCode &Code, Arguments &Command);
  llvm::Error compileHostCode(const Input &Source, DeviceCode &Code,
                              const std::string &Object);

  const Commands &Clang;
  const Options &Opts;
  Workspace &Work;
};

} // namespace forge::cc

#endif
