// The C interfaces that the bridge uses, and conversions between their strings and LLVM's.
#ifndef TP_TOOLS_PLUGIN_LLVM_CORE_H
#define TP_TOOLS_PLUGIN_LLVM_CORE_H

#include "llvm/ADT/StringRef.h"

extern "C" {
#include "io/index/lookup.h"
#include "io/index/suffix.h"
#include "prelink/address_stubs.h"
#include "summary/model/opcode.h"
#include "summary/run/edit_weights.h"
#include "tools/plugin/session/session.h"
}

namespace thinprof
{

inline tp_span toSpan(llvm::StringRef Text)
{
    return {Text.data(), Text.size()};
}

inline llvm::StringRef toStringRef(tp_span Span)
{
    return {Span.data, Span.size};
}

// A symbol's name without the suffixes that ThinLTO adds after prelink.
inline llvm::StringRef stripLinkSuffixes(llvm::StringRef Name)
{
    return toStringRef(tp_name_strip_link_suffixes(toSpan(Name)));
}

} // namespace thinprof

#endif
