// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/jit/RandomState.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSwitch.h"
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <random>
#include <span>
#include <unistd.h>

using namespace llvm;

#define GET_RANDOM_NUMBER "_ZN4llvm3sys7Process15GetRandomNumberEv"

// CMakeLists.txt sends the calls of Forge's own LLVM here.
extern "C" unsigned randomNumber() asm("__wrap_" GET_RANDOM_NUMBER);
unsigned randomNumber() { return std::random_device()(); }

static int ownRand() { return randomNumber() & RAND_MAX; }
static void ownSrand(unsigned) {}

static Elf64_Xword dynamicEntry(const link_map &Object, Elf64_Sxword Tag) {
  const Elf64_Dyn *Entry = Object.l_ld;
  while (Entry->d_tag != Tag && Entry->d_tag != DT_NULL)
    ++Entry;
  return Entry->d_un.d_val;
}

/// Overwrites the two entries of its global offset table. That may be
/// read-only, but not through \p Memory.
static bool rebind(const link_map &Object, int Memory) {
  auto *Symbols =
      reinterpret_cast<const Elf64_Sym *>(dynamicEntry(Object, DT_SYMTAB));
  auto *Names = reinterpret_cast<const char *>(dynamicEntry(Object, DT_STRTAB));
  for (auto [Table, Bytes] :
       {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)})
    for (const Elf64_Rela &Slot : std::span(
             reinterpret_cast<const Elf64_Rela *>(dynamicEntry(Object, Table)),
             dynamicEntry(Object, Bytes) / sizeof(Elf64_Rela))) {
      void *Own = StringSwitch<void *>(
                      Names + Symbols[ELF64_R_SYM(Slot.r_info)].st_name)
                      .Case("rand", reinterpret_cast<void *>(ownRand))
                      .Case("srand", reinterpret_cast<void *>(ownSrand))
                      .Default(nullptr);
      if (Own && pwrite(Memory, &Own, sizeof(Own),
                        Object.l_addr + Slot.r_offset) != sizeof(Own))
        return false;
    }
  return true;
}

bool forge::detachFromRand(void *Library) {
  link_map *Itself = nullptr, *Llvm = nullptr;
  Dl_info Unused;
  // ROCm's own comgr holds its LLVM, and conda-forge's loads one.
  if (void *Function = dlsym(Library, GET_RANDOM_NUMBER))
    dladdr1(Function, &Unused, reinterpret_cast<void **>(&Llvm),
            RTLD_DL_LINKMAP);
  int Memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
  if (Memory < 0)
    return false;
  auto Close = make_scope_exit([&] { close(Memory); });
  return !dlinfo(Library, RTLD_DI_LINKMAP, &Itself) &&
         rebind(*Itself, Memory) && (!Llvm || rebind(*Llvm, Memory));
}
