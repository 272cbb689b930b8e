// Links an object into a code object, with comgr or LLD.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "runtime/core/jit/Link.h"
#include "lld/Common/Driver.h"
#include "runtime/core/jit/RandomState.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileOutputBuffer.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/Signals.h"
#include <amd_comgr/amd_comgr.h>
#include <csignal>
#include <dlfcn.h>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace forge;

// LLD begins by resetting every cl::opt in the process: the tool's flags, and
// those that other threads are compiling with. CMakeLists.txt sends that call
// here.
extern "C" void
keepOptions() asm("__wrap__ZN4llvm2cl25ResetAllOptionOccurrencesEv");
void keepOptions() {}

/// Where the LLD that runs on this thread leaves its output.
static thread_local std::string *LldOutput;

namespace {

struct OutputInMemory final : FileOutputBuffer {
  OutputInMemory(StringRef Path, size_t Size)
      : FileOutputBuffer(Path), Bytes(Size, '\0') {}
  uint8_t *getBufferStart() const override {
    return reinterpret_cast<uint8_t *>(Bytes.data());
  }
  uint8_t *getBufferEnd() const override {
    return getBufferStart() + Bytes.size();
  }
  size_t getBufferSize() const override { return Bytes.size(); }
  Error commit() override {
    *LldOutput = Bytes;
    return Error::success();
  }

  mutable std::string Bytes;
};

using OutputOrError = Expected<std::unique_ptr<FileOutputBuffer>>;

} // namespace

// LLD would write through a mapping, where a full disk is a SIGBUS.
// CMakeLists.txt sends FileOutputBuffer::create here.
#define CREATE_OUTPUT "_ZN4llvm16FileOutputBuffer6createENS_9StringRefEmj"
OutputOrError createFile(StringRef, size_t,
                         unsigned) asm("__real_" CREATE_OUTPUT);
OutputOrError createOutput(StringRef, size_t,
                           unsigned) asm("__wrap_" CREATE_OUTPUT);
OutputOrError createOutput(StringRef Path, size_t Size, unsigned Flags) {
  if (!LldOutput)
    return createFile(Path, Size, Flags);
  return std::make_unique<OutputInMemory>(Path, Size);
}

/// Writing past this limit raises a signal, also in a file that is in memory.
static bool exceedsFileSizeLimit(size_t Bytes) {
  rlimit Limit;
  return !getrlimit(RLIMIT_FSIZE, &Limit) && Limit.rlim_cur < Bytes;
}

/// It uses no disk.
static Expected<std::string> linkWithLld(StringRef Object) {
  auto CannotWrite = [](std::error_code Problem) {
    return createStringError("cannot write the linker's input: " +
                             Problem.message());
  };
  if (exceedsFileSizeLimit(Object.size()))
    return CannotWrite(std::make_error_code(std::errc::file_too_large));
  int Descriptor = memfd_create("kernel.o", MFD_CLOEXEC);
  if (Descriptor < 0)
    return CannotWrite(errnoAsErrorCode());
  raw_fd_ostream File(Descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
  File << Object;
  if (std::error_code Problem = File.error()) {
    File.clear_error();
    return CannotWrite(Problem);
  }
  std::string Input = "/proc/self/fd/" + std::to_string(Descriptor);

  // LLD keeps its state in globals.
  static std::mutex Lock;
  std::lock_guard Guard(Lock);
  // It also installs LLVM's signal handlers over the host program's.
  auto RestoreHandlers = make_scope_exit(sys::unregisterHandlers);
  std::string Log, Linked;
  SaveAndRestore Redirect(LldOutput, &Linked);
  raw_string_ostream OS(Log);
  // LLD deletes an output that exists, and none can exist below a file.
  std::string Output = Input + "/linked";
  if (lld::lldMain({"ld.lld", "-shared", "--no-undefined", "--threads=1",
                    Input.c_str(), "-o", Output.c_str()},
                   OS, OS, {{lld::Gnu, &lld::elf::link}})
          .retCode)
    return createStringError("linking failed: " + StringRef(Log).rtrim());
  return Linked;
}

/// comgr links in the temporary folder. If a write there fails it ends the
/// process, through an LLVM of its own whose errors Forge cannot catch.
static bool temporaryFolderSuitsComgr(size_t ObjectBytes) {
  // The input, and an output of a few pages more.
  size_t Bytes = 2 * ObjectBytes + (32 << 10);
  // More than other writers can take while it links.
  constexpr size_t SpareBytes = size_t(1) << 30;
  SmallString<128> Folder, Probe;
  sys::path::system_temp_directory(/*erasedOnReboot=*/true, Folder);
  ErrorOr<sys::fs::space_info> Space = sys::fs::disk_space(Folder);
  // LLVM takes each '%' for a random digit, also in the folder's name.
  if (Folder.str().contains('%') || exceedsFileSizeLimit(Bytes) || !Space ||
      Space->available < Bytes + SpareBytes)
    return false;
  // Only an attempt shows quotas and permissions.
  int Descriptor = -1;
  if (sys::fs::createTemporaryFile("forge", "", Descriptor, Probe))
    return false;
  FileRemover Remove(Probe);
  bool Fits = !posix_fallocate(Descriptor, 0, Bytes);
  close(Descriptor);
  return Fits;
}

namespace {

/// Opened on first use, since it brings a whole LLVM of its own, and a program
/// whose kernels are all in the cache never needs it.
class Comgr {
public:
  static const Comgr &get() {
    static const Comgr Instance;
    return Instance;
  }

  Error status() const {
    return Library ? Error::success()
                   : createStringError("cannot load comgr: " + Problem);
  }
  bool knows(StringRef Isa) const { return is_contained(Isas, Isa); }
  Expected<std::string> link(StringRef Object, const std::string &Isa) const;

private:
  Comgr();

  void *Library;
  std::string Problem;
  std::vector<StringRef> Isas;
};

} // namespace

#define COMGR(Name)                                                            \
  reinterpret_cast<decltype(&amd_comgr_##Name)>(                               \
      dlsym(Library, "amd_comgr_" #Name))

Comgr::Comgr() : Library(dlopen("libamd_comgr.so.2", RTLD_LAZY | RTLD_LOCAL)) {
  if (!Library) {
    Problem = dlerror();
    return;
  }
  // Otherwise it seems to know no ISA, and so LLD links.
  if (!detachFromRand(Library))
    return;
  const char *Name = nullptr;
  while (!COMGR(get_isa_name)(Isas.size(), &Name))
    Isas.emplace_back(Name);
}

Expected<std::string> Comgr::link(StringRef Object,
                                  const std::string &Isa) const {
  amd_comgr_data_t Input = {}, Output = {};
  amd_comgr_data_set_t Inputs = {}, Outputs = {};
  amd_comgr_action_info_t Action = {};
  auto Release = make_scope_exit([&] {
    COMGR(destroy_action_info)(Action);
    for (amd_comgr_data_set_t Set : {Inputs, Outputs})
      COMGR(destroy_data_set)(Set);
    for (amd_comgr_data_t Data : {Input, Output})
      COMGR(release_data)(Data);
  });

  amd_comgr_status_t Status = AMD_COMGR_STATUS_SUCCESS;
  auto Call = [&](auto *Function, auto... Arguments) {
    if (!Status)
      Status = Function(Arguments...);
  };
  Call(COMGR(create_data), AMD_COMGR_DATA_KIND_RELOCATABLE, &Input);
  Call(COMGR(set_data), Input, Object.size(), Object.data());
  Call(COMGR(set_data_name), Input, "kernel.o");
  Call(COMGR(create_data_set), &Inputs);
  Call(COMGR(create_data_set), &Outputs);
  Call(COMGR(data_set_add), Inputs, Input);
  Call(COMGR(create_action_info), &Action);
  Call(COMGR(action_info_set_isa_name), Action, Isa.c_str());
  Call(COMGR(do_action), AMD_COMGR_ACTION_LINK_RELOCATABLE_TO_EXECUTABLE,
       Action, Inputs, Outputs);
  Call(COMGR(action_data_get_data), Outputs, AMD_COMGR_DATA_KIND_EXECUTABLE, 0,
       &Output);
  size_t Bytes = 0;
  Call(COMGR(get_data), Output, &Bytes, nullptr);
  std::string Linked(Bytes, '\0');
  Call(COMGR(get_data), Output, &Bytes, Linked.data());
  if (!Status)
    return Linked;
  const char *Reason = "";
  COMGR(status_string)(Status, &Reason);
  return createStringError("comgr could not link the kernel (" + Twine(Reason) +
                           ")");
}

Expected<std::string>
forge::linkCodeObject(StringRef Object, const forge::Target &Gpu, Linker With) {
  // Either linker's LLVM gives the host's thread a signal stack, which it never
  // frees, unless it finds one of 64 KiB more than the least.
  std::vector<char> Lent(MINSIGSTKSZ + (128 << 10));
  stack_t Own{Lent.data(), 0, Lent.size()}, Hosts;
  sigaltstack(&Own, &Hosts);
  auto RestoreStack = make_scope_exit([&] { sigaltstack(&Hosts, nullptr); });
  if (With == Linker::Lld || !temporaryFolderSuitsComgr(Object.size()))
    return linkWithLld(Object);
  const Comgr &Library = Comgr::get();
  if (Error E = Library.status())
    return std::move(E);
  std::string Isa = ("amdgcn-amd-amdhsa--" + Gpu.Name).str();
  return Library.knows(Isa) ? Library.link(Object, Isa) : linkWithLld(Object);
}
