// Runs prelink or postlink on one module: opens the session, prepares the module, and embeds the
// session's output. The work is split between two passes, with LLVM's optimiser between them.
#ifndef TP_TOOLS_PLUGIN_LLVM_STAGE_H
#define TP_TOOLS_PLUGIN_LLVM_STAGE_H

#include "tools/plugin/llvm/core.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/IR/PassManager.h"

#include <memory>
#include <string>
#include <vector>

namespace thinprof
{

struct ModuleHost;

// Failures are reported through the module's context. One thread uses an instance.
class StageRunner
{
  public:
    // The strings of `Settings` must outlive the runner.
    StageRunner(tp_stage Stage, llvm::ArrayRef<std::string> Settings);
    StageRunner(const StageRunner &) = delete;
    StageRunner &operator=(const StageRunner &) = delete;
    ~StageRunner();

    // Whether the stage replaces LLVM's sample loader and indirect-call promotion.
    bool replacesSampleLoader() const;

    // Applies to later runs. The default is ThinLTO.
    void setPipeline(tp_pipeline NewPipeline)
    {
        Pipeline = NewPipeline;
    }

    // True from a successful runBeforeOptimizer() until runAfterOptimizer().
    bool isRunning() const
    {
        return Session != nullptr;
    }

    // Each returns whether code or weights may have changed.
    bool runBeforeOptimizer(llvm::Module &M, llvm::ModuleAnalysisManager &Analyses);
    bool runAfterOptimizer(llvm::Module &M);

    // In place of both, for a module that an earlier backend optimised: requests only its layout.
    void resumeAfterOptimizer(llvm::Module &M);

  private:
    tp_status openSession(llvm::Module &M, llvm::StringRef PrelinkPayload, tp_error &Error);
    void closeSession();
    bool checkStatus(llvm::Module &M, tp_status Status, const tp_error &Error);
    void embedPrelinkOutput(llvm::Module &M, const tp_session_output &Output);

    const tp_stage Stage;
    tp_pipeline Pipeline = TP_PIPELINE_THIN_LTO;
    std::vector<const char *> Settings;
    std::shared_ptr<tp_session> IndexOwner; // outlives `Session`, which borrows its index
    std::unique_ptr<ModuleHost> Host;
    std::unique_ptr<tp_session, void (*)(tp_session *)> Session{nullptr, tp_session_close};
};

// For a module that postlink will not see. Returns whether it had a postlink guard.
bool removePrelinkData(llvm::Module &M);

} // namespace thinprof

#endif
