// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

#include "tools/frontend/StaticVariables.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/CodeGen/ModuleBuilder.h"
#include "llvm/IR/Module.h"

using namespace clang;

void forge::cc::exposeStaticVariables(CodeGenerator &Generator) {
  for (llvm::GlobalVariable &Variable : Generator.GetModule()->globals()) {
    if (!Variable.hasInternalLinkage())
      continue;
    const auto *V = dyn_cast_or_null<VarDecl>(
        Generator.GetDeclForMangledName(Variable.getName()));
    if (!V || !V->isFileVarDecl() || V->hasAttr<CUDASharedAttr>())
      continue;
    if (!V->getType().isConstant(V->getASTContext()))
      Variable.setExternallyInitialized(true);
    if (V->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
        !isa<VarTemplateSpecializationDecl>(V))
      Variable.setName(V->getName());
  }
}
