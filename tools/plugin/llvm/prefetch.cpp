#include "tools/plugin/llvm/prefetch.h"

using namespace llvm;

namespace thinprof
{
namespace
{

constexpr size_t BatchSize = 64;

// The operands of an instruction or a location are allocated in front of the object.
void prefetchWithOperands(const void *Object)
{
    constexpr ptrdiff_t BytesBefore = 32, BytesAfter = 48;
    __builtin_prefetch(static_cast<const char *>(Object) - BytesBefore);
    __builtin_prefetch(Object);
    __builtin_prefetch(static_cast<const char *>(Object) + BytesAfter);
}

// Advances through all of `Blocks` in turn, one instruction at a time.
void prefetchBlocks(ArrayRef<BasicBlock *> Blocks)
{
    SmallVector<std::pair<BasicBlock::iterator, BasicBlock::iterator>, BatchSize> Ranges;
    for (BasicBlock *BB : Blocks)
        Ranges.emplace_back(BB->begin(), BB->end());
    while (!Ranges.empty()) {
        size_t UnfinishedCount = 0;
        for (auto [Current, End] : Ranges) {
            if (const DILocation *Location = getDebugLocation(*Current))
                prefetchWithOperands(Location);
            if (++Current == End)
                continue;
            prefetchWithOperands(&*Current);
            Ranges[UnfinishedCount++] = {Current, End};
        }
        Ranges.truncate(UnfinishedCount);
    }
}

} // namespace

void forEachBlock(Function &F, function_ref<void(BasicBlock &)> Visit)
{
    SmallVector<BasicBlock *, BatchSize> Batch;
    for (auto Next = F.begin(); Next != F.end(); Batch.clear()) {
        for (; Next != F.end() && Batch.size() < BatchSize; ++Next) {
            prefetchWithOperands(&Next->front());
            Batch.push_back(&*Next);
        }
        prefetchBlocks(Batch);
        for (BasicBlock *BB : Batch)
            Visit(*BB);
    }
}

} // namespace thinprof
