// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/forge-rtc/Frontend.h"
#include "clang/CodeGen/CodeGenAction.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/Support/VirtualFileSystem.h"

using namespace llvm;
using namespace forge::rtc;
using clang::CompilerInstance;

constexpr StringLiteral PrecompiledPath = "/<precompiled>/prelude.pch";

namespace {

/// Clang lists what it must look at again when a file ends, and each user of a
/// precompiled header would read all of that back: most of its work.
class LeanGenerator : public clang::PCHGenerator {
public:
  using PCHGenerator::PCHGenerator;

private:
  void InitializeSema(clang::Sema &S) override {
    PCHGenerator::InitializeSema(*(Analysis = &S));
  }

  void HandleTranslationUnit(clang::ASTContext &Context) override {
    // The errors of a function that is emitted on demand are found from its
    // caller.
    Analysis->DeclsToCheckForDeferredDiags.remove_if([&](clang::Decl *D) {
      auto *F = dyn_cast<clang::FunctionDecl>(D);
      return F && Analysis->getEmissionStatus(F, /*Final=*/true) !=
                      clang::Sema::FunctionEmissionStatus::Emitted;
    });
    // System headers get no warning of what they leave unused.
    auto &Unused = Analysis->UnusedFileScopedDecls;
    Unused.erase(Unused.begin(nullptr, /*LocalOnly=*/true), Unused.end());
    PCHGenerator::HandleTranslationUnit(Context);
  }

  clang::Sema *Analysis = nullptr;
};

class PrecompileAction : public clang::ASTFrontendAction {
public:
  std::shared_ptr<clang::PCHBuffer> Buffer =
      std::make_shared<clang::PCHBuffer>();

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                        StringRef) override {
    return std::make_unique<LeanGenerator>(
        Clang.getPreprocessor(), Clang.getModuleCache(), PrecompiledPath,
        /*isysroot=*/"", Buffer,
        ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>());
  }
  bool BeginInvocation(CompilerInstance &Clang) override {
    Clang.getLangOpts().CompilingPCH = true;
    Clang.getLangOpts().PCHInstantiateTemplates = true;
    // The caller's own -include files may change from call to call.
    Clang.getPreprocessorOpts().Includes.resize(1);
    return true;
  }
  /// The result holds its main file, which later compilations do not have.
  bool BeginSourceFileAction(CompilerInstance &Clang) override {
    Clang.getSourceManager().setFileIsTransient(
        cantFail(Clang.getFileManager().getFileRef(getCurrentFile())));
    return true;
  }
  clang::TranslationUnitKind getTranslationUnitKind() override {
    return clang::TU_Prefix;
  }
};

} // namespace

/// Diagnostics and line tables name the file as the caller did.
static std::unique_ptr<MemoryBuffer> bufferOf(const File &F) {
  StringRef Text = F.Text;
  Text.consume_front("\xef\xbb\xbf");
  std::string Directive;
  raw_string_ostream(Directive).write_escaped(F.Name);
  return MemoryBuffer::getMemBufferCopy(
      ("#line 1 \"" + Directive + "\"\n" + Text).str());
}

static bool run(const Compilation &Job, StringRef MainPath,
                StringRef Precompiled, clang::FrontendAction &Action,
                raw_ostream &Log) {
  auto Memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  Memory->addFile(MainPath, 0, bufferOf(Job.Source));
  Memory->addFileNoOwn(PrecompiledPath, 0, {Precompiled, PrecompiledPath});
  for (const File &Header : Job.Headers) {
    StringRef Folder = Header.Name.starts_with('/') ? "" : SourceFolder;
    if (!Memory->addFile(Folder + Header.Name, 0, bufferOf(Header))) {
      Log << "error: two headers claim the name '" << Header.Name << "'\n";
      return false;
    }
  }
  auto Files = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      vfs::createPhysicalFileSystem());
  Files->pushOverlay(Memory);

  SmallVector<const char *> Command;
  for (const std::string &Word : Job.Command)
    if (Word != "-emit-llvm")
      Command.push_back(Word.c_str());
  // Last, so that a stand-in for a standard header cannot break the real ones.
  append_values(Command, "-idirafter", SourceFolder.data(), MainPath.data());

  clang::DiagnosticOptions DriverOptions;
  clang::TextDiagnosticPrinter DriverPrinter(Log, DriverOptions);
  clang::CreateInvocationOptions Setup{
      .Diags = CompilerInstance::createDiagnostics(
          *Files, DriverOptions, &DriverPrinter, /*ShouldOwnClient=*/false),
      .VFS = Files};
  std::shared_ptr<clang::CompilerInvocation> Invocation =
      clang::createInvocation(Command, Setup);
  if (!Invocation || Setup.Diags->hasErrorOccurred())
    return false;
  Invocation->getFrontendOpts().DisableFree = false;
  Invocation->getCodeGenOpts().DisableFree = false;
  Invocation->getDiagnosticOpts().ShowColors = false;
  if (!Precompiled.empty()) {
    clang::PreprocessorOptions &Options = Invocation->getPreprocessorOpts();
    Options.ImplicitPCHInclude = PrecompiledPath;
    Options.Includes.erase(Options.Includes.begin());
    // The cache's key has settled the options.
    Options.DisablePCHOrModuleValidation =
        clang::DisableValidationForModuleKind::PCH;
  }

  clang::TextDiagnosticPrinter Printer(Log, Invocation->getDiagnosticOpts());
  CompilerInstance Clang(Invocation);
  Clang.createDiagnostics(*Files, &Printer, /*ShouldOwnClient=*/false);
  Clang.setVerboseOutputStream(Log);
  Clang.createFileManager(Files);
  return Clang.ExecuteAction(Action);
}

std::string forge::rtc::precompileHeader(const Compilation &Job) {
  PrecompileAction Action;
  raw_null_ostream Log;
  if (!run(Job, "/<precompiled>/prelude.cu", "", Action, Log) ||
      !Action.Buffer->IsComplete)
    return "";
  return {Action.Buffer->Data.begin(), Action.Buffer->Data.end()};
}

std::unique_ptr<Module> forge::rtc::compileToIR(const Compilation &Job,
                                                StringRef Precompiled,
                                                LLVMContext &Context,
                                                raw_ostream &Log) {
  clang::EmitLLVMOnlyAction Action(&Context);
  if (!run(Job, "/<source>/<main>.cu", Precompiled, Action, Log))
    return nullptr;
  return Action.takeModule();
}
