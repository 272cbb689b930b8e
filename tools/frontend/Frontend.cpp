// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/frontend/Frontend.h"
#include "tools/frontend/AdvisingPrinter.h"
#include "tools/frontend/dialect/BuiltinNames.h"
#include "tools/frontend/dialect/Spellings.h"
#include "tools/frontend/dialect/WrongSideCalls.h"
#include "clang/Basic/Stack.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Frontend/TextDiagnosticPrinter.h"
#include "clang/Frontend/Utils.h"
#include "clang/Lex/PreprocessorOptions.h"
#include "clang/Sema/Sema.h"
#include "clang/Serialization/ASTWriter.h"
#include "llvm/Support/thread.h"

using namespace llvm;
using namespace forge::cc;
using clang::CompilerInstance;
using Consumers = std::vector<std::unique_ptr<clang::ASTConsumer>>;

/// -fcoverage-mapping needs this, and clang does not install its header.
clang::CoverageSourceInfo *setUpCoverage(clang::Preprocessor &) asm(
    "_ZN5clang7CodeGen24CoverageMappingModuleGen22setUpCoverageCallbacksERNS_"
    "12PreprocessorE");

namespace {

class DialectAction : public clang::ASTFrontendAction {
public:
  DeferredTemplates Templates;

private:
  virtual void addConsumers(CompilerInstance &Clang, Consumers &All) = 0;

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                        StringRef) final {
    Consumers All;
    if (Clang.getLangOpts().CUDA) {
      respellSources(Clang.getPreprocessor());
      All.push_back(createBuiltinNameResolver());
    }
    Templates.applyTo(Clang);
    addConsumers(Clang, All);
    return std::make_unique<clang::MultiplexConsumer>(std::move(All));
  }
};

/// Clang's own action for this would link in all of LLVM's optimiser.
class EmitAction : public DialectAction {
public:
  EmitAction(const ClangJob &Job, LLVMContext &Context)
      : Job(Job), Context(Context) {}

  std::unique_ptr<Module> Result;

private:
  void addConsumers(CompilerInstance &Clang, Consumers &All) override {
    if (Job.MakeConsumer)
      All.push_back(Job.MakeConsumer());
    Generator = clang::CreateLLVMCodeGen(
        Clang.getDiagnostics(), getCurrentFile(), Job.Files,
        Clang.getHeaderSearchOpts(), Clang.getPreprocessorOpts(),
        Clang.getCodeGenOpts(), Context,
        Clang.getCodeGenOpts().CoverageMapping
            ? setUpCoverage(Clang.getPreprocessor())
            : nullptr);
    All.emplace_back(Generator);
    if (Clang.getLangOpts().CUDA)
      All.push_back(createWrongSideChecker(Clang, *Generator));
  }
  void EndSourceFileAction() override {
    if (Job.Finish && Generator->GetModule())
      Job.Finish(*Generator);
    Result.reset(Generator->ReleaseModule());
  }

  const ClangJob &Job;
  LLVMContext &Context;
  clang::CodeGenerator *Generator = nullptr;
};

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

class PrecompileAction : public DialectAction {
public:
  std::shared_ptr<clang::PCHBuffer> Buffer =
      std::make_shared<clang::PCHBuffer>();

private:
  void addConsumers(CompilerInstance &Clang, Consumers &All) override {
    All.push_back(std::make_unique<LeanGenerator>(
        Clang.getPreprocessor(), Clang.getModuleCache(), "prelude.pch",
        /*isysroot=*/"", Buffer,
        ArrayRef<std::shared_ptr<clang::ModuleFileExtension>>(),
        /*AllowASTWithErrors=*/false, /*IncludeTimestamps=*/false));
  }
  bool BeginInvocation(CompilerInstance &Clang) override {
    Clang.getLangOpts().CompilingPCH = true;
    Clang.getLangOpts().PCHInstantiateTemplates = true;
    // The user's own -include files may change between compilations.
    Clang.getPreprocessorOpts().Includes.resize(1);
    return true;
  }
  /// The result holds its main file, which later compilations do not have.
  bool BeginSourceFileAction(CompilerInstance &Clang) override {
    // CUDA's headers include the host's, which a freestanding prelude lacks.
    Clang.getPreprocessor().SetSuppressIncludeNotFoundError(
        !Clang.getHeaderSearchOpts().UseStandardSystemIncludes);
    Clang.getSourceManager().setFileIsTransient(
        cantFail(Clang.getFileManager().getFileRef(getCurrentFile())));
    return true;
  }
  clang::TranslationUnitKind getTranslationUnitKind() override {
    return clang::TU_Prefix;
  }
};

struct ListMacrosAction : clang::PreprocessorFrontendAction {
  void ExecuteAction() override {
    Result = getCompilerInstance().getPreprocessor().getPredefines();
  }

  std::string Result;
};

} // namespace

static std::shared_ptr<clang::CompilerInvocation>
parseCommand(const ClangJob &Job, raw_ostream &Log) {
  auto Words =
      map_to_vector(Job.Command, [](auto &Word) { return Word.c_str(); });
  std::unique_ptr Style = clang::CreateAndPopulateDiagOpts(Words);
  clang::TextDiagnosticPrinter Printer(Log, *Style);
  clang::CreateInvocationOptions Setup{
      .Diags = CompilerInstance::createDiagnostics(*Job.Files, *Style, &Printer,
                                                   /*ShouldOwnClient=*/false),
      .VFS = Job.Files};
  Setup.Diags->setIgnoreAllWarnings(true);
  std::shared_ptr<clang::CompilerInvocation> Invocation =
      clang::createInvocation(Words, Setup);
  if (!Invocation || Setup.Diags->hasErrorOccurred())
    return nullptr;
  Invocation->getFrontendOpts().DisableFree = false;
  Invocation->getCodeGenOpts().DisableFree = false;
  if (!Log.colors_enabled())
    Invocation->getDiagnosticOpts().ShowColors = false;
  if (auto &Options = Invocation->getPreprocessorOpts();
      Invocation->getLangOpts().CUDA && !Options.ImplicitPCHInclude.empty()) {
    Options.Includes.erase(Options.Includes.begin());
    Options.DisablePCHOrModuleValidation =
        clang::DisableValidationForModuleKind::PCH;
  }
  return Invocation;
}

static bool run(const ClangJob &Job, clang::FrontendAction &Action,
                DeferredTemplates &Templates, raw_ostream &Log) {
  bool Succeeded = false;
  // The caller's thread may have less stack than clang's recursion needs.
  llvm::thread(std::optional<unsigned>(clang::DesiredStackSize), [&] {
    clang::noteBottomOfStack();
    std::shared_ptr Invocation = parseCommand(Job, Log);
    if (!Invocation)
      return;
    CompilerInstance Clang(Invocation);
    Clang.createDiagnostics(*Job.Files,
                            new AdvisingPrinter(Clang, Templates, Log));
    Clang.setVerboseOutputStream(Log);
    Clang.createFileManager(Job.Files);
    Succeeded = Clang.ExecuteAction(Action);
  }).join();
  return Succeeded;
}

static ClangJob jobForText(Arguments Command, StringRef Text) {
  Command.push_back("/<prelude>.cu");
  auto Memory = makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
  Memory->addFile(Command.back(), 0, MemoryBuffer::getMemBufferCopy(Text));
  auto Files = makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
      vfs::createPhysicalFileSystem());
  Files->pushOverlay(Memory);
  return {std::move(Command), Files};
}

std::unique_ptr<Module> forge::cc::compileToIR(const ClangJob &Job,
                                               LLVMContext &Context,
                                               raw_ostream &Log) {
  EmitAction Action(Job, Context);
  for (;;) {
    // Only the last run's diagnostics count.
    std::string Text;
    raw_string_ostream Draft(Text);
    Draft.enable_colors(Log.colors_enabled());
    bool Succeeded = run(Job, Action, Action.Templates, Draft);
    if (Succeeded || !Action.Templates.wantsAnotherRun()) {
      Log << Text;
      return Succeeded ? std::move(Action.Result) : nullptr;
    }
  }
}

std::string forge::cc::precompilePrelude(Arguments Command, StringRef Text,
                                         raw_ostream &Log) {
  PrecompileAction Action;
  if (!run(jobForText(std::move(Command), Text), Action, Action.Templates,
           Log) ||
      !Action.Buffer->IsComplete)
    return "";
  return {Action.Buffer->Data.begin(), Action.Buffer->Data.end()};
}

void forge::cc::usePrelude(Arguments &Command, StringRef Path) {
  append_values(Command, "-Xclang", "-include-pch", "-Xclang", Path.str());
}

std::optional<std::string> forge::cc::predefinedMacros(Arguments Command,
                                                       raw_ostream &Log) {
  ListMacrosAction Action;
  DeferredTemplates None;
  if (!run(jobForText(std::move(Command), ""), Action, None, Log))
    return std::nullopt;
  return std::move(Action.Result);
}
