/* The table has every option of ld.lld 22, because the meaning of an argument depends on all of
 * them: `-omagic` names the output "magic", and `-soname -pie` does not ask for a PIE. An option
 * that a later lld adds is TP_LLD_UNKNOWN, so its link runs in process until it is classified. */
#include "tools/command/backend/lld_options.h"

/* The spellings of each kind, separated by spaces. One that starts with two dashes requires both.
 * One that starts with a single dash also accepts two, unless its name is a single letter. The last
 * character gives the form of the value, if there is one:
 *
 *     NAME=    NAME=VALUE, or NAME VALUE        NAME*    NAMEVALUE
 *     NAME+    NAMEVALUE, or NAME VALUE         NAME:    NAME VALUE
 */
#pragma GCC diagnostic ignored "-Woverlength-strings"
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const spellings[TP_LLD_OPTION_KIND_COUNT] = {
    [TP_LLD_INDEPENDENT] =
        "-( -) -allow-multiple-definition -allow-shlib-undefined --android-memtag-heap "
        "--android-memtag-mode= --android-memtag-stack --apply-dynamic-relocs -as-needed "
        "-auxiliary= -Bdynamic -be8 -Bno-symbolic --bp-compression-sort-startup-functions "
        "--bp-compression-sort=* --bp-startup-sort=* --branch-to-branch -Bstatic "
        "-Bsymbolic-functions -Bsymbolic-non-weak-functions -Bsymbolic-non-weak -Bsymbolic "
        "-build-id=* -build-id -b: -call-graph-ordering-file= --call-graph-profile-sort=* "
        "-call_shared --check-dynamic-relocations -check-sections --cmse-implib "
        "-compress-debug-sections= --compress-sections= --debug-names -defsym= -demangle "
        "--dependent-libraries -disable-new-dtags -disable-verify -discard-all -discard-locals "
        "-discard-none -dn -dynamic-linker= -dynamic-list= -dy -d -EB -eh-frame-hdr -EL "
        "-emit-relocs -enable-new-dtags --enable-non-contiguous-regions -end-group -end-lib "
        "-entry= --error-limit= -error-unresolved-symbols -exclude-libs= --execute-only "
        "--export-dynamic-symbol-list= --export-dynamic-symbol= -export-dynamic -E -e+ -filter= "
        "-fini= -fix-cortex-a53-843419 -fix-cortex-a8 --force-group-allocation -format= "
        "--fortran-common -F: -f: -gc-sections --gdb-index --gnu-unique -G+ -g -hash-style= -h+ "
        "-icf=all -icf=none -icf=safe --ignore-data-address-equality "
        "--ignore-function-address-equality --image-base= --in-implib= -init= --irpgo-profile= "
        "-just-symbols= -keep-unique= -long-plt "
        "--lto-known-safe-vtables= --lto-partitions=* --lto-pgo-warn-mismatch "
        "--lto-validate-all-vtables-have-type-infos --lto-whole-program-visibility "
        "-merge-exidx-entries -mips-got-size= --mmap-output-file -m+ -nmagic --no-add-needed "
        "-no-allow-multiple-definition -no-allow-shlib-undefined --no-android-memtag-heap "
        "--no-android-memtag-stack --no-apply-dynamic-relocs -no-as-needed "
        "--no-bp-compression-sort-startup-functions --no-branch-to-branch "
        "--no-call-graph-profile-sort --no-check-dynamic-relocations -no-check-sections "
        "-no-copy-dt-needed-entries -no-ctors-in-init-array --no-debug-names -no-demangle "
        "--no-dependent-libraries -no-dynamic-linker -no-eh-frame-hdr --no-execute-only "
        "-no-export-dynamic --no-fat-lto-objects --no-fortran-common -no-gc-sections "
        "--no-gdb-index --no-gnu-unique -no-keep-memory --no-lto-basic-block-address-map "
        "--no-lto-pgo-warn-mismatch --no-lto-unique-basic-block-section-names "
        "--no-lto-validate-all-vtables-have-type-infos --no-lto-whole-program-visibility "
        "-no-merge-exidx-entries --no-mmap-output-file -no-nmagic -no-omagic "
        "--no-optimize-bb-jumps --no-pcrel-optimize --no-power10-stubs -no-print-gc-sections "
        "-no-print-icf-sections --no-relax-gp --no-relax --no-rosegment --no-toc-optimize "
        "-no-undefined-version -no-undefined --no-use-android-relr-tags --no-warn-backrefs "
        "-no-warn-common --no-warn-ifunc-textrel -no-warn-mismatch --no-warn-symbol-ordering "
        "-no-whole-archive --no-xosegment -noinhibit-exec -non_shared -nostdlib -N -n --oformat= "
        "--omagic --optimize-bb-jumps -orphan-handling= --out-implib= -O+ --pack-dyn-relocs= "
        "--package-metadata=* --pcrel-optimize -pic-veneer -plugin-opt=-fresolution=* "
        "-plugin-opt=-pass-through=* -plugin-opt=disable-verify -plugin-opt=lto-partitions=* "
        "-plugin-opt=thinlto* -plugin= -pop-state --power10-stubs=* --power10-stubs "
        "-print-memory-usage -print-symbol-order= -push-state -q --randomize-section-padding=* "
        "--relax-gp --relax --remap-inputs-file=* --remap-inputs= -retain-symbols-file= "
        "--rosegment -rpath-link= -rpath= -R+ -section-start= -secure-plt --shuffle-sections= "
        "-soname= -sort-common -sort-section= -split-stack-adjust-size= -start-group -start-lib "
        "-static -stats -strip-all -strip-debug --symbol-ordering-file= -sysroot= -S -s "
        "-target1-abs -target1-rel -target2= -Tbss= -Tdata= --thinlto-cache-policy= "
        "--time-trace-granularity= --toc-optimize -Ttext-segment= -Ttext= --undefined-glob= "
        "-undefined-version -undefined= -unique -unresolved-symbols= --use-android-relr-tags -u+ "
        "--verbose-bp-section-orderer -version-script= --vs-diagnostics -V -v "
        "--warn-backrefs-exclude= --warn-backrefs -warn-common -warn-execstack "
        "--warn-ifunc-textrel -warn-once -warn-shared-textrel --warn-symbol-ordering "
        "-warn-unresolved-symbols -whole-archive -wrap= --xosegment -X -x -z+",
    [TP_LLD_USES_OBJECT_NAMES] =
        "-Map= -M -print-map --cref -script= -T+ --default-script= -dT: -print-gc-sections "
        "--print-gc-sections=* -print-icf-sections -print-archive-stats=* -trace -t "
        "-trace-symbol= -y+ -verbose --why-extract=* --why-live=",
    [TP_LLD_IN_PROCESS_ONLY] =
        "--chroot: --error-handling-script= --lto-debug-pass-manager --lto-obj-path=* "
        "--opt-remarks-filename: --opt-remarks-format: --opt-remarks-hotness-threshold= "
        "--opt-remarks-passes: --opt-remarks-with-hotness -plugin-opt=debug-pass-manager "
        "-plugin-opt=obj-path=* -plugin-opt=opt-remarks-filename=* "
        "-plugin-opt=opt-remarks-format=* -plugin-opt=opt-remarks-hotness-threshold=* "
        "-plugin-opt=opt-remarks-passes=* -plugin-opt=opt-remarks-with-hotness "
        "-plugin-opt=save-temps -plugin-opt=stats-file=* -plugin-opt=thinlto-emit-imports-files "
        "-plugin-opt=thinlto-object-suffix-replace=* -plugin-opt=thinlto-prefix-replace=* "
        "-plugin-opt=time-trace=* -plugin-opt=* --reproduce= --rsp-quoting= -save-temps "
        "--save-temps=* --thinlto-distributor-arg= --thinlto-emit-imports-files "
        "--thinlto-emit-index-files --thinlto-object-suffix-replace=* --thinlto-prefix-replace=* "
        "--thinlto-remote-compiler=* --thinlto-remote-compiler-prepend-arg= --time-trace "
        "--time-trace=*",
    [TP_LLD_UNSUPPORTED] =
        "--fat-lto-objects --lto-aa-pipeline=* --lto-basic-block-address-map "
        "--lto-basic-block-sections=* --lto-cs-profile-file=* --lto-cs-profile-generate "
        "--lto-emit-asm --lto-emit-llvm --lto-newpm-passes=* "
        "--lto-unique-basic-block-section-names --lto=* -plugin-opt=cs-profile-generate "
        "-plugin-opt=cs-profile-path=* -plugin-opt=dwo_dir=* -plugin-opt=emit-asm "
        "-plugin-opt=emit-llvm -plugin-opt=thinlto-index-only -plugin-opt=thinlto-index-only=* "
        "--thinlto-index-only --thinlto-index-only=* --thinlto-single-module=*",
    [TP_LLD_CACHE_DIRECTORY] = "--thinlto-cache-dir=*",
    [TP_LLD_CODEGEN_LEVEL] = "--lto-CGO*",
    [TP_LLD_COLOR] = "--color-diagnostics --color-diagnostics=*",
    [TP_LLD_CPU] = "-plugin-opt=mcpu=*",
    [TP_LLD_DEPFILE] = "--dependency-file=",
    [TP_LLD_DISTRIBUTOR] = "--thinlto-distributor=*",
    [TP_LLD_FATAL_WARNINGS] = "-fatal-warnings",
    [TP_LLD_JOBS] = "--thinlto-jobs=* -plugin-opt=jobs=*",
    [TP_LLD_LIBRARY] = "-l+ -library=",
    [TP_LLD_LIBRARY_PATH] = "-L+ -library-path=",
    [TP_LLD_MLLVM] = "-mllvm=",
    [TP_LLD_NO_COLOR] = "--no-color-diagnostics",
    [TP_LLD_NO_FATAL_WARNINGS] = "-no-fatal-warnings",
    [TP_LLD_NO_LINK] = "-help -version",
    [TP_LLD_NO_PIE] = "-no-pie",
    [TP_LLD_NO_WARNINGS] = "--no-warnings -w",
    [TP_LLD_OPT_LEVEL] = "--lto-O* -plugin-opt=O*",
    [TP_LLD_OUTPUT] = "-o+ --output=",
    [TP_LLD_PASS_PLUGIN] = "--load-pass-plugin=",
    [TP_LLD_PIE] = "-pie -pic-executable",
    [TP_LLD_PLUGIN_LLVM_OPTION] = "-plugin-opt=-*",
    [TP_LLD_RELOCATABLE] = "-r -relocatable",
    [TP_LLD_REMOTE_COMPILER_ARG] = "--thinlto-remote-compiler-arg=",
    [TP_LLD_SAMPLE_PROFILE] = "--lto-sample-profile=* -plugin-opt=sample-profile=*",
    [TP_LLD_SHARED] = "-shared -Bshareable",
    [TP_LLD_THREADS] = "--threads=",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

enum value_position {
    NO_VALUE,
    JOINED_VALUE,
    SEPARATE_VALUE
};

struct match {
    enum tp_lld_option_kind kind;
    size_t length; /* of the prefix of the argument that matched; 0 if none did */
    enum value_position value_position;
};

/* Matches `arg` against one entry of `spellings`. */
static struct match match_spelling(struct tp_span spelling, const char *arg)
{
    char form = spelling.data[spelling.size - 1];
    bool has_value = strchr("=*+:", form) != nullptr;
    size_t length = spelling.size - has_value;
    size_t extra_dash_count = length > 2 && spelling.data[1] != '-' && arg[1] == '-';
    if (strncmp(arg + extra_dash_count, spelling.data, length) != 0)
        return (struct match){};
    length += extra_dash_count;
    if (form == '*' || (form == '+' && arg[length]))
        return (struct match){.length = length, .value_position = JOINED_VALUE};
    if (form == '=' && arg[length] == '=')
        return (struct match){.length = length + 1, .value_position = JOINED_VALUE};
    if (arg[length])
        return (struct match){};
    return (struct match){.length = length,
                          .value_position = has_value ? SEPARATE_VALUE : NO_VALUE};
}

/* As in llvm::opt::OptTable, the longest spelling that accepts the argument wins. */
static struct match find_longest_match(const char *arg)
{
    struct match longest = {.kind = TP_LLD_UNKNOWN};
    for (enum tp_lld_option_kind kind = 0; kind < TP_LLD_OPTION_KIND_COUNT; kind++) {
        for (const char *next = spellings[kind]; next && *next;) {
            struct tp_span spelling = {next, (size_t)(strchrnul(next, ' ') - next)};
            struct match match = match_spelling(spelling, arg);
            match.kind = kind;
            if (match.length > longest.length)
                longest = match;
            next += spelling.size + (next[spelling.size] == ' ');
        }
    }
    return longest;
}

struct tp_lld_option tp_lld_read_option(const struct tp_args *args, size_t *index)
{
    const char *arg = args->items[(*index)++];
    if (arg[0] == '@') /* a response file that could not be expanded, such as a pipe */
        return (struct tp_lld_option){TP_LLD_UNKNOWN, arg, nullptr};
    if (arg[0] != '-' || !arg[1])
        return (struct tp_lld_option){TP_LLD_INPUT, arg, arg};
    /* lld joins these two arguments before it consults its table. */
    if (strcmp(arg + (arg[1] == '-'), "-plugin-opt") == 0 && *index < args->count)
        arg = tp_arena_printf(args->arena, "%s=%s", arg, args->items[(*index)++]);
    struct match match = find_longest_match(arg);
    if (match.value_position != SEPARATE_VALUE)
        return (struct tp_lld_option){
            match.kind, arg, match.value_position == JOINED_VALUE ? arg + match.length : nullptr};
    if (*index == args->count)
        return (struct tp_lld_option){TP_LLD_UNKNOWN, arg, nullptr};
    return (struct tp_lld_option){match.kind, arg, args->items[(*index)++]};
}
