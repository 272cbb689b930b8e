// Clang 17 mangled as GCC 13 does. Clang 18 added two things to the name of a
// function template:
//
//   template <class T, enable_if_t<C<T>, int> = 0>   no GCC has this
//   constraints, auto and template parameters        GCC 14 has these too
//
// -fclang-abi-compat=17 would drop both, and would also bring back a fault in
// how AVX vectors are returned. So only the names are taken from that version.
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/forge-cc/GccNames.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Mangle.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Module.h"

using namespace clang;
using llvm::GlobalValue;

static bool hasDependentType(const NamedDecl *Parameter) {
  auto *Value = dyn_cast<NonTypeTemplateParmDecl>(Parameter);
  return Value && Value->getType()->isInstantiationDependentType() &&
         !Value->getType()->getContainedDeducedType();
}

/// Whether it is of the first kind, or is local to a function that is.
static bool differsFromEveryGcc(const Decl *D) {
  for (; D; D = cast_or_null<Decl>(D->getParentFunctionOrMethod()))
    if (auto *F = dyn_cast<FunctionDecl>(D))
      if (const FunctionTemplateDecl *Template = F->getPrimaryTemplate();
          Template &&
          llvm::any_of(*Template->getTemplateParameters(), hasDependentType))
        return true;
  return false;
}

/// A constructor or a destructor has a symbol for each variant.
static SmallVector<GlobalDecl, 3> variantsOf(const Decl &D) {
  if (auto *Constructor = dyn_cast<CXXConstructorDecl>(&D))
    return {{Constructor, Ctor_Complete}, {Constructor, Ctor_Base}};
  if (auto *Destructor = dyn_cast<CXXDestructorDecl>(&D))
    return {{Destructor, Dtor_Complete},
            {Destructor, Dtor_Base},
            {Destructor, Dtor_Deleting}};
  if (auto *F = dyn_cast<FunctionDecl>(&D))
    return {F};
  if (auto *Variable = dyn_cast<VarDecl>(&D))
    return {Variable};
  return {};
}

static std::string mangleAs(LangOptions::ClangABI Version, GlobalDecl D) {
  ASTContext &Context = D.getDecl()->getASTContext();
  auto &Language = const_cast<LangOptions &>(Context.getLangOpts());
  auto Restore = llvm::make_scope_exit([&, Own = Language.getClangABICompat()] {
    Language.setClangABICompat(Own);
  });
  Language.setClangABICompat(Version);
  std::string Name;
  llvm::raw_string_ostream OS(Name);
  std::unique_ptr<MangleContext>(Context.createMangleContext())
      ->mangleName(D, OS);
  return Name;
}

/// None if it has that name already, or if the name is taken.
static std::optional<std::string> findGccName(const GlobalValue &Symbol,
                                              const Decl &D) {
  for (GlobalDecl Variant : variantsOf(D))
    if (mangleAs(D.getLangOpts().getClangABICompat(), Variant) ==
        Symbol.getName())
      if (std::string Name = mangleAs(LangOptions::ClangABI::Ver17, Variant);
          !Symbol.getParent()->getNamedValue(Name))
        return Name;
  return std::nullopt;
}

static void rename(GlobalValue &Symbol, const Twine &Name) {
  Symbol.setName(Name);
  if (auto *Object = dyn_cast<llvm::GlobalObject>(&Symbol);
      Object && Object->hasComdat())
    Object->setComdat(Symbol.getParent()->getOrInsertComdat(Symbol.getName()));
}

static void addName(GlobalValue &Symbol, const Twine &Name) {
  llvm::GlobalObject *Object = Symbol.getAliaseeObject();
  // The linker might keep another file's comdat, which has only one name.
  Object->setComdat(nullptr);
  llvm::GlobalAlias::create(GlobalValue::WeakODRLinkage, Name, Object)
      ->setVisibility(Symbol.getVisibility());
}

void forge::cc::useGccNames(CodeGenerator &Generator) {
  llvm::Module &M = *Generator.GetModule();
  for (GlobalValue *Symbol :
       llvm::to_vector(llvm::make_pointer_range(M.global_values()))) {
    std::string Own = Symbol->getName().str();
    if (Symbol->hasLocalLinkage() || !Own.starts_with("_Z"))
      continue;
    const Decl *D = Generator.GetDeclForMangledName(Own);
    if (!D || D->hasAttr<CUDAGlobalAttr>())
      continue;
    bool IsRenamed = differsFromEveryGcc(D);
    bool IsForOtherFiles = D->getAsFunction() && !Symbol->isDeclaration() &&
                           !Symbol->isDiscardableIfUnused();
    std::optional Gccs =
        IsRenamed || IsForOtherFiles ? findGccName(*Symbol, *D) : std::nullopt;
    if (!Gccs)
      continue;
    if (IsRenamed) {
      rename(*Symbol, *Gccs);
      if (GlobalValue *Guard = M.getNamedValue("_ZGV" + Own.substr(2)))
        rename(*Guard, "_ZGV" + Gccs->substr(2));
    }
    if (IsForOtherFiles)
      addName(*Symbol, IsRenamed ? Own : *Gccs);
  }
}
