// Promotes and inlines calls with LLVM's utilities, and checks whether that is legal.
#ifndef TP_TOOLS_PLUGIN_LLVM_CALLS_H
#define TP_TOOLS_PLUGIN_LLVM_CALLS_H

#include "tools/plugin/llvm/lift.h"
#include "tools/plugin/llvm/symbol_resolution.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/PassManager.h"

#include <vector>

namespace thinprof
{

class CallEditor
{
  public:
    CallEditor(FunctionTable &Table, Lifter &FunctionLifter, SymbolResolution &Symbols,
               llvm::FunctionAnalysisManager &Analyses)
        : Table(Table), FunctionLifter(FunctionLifter), Symbols(Symbols), Analyses(Analyses)
    {
    }

    // Each returns TP_DECISION_DONE if the transformation is legal, and otherwise the reason.
    tp_decision_status checkPromotion(llvm::CallBase &Call, llvm::Function *Target);
    tp_decision_status checkInlining(llvm::CallBase &Call, llvm::Function *Callee);

    // Applies `Decisions` to the calls of `F`, including those that inlining adds.
    void applyDecisions(llvm::Function &F, llvm::ArrayRef<tp_decision> Decisions);

    // Erases the clones that the functions above have added to the module.
    void eraseClones();

  private:
    using Worklist = std::vector<llvm::CallBase *>;

    struct CalleeInfo {
        bool IsInlineViable;
        uint64_t StackBytes;
    };

    llvm::Function &getOrCreateClone(llvm::Function &F);
    CalleeInfo analyzeCallee(llvm::Function &Callee);
    llvm::CallBase *promoteCall(llvm::CallBase &Call, const tp_decision &Decision);
    void inlineCall(llvm::CallBase &Call, Worklist &Pending);
    void transformCall(llvm::CallBase &Call, llvm::ArrayRef<const tp_decision *> Decisions,
                       Worklist &Pending);

    FunctionTable &Table;
    Lifter &FunctionLifter;
    SymbolResolution &Symbols;
    llvm::FunctionAnalysisManager &Analyses;
    llvm::DenseMap<const llvm::Function *, CalleeInfo> CalleeInfoCache;
    llvm::MapVector<const llvm::Function *, llvm::Function *> Clones;
};

} // namespace thinprof

#endif
