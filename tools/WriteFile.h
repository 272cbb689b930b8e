// How the tools write their output.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_WRITEFILE_H
#define FORGE_TOOLS_WRITEFILE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileOutputBuffer.h"
#include "llvm/Support/FileSystem.h"

namespace forge {

/// Replaces a file in one step, or the target of a symbolic link. A pipe or a
/// device is written to, and "-" is stdout.
inline llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Contents) {
  llvm::SmallString<256> Resolved;
  if (Path == "-" || llvm::sys::fs::real_path(Path, Resolved))
    Resolved = Path;
  auto File = llvm::FileOutputBuffer::create(Resolved, Contents.size());
  if (!File)
    return llvm::createFileError(Path, File.takeError());
  llvm::copy(Contents, (*File)->getBufferStart());
  if (llvm::Error E = (*File)->commit())
    return llvm::createFileError(Path, std::move(E));
  return llvm::Error::success();
}

} // namespace forge

#endif
