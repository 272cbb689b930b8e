// What one pass over a CUDA file knows of the kernels and device variables.
// The device pass writes it to a file, and the host pass compares its own.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_CLANG_PLUGIN_INTERFACE_H
#define FORGE_TOOLS_CLANG_PLUGIN_INTERFACE_H

#include "llvm/Support/Error.h"
#include <string>
#include <vector>

namespace clang {
class CXXRecordDecl;
} // namespace clang

namespace forge::cc {

/// A parameter, or a part of one.
struct Layout {
  /// The names of the one member of a pointer, and of an array.
  static constexpr llvm::StringLiteral Pointee = "*", Element = "[]";

  /// Of the parameter, field, base class or captured variable.
  std::string Name;
  /// In bits. The offset is within the parent.
  uint64_t Offset = 0, Size = 0;
  std::vector<Layout> Members;
  /// Set for a class, and not written to the file.
  const clang::CXXRecordDecl *Class = nullptr;
};

/// A hash of where a lambda is written, on which the passes agree.
using Position = uint64_t;
/// The lambdas of one function, class or namespace, in order. Those marked
/// __device__ have a scope apart from the others.
using Scope = std::vector<Position>;

struct Lambda {
  Position Where = 0;
  uint64_t ScopeIndex = 0;
};

struct Symbol {
  /// Mangled. It numbers each lambda by those that this pass saw before it.
  std::string Name;
  /// The same with every lambda's number left out, and those lambdas.
  std::string UnnumberedName;
  std::vector<Lambda> Lambdas;
  /// A kernel's parameters, or the variable itself.
  std::vector<Layout> Values;
};

struct Interface {
  static llvm::Expected<Interface> read(llvm::StringRef Path);
  llvm::Error write(llvm::StringRef Path) const;

  std::vector<Symbol> Symbols;
  std::vector<Scope> Scopes;
};

} // namespace forge::cc

#endif
