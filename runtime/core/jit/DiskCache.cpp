// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/jit/DiskCache.h"
#include "runtime/core/jit/CacheEntry.h"
#include "runtime/core/jit/FatalErrors.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/CachePruning.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"
#include <link.h>
#include <random>

using namespace llvm;
using namespace forge;

// The linker defines this in the program or library that holds Forge.
extern "C" const ElfW(Ehdr) ThisImage asm("__ehdr_start")
    __attribute__((visibility("hidden")));

/// The image's notes. One is its build id, a hash of all its code, LLVM's too.
static std::string buildIdentity() {
  const auto *Image = reinterpret_cast<const char *>(&ThisImage);
  std::string Notes;
  for (const auto &Segment :
       ArrayRef(reinterpret_cast<const ElfW(Phdr) *>(Image + ThisImage.e_phoff),
                ThisImage.e_phnum))
    if (Segment.p_type == PT_NOTE)
      Notes.append(Image + Segment.p_offset, Segment.p_filesz);
  return Notes;
}

std::optional<DiskCache> DiskCache::fromEnvironment() {
  SmallString<128> Folder(StringRef(std::getenv("FORGE_CACHE_DIR")));
  if (Folder.empty()) {
    if (!sys::path::cache_directory(Folder))
      return std::nullopt;
    sys::path::append(Folder, "forge");
  }
  return DiskCache(std::string(Folder));
}

std::string DiskCache::key(const Source &Input, StringRef Kernel,
                           const KernelConfig &Config,
                           ArrayRef<std::string> Skip, unsigned MinWavesPerSimd,
                           ArrayRef<std::string> BoxShapes) {
  BLAKE3 Hash;
  auto Add = [&](StringRef Field) {
    Hash.update(utostr(Field.size()) + ":");
    Hash.update(Field);
  };
  Add(buildIdentity());
  Add(Input.digest());
  Add(Kernel);
  Add(join(Skip, ","));
  Add(utostr(MinWavesPerSimd));
  Add(join(BoxShapes, ","));
  for (const auto &[Name, Value] : Config.print()) {
    Add(Name);
    Add(Value);
  }
  return toHex(Hash.final<20>(), /*LowerCase=*/true);
}

// pruneCache removes only files with this prefix, so a user's own are safe.
std::string DiskCache::path(StringRef Key) const {
  return Folder + "/llvmcache-forge-" + Key.str();
}

std::optional<CompiledKernel> DiskCache::find(StringRef Key) const {
  // Volatile: a mapped file that someone truncates would be a SIGBUS.
  auto File = MemoryBuffer::getFile(path(Key), /*IsText=*/false,
                                    /*RequiresNullTerminator=*/true,
                                    /*IsVolatile=*/true);
  if (!File)
    return std::nullopt;
  return readCacheEntry(Key, (*File)->getBuffer());
}

void DiskCache::add(StringRef Key, const CompiledKernel &Kernel) const {
  // The entry appears whole or not at all, and what a killed writer leaves is
  // pruned in its turn. TempFile would install signal handlers.
  int Descriptor = -1;
  std::string Partial = path(Key) + "." + utohexstr(std::random_device()());
  if (sys::fs::create_directories(Folder) ||
      sys::fs::openFileForWrite(Partial, Descriptor, sys::fs::CD_CreateNew))
    return;
  raw_fd_ostream OS(Descriptor, /*shouldClose=*/true);
  std::string Entry = writeCacheEntry(Key, Kernel);
  OS << Entry;
  OS.close();
  if (OS.has_error() || sys::fs::rename(Partial, path(Key)))
    std::ignore = sys::fs::remove(Partial);
  OS.clear_error();

  // Pruning reads the whole folder, so it is done once in about a sixteenth of
  // the cache's size, at random.
  constexpr uint64_t Slack = 16;
  if (xxh3_64bits(Key) % (MaxBytes / Slack + 1) > Entry.size())
    return;
  CachePruningPolicy Policy;
  Policy.Interval = std::chrono::seconds(0);
  Policy.Expiration = std::chrono::seconds(0);
  Policy.MaxSizePercentageOfAvailableSpace = 0;
  Policy.MaxSizeBytes = MaxBytes - MaxBytes / 4;
  // It would end the process if someone deleted the folder meanwhile.
  consumeError(catchFatalErrors([&] { pruneCache(Folder, Policy); }));
}
