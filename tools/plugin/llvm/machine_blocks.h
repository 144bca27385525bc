// Describes a machine function to postlink's placement and layout, and applies what they choose.
// The function's blocks must be numbered in their order.
#ifndef TP_TOOLS_PLUGIN_LLVM_MACHINE_BLOCKS_H
#define TP_TOOLS_PLUGIN_LLVM_MACHINE_BLOCKS_H

#include "llvm/CodeGen/MachineBlockFrequencyInfo.h"
#include "llvm/CodeGen/MachineFunction.h"

extern "C" {
#include "postlink/machine_function.h"
}

#include <vector>

namespace thinprof
{

// Covers the name, the CFG and the instructions, but no debug information and no name that an edit
// of another function changes.
uint64_t hashMachineCode(const llvm::MachineFunction &MF);

bool canReorderBlocks(const llvm::MachineFunction &MF);

bool hasPseudoProbes(const llvm::MachineFunction &MF);

// Keeps -fsplit-machine-functions from changing `MF`.
void disableSplitter(llvm::MachineFunction &MF);

class MachineBlocks
{
  public:
    explicit MachineBlocks(llvm::MachineFunction &MF);

    void setEstimatedCounts(const llvm::MachineBlockFrequencyInfo &Frequencies);

    // The result receives the layout.
    tp_machine_function &describe();

    // Both apply the order and the alignment. The second also moves blocks to the cold section.
    void applyPlacement();
    void applyLayout();

  private:
    void finishBlocks();

    llvm::MachineFunction &MF;
    std::vector<tp_machine_block> Blocks;
    std::vector<std::vector<uint32_t>> Successors;
    std::vector<std::vector<double>> EdgeCounts;
    tp_machine_function Description = {};
};

} // namespace thinprof

#endif
