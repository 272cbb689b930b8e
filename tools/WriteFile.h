// How the tools write their output.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#ifndef FORGE_TOOLS_WRITEFILE_H
#define FORGE_TOOLS_WRITEFILE_H

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"

namespace forge {

/// An unused name in the folder of \p Path. LLVM's temporary files will not do,
/// since they take each '%' in that folder's name for a random digit.
inline llvm::SmallString<256> temporaryBeside(llvm::StringRef Path) {
  llvm::SmallString<256> Name, Result = llvm::sys::path::parent_path(Path);
  llvm::sys::fs::createUniquePath(".forge-%%%%%%%%%%%%", Name,
                                  /*MakeAbsolute=*/false);
  llvm::sys::path::append(Result, Name);
  return Result;
}

inline std::error_code writeInPlace(llvm::StringRef Path,
                                    llvm::StringRef Contents) {
  std::error_code EC;
  llvm::raw_fd_ostream OS(Path, EC);
  if (EC)
    return EC;
  (OS << Contents).flush();
  EC = OS.error();
  OS.clear_error();
  return EC;
}

/// Replaces a file in one step, or the target of a symbolic link. A pipe or a
/// device is written to, and "-" is stdout.
inline llvm::Error writeFile(llvm::StringRef Path, llvm::StringRef Contents) {
  namespace fs = llvm::sys::fs;
  std::error_code EC;
  if (Path == "-" || (fs::exists(Path) && !fs::is_regular_file(Path))) {
    EC = writeInPlace(Path, Contents);
  } else {
    llvm::SmallString<256> Target;
    if (fs::real_path(Path, Target))
      Target = Path;
    llvm::SmallString<256> Draft = temporaryBeside(Target);
    llvm::FileRemover Cleanup(Draft);
    if (EC = writeInPlace(Draft, Contents); !EC)
      EC = fs::rename(Draft, Target);
  }
  return EC ? llvm::createFileError(Path, EC) : llvm::Error::success();
}

} // namespace forge

#endif
