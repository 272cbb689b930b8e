// The plugin that forge-cc loads into both of clang's passes over a CUDA file.
// It holds host code to the device's names and layouts.
//
// Its arguments are the file for the device's Interface, and then pairs of a
// source file and the respelled copy to read in its place.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/clang-plugin/Compare.h"
#include "tools/clang-plugin/Describe.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;
using namespace forge::cc;

static void report(DiagnosticsEngine &Diags, llvm::Error E) {
  if (E)
    Diags.Report(Diags.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
        << toString(std::move(E));
}

static void report(const ValueDecl &D, const Difference &Found) {
  DiagnosticsEngine &Diags = D.getASTContext().getDiagnostics();
  auto *Kernel = dyn_cast<FunctionDecl>(&D);
  if (Found.Closure)
    Diags.Report(Found.Closure->getLocation(),
                 Diags.getCustomDiagID(
                     DiagnosticsEngine::Error,
                     "this lambda's captures depend on __CUDA_ARCH__: %0"))
        << Found.Description;
  else
    Diags.Report(
        D.getLocation(),
        Diags.getCustomDiagID(DiagnosticsEngine::Error,
                              "host and device code disagree about %0: %1"))
        << &D << Found.Description;
  if (Kernel && Kernel->getPointOfInstantiation().isValid())
    Diags.Report(
        Kernel->getPointOfInstantiation(),
        Diags.getCustomDiagID(DiagnosticsEngine::Note, "%0 is used here"))
        << &D;
}

/// Clang has named the host's stub by now, but has yet to register it. So the
/// label changes only the name that the runtime looks up.
static void registerAs(ValueDecl &D, StringRef DeviceName) {
  D.addAttr(AsmLabelAttr::CreateImplicit(D.getASTContext(), DeviceName,
                                         /*IsLiteralLabel=*/false));
}

namespace {

class Reconciler : public ASTConsumer {
public:
  explicit Reconciler(StringRef InterfacePath) : InterfacePath(InterfacePath) {}

private:
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      collect(*D);
    return true;
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *D) override {
    collect(*D);
  }
  void HandleTranslationUnit(ASTContext &Context) override;

  void collect(Decl &D);
  llvm::Error followDevice(ASTContext &Context);

  std::string InterfacePath;
  llvm::SetVector<ValueDecl *> Definitions;
};

class ForgePlugin : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }
  bool ParseArgs(const CompilerInstance &,
                 const std::vector<std::string> &Given) override {
    Arguments = Given;
    return !Given.empty();
  }
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Clang,
                                                 StringRef) override;

  std::vector<std::string> Arguments;
};

} // namespace

void Reconciler::collect(Decl &D) {
  if (isa<NamespaceDecl, LinkageSpecDecl>(D)) {
    for (Decl *Inner : cast<DeclContext>(D).decls())
      collect(*Inner);
  } else if (auto *F = dyn_cast<FunctionDecl>(&D)) {
    if (F->hasAttr<CUDAGlobalAttr>() && F->doesThisDeclarationHaveABody() &&
        !F->isTemplated())
      Definitions.insert(F);
  } else if (auto *V = dyn_cast<VarDecl>(&D)) {
    if ((isMarked<CUDADeviceAttr>(*V) || isMarked<CUDAConstantAttr>(*V)) &&
        V->isThisDeclarationADefinition() && !V->isTemplated())
      Definitions.insert(V);
  }
}

llvm::Error Reconciler::followDevice(ASTContext &Context) {
  llvm::Expected<Interface> Device = Interface::read(InterfacePath);
  if (!Device)
    return Device.takeError();
  // Host code cannot misread a variable that it never names.
  Definitions.remove_if([&](ValueDecl *D) {
    auto *V = dyn_cast<VarDecl>(D);
    return V && llvm::none_of(V->redecls(), [&](const VarDecl *Redecl) {
             return Context.CUDADeviceVarODRUsedByHost.contains(Redecl);
           });
  });
  Interface Host = describe(Context, Definitions.getArrayRef());
  for (auto [D, Ours, Theirs] :
       zip_equal(Definitions, Host.Symbols, pairSymbols(Host, *Device))) {
    if (!Theirs) {
      // Its name may be that of another lambda's kernel on the device.
      if (!Ours.Lambdas.empty())
        registerAs(*D, Ours.Name + ".host_only");
      continue;
    }
    if (Ours.Name != Theirs->Name && !Ours.Lambdas.empty())
      registerAs(*D, Theirs->Name);
    if (auto Found = findDifference(Ours, *Theirs))
      report(*D, *Found);
  }
  return llvm::Error::success();
}

void Reconciler::HandleTranslationUnit(ASTContext &Context) {
  DiagnosticsEngine &Diags = Context.getDiagnostics();
  if (Diags.hasErrorOccurred())
    return;
  report(Diags,
         Context.getLangOpts().CUDAIsDevice
             ? describe(Context, Definitions.getArrayRef()).write(InterfacePath)
             : followDevice(Context));
}

/// Does what clang's -remap-file does, which takes no ';' in a path.
static llvm::Error remap(SourceManager &Sources, StringRef From, StringRef To) {
  llvm::Expected<FileEntryRef> File = Sources.getFileManager().getFileRef(From);
  if (!File)
    return createFileError(From, File.takeError());
  auto Text = llvm::MemoryBuffer::getFile(To);
  if (!Text)
    return llvm::createFileError(To, Text.getError());
  Sources.overrideFileContents(*File, std::move(*Text));
  // The main file already has its locations, for a text of another length.
  if (Sources.isMainFile(File->getFileEntry()))
    Sources.setMainFileID(
        Sources.createFileID(*File, SourceLocation(), SrcMgr::C_User));
  return llvm::Error::success();
}

std::unique_ptr<ASTConsumer>
ForgePlugin::CreateASTConsumer(CompilerInstance &Clang, StringRef) {
  for (size_t I = 1; I + 1 < Arguments.size(); I += 2)
    report(Clang.getDiagnostics(),
           remap(Clang.getSourceManager(), Arguments[I], Arguments[I + 1]));
  return std::make_unique<Reconciler>(Arguments.front());
}

static FrontendPluginRegistry::Add<ForgePlugin>
    Registration("forge", "Holds host code to the device's names and layouts");
