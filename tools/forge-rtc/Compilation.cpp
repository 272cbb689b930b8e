// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/forge-rtc/Compilation.h"
#include "tools/frontend/StaticVariables.h"

using namespace llvm;
using namespace forge::rtc;

constexpr StringLiteral MainPath = "/<source>/<main>.cu",
                        PreludePath = "/<precompiled>/prelude.pch";

/// Diagnostics and line tables name the file as the caller did.
static std::unique_ptr<MemoryBuffer> bufferOf(const File &F) {
  StringRef Text = F.Text;
  Text.consume_front("\xef\xbb\xbf");
  std::string Directive;
  raw_string_ostream(Directive).write_escaped(F.Name);
  return MemoryBuffer::getMemBufferCopy(
      ("#line 1 \"" + Directive + "\"\n" + Text).str());
}

std::unique_ptr<Module> Compilation::run(StringRef Prelude,
                                         LLVMContext &Context,
                                         raw_ostream &Log) const {
  auto Memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  Memory->addFile(MainPath, 0, bufferOf(Source));
  Memory->addFileNoOwn(PreludePath, 0, {Prelude, PreludePath});
  for (const File &Header : Headers) {
    StringRef Folder = Header.Name.starts_with('/') ? "" : SourceFolder;
    if (!Memory->addFile(Folder + Header.Name, 0, bufferOf(Header))) {
      Log << "error: two headers claim the name '" << Header.Name << "'\n";
      return nullptr;
    }
  }
  auto Files = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      vfs::createPhysicalFileSystem());
  Files->pushOverlay(Memory);

  cc::ClangJob Job{Command, Files};
  Job.Finish = cc::exposeStaticVariables;
  append_range(Job.Command, SourceFlags);
  if (!Prelude.empty())
    cc::usePrelude(Job.Command, PreludePath);
  // Last, so that a stand-in for a standard header cannot break the real ones.
  append_values(Job.Command, "-idirafter", SourceFolder.str(), MainPath.str());
  return cc::compileToIR(Job, Context, Log);
}
