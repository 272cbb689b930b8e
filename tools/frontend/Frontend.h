// Runs clang in this process, on nvcc's dialect of CUDA.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FRONTEND_FRONTEND_H
#define FORGE_TOOLS_FRONTEND_FRONTEND_H

#include "tools/frontend/Options.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/VirtualFileSystem.h"

namespace clang {
class ASTConsumer;
class CodeGenerator;
} // namespace clang

namespace forge::cc {

struct ClangJob {
  /// One of Commands, with its input.
  Arguments Command;
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Files =
      llvm::vfs::createPhysicalFileSystem();
  /// If set, makes a consumer that sees the AST before code generation does.
  std::function<std::unique_ptr<clang::ASTConsumer>()> MakeConsumer;
  /// If set, edits the finished module while the AST is still there.
  std::function<void(clang::CodeGenerator &)> Finish;
};

/// Unoptimised IR, or null after an error.
std::unique_ptr<llvm::Module> compileToIR(const ClangJob &Job,
                                          llvm::LLVMContext &Context,
                                          llvm::raw_ostream &Log);

/// A precompiled header of the compatibility header and then \p Text. Empty
/// after an error. \p Command has no input.
std::string precompilePrelude(Arguments Command, llvm::StringRef Text,
                              llvm::raw_ostream &Log);

/// Has \p Command read such a header in place of the compatibility header.
/// Nothing checks that it was made with the same flags.
void usePrelude(Arguments &Command, llvm::StringRef Path);

/// As #define lines, or none after an error. \p Command has no input.
std::optional<std::string> predefinedMacros(Arguments Command,
                                            llvm::raw_ostream &Log);

} // namespace forge::cc

#endif
