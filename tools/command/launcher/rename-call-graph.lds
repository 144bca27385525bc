/* For `ld.lld -r`. Before Linux 6.13, objtool reports each relocation of this section as an
 * indirect branch target, unless the name starts with .discard. A later link finds the section by
 * its type, and so still orders functions by it. */
OVERWRITE_SECTIONS { .discard.llvm.call-graph-profile : { *(*.llvm.call-graph-profile) } }
