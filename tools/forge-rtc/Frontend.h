// Runs clang in this process, on files in memory.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_FORGE_RTC_FRONTEND_H
#define FORGE_TOOLS_FORGE_RTC_FRONTEND_H

#include "llvm/IR/Module.h"

namespace forge::rtc {

/// Holds the source and its headers, and exists only in memory.
constexpr llvm::StringLiteral SourceFolder = "/<source>/";

struct File {
  std::string Name, Text;
};

struct Compilation {
  /// clang's command line, without an input.
  std::vector<std::string> Command;
  File Source;
  std::vector<File> Headers;
  /// Those of the command's -isystem folders that are the caller's.
  std::vector<std::string> SystemFolders;
};

/// Empty after an error.
std::string precompileHeader(const Compilation &Job);

/// Null after an error. \p Precompiled, unless empty, stands in for the
/// compatibility header.
std::unique_ptr<llvm::Module> compileToIR(const Compilation &Job,
                                          llvm::StringRef Precompiled,
                                          llvm::LLVMContext &Context,
                                          llvm::raw_ostream &Log);

} // namespace forge::rtc

#endif
