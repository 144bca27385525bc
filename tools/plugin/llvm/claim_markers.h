// Creates, requests and removes the marker functions that summary/match/claim_markers.h describes.
#ifndef TP_TOOLS_PLUGIN_LLVM_CLAIM_MARKERS_H
#define TP_TOOLS_PLUGIN_LLVM_CLAIM_MARKERS_H

#include "tools/plugin/llvm/core.h"

#include "llvm/IR/Module.h"

#include <vector>

namespace thinprof
{

void defineClaimMarker(llvm::Module &M, uint64_t Id);

// The GUID by which a function asks the thin link to import the marker.
uint64_t getClaimMarkerGuid(uint64_t Id);

// Erases all markers, and returns the ids of those that were defined or imported, ascending.
std::vector<uint64_t> takeClaimMarkers(llvm::Module &M);

} // namespace thinprof

#endif
