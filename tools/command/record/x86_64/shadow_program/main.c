/* The shadow program: runs translated code on copies of the guest's pages.
 *
 * Control leaves translated code through a signal or through one of the handlers in tp_guest_state.
 * Whatever cannot be resolved here is reported to the recorder, which either resumes the segment or
 * starts the next. A segment's final state is never needed, so starting one abandons the stack. */
#include "tools/command/record/shadow/params.h"
#include "tools/command/record/x86_64/shadow_program/pages.h"
#include "tools/command/record/x86_64/shadow_program/system.h"

#include <asm/prctl.h>
#include <string.h>
#include <ucontext.h>

/* All XSAVE components but AMX, which needs a permission. Its instructions fault instead. */
#define RESTORED_COMPONENTS 0x1ffff

void tp_program_start(void);
[[noreturn]] static void start_segment(void);

alignas(16) static char program_stack[64 * 1024];
[[gnu::used]] static char *const program_stack_top = program_stack + sizeof program_stack;

static int memory_fd = -1;
static uint64_t resume_ns, resume_word_count;
[[gnu::used]] static uint64_t resume_address; /* in translated code */

static const struct tp_region *find_region(uint64_t address)
{
    return tp_regions_find(tp_shared.regions, tp_shared.region_count, address);
}

static bool is_within(uint64_t address, const void *start, size_t size)
{
    return address - (uintptr_t)start < size;
}

/* An interval in translated code starts with cold caches and predictors, and includes the delivery
 * of a signal. So up to `cold_start_ns` of it is discounted, as far as it was slower for each word
 * of the trace than recent long intervals. */
static uint64_t estimate_warm_ns(uint64_t elapsed_ns, uint64_t word_count)
{
    static uint64_t recent_ns = TP_SHADOW_PARAMS.initial_ns_per_word, recent_word_count = 1;
    uint64_t min_ns = elapsed_ns > TP_SHADOW_PARAMS.cold_start_ns
                          ? elapsed_ns - TP_SHADOW_PARAMS.cold_start_ns
                          : 0;
    if (min_ns > TP_SHADOW_PARAMS.cold_start_ns &&
        min_ns < word_count * TP_SHADOW_PARAMS.max_ns_per_word) {
        recent_ns += min_ns - recent_ns / 4;
        recent_word_count += word_count - recent_word_count / 4;
    }
    uint64_t expected_ns =
        TP_SHADOW_PARAMS.min_interval_ns + word_count * recent_ns / recent_word_count;
    return expected_ns < min_ns ? min_ns : expected_ns < elapsed_ns ? expected_ns : elapsed_ns;
}

/* Ends an interval in translated code. `r11` is the trace cursor unless it is the guest's value. */
static void pause_clock(uint64_t r11)
{
    bool is_cursor = is_within(r11, tp_shared.trace, sizeof tp_shared.trace + TP_PAGE_BYTES);
    uint64_t cursor = is_cursor ? r11 : tp_shared.guest.trace_cursor;
    struct tp_shadow_report *report = &tp_shared.report;
    report->trace_word_count = (cursor - (uintptr_t)tp_shared.trace) / sizeof *tp_shared.trace;
    report->process_ns = tp_system_get_cpu_ns();
    report->guest_ns += estimate_warm_ns(report->process_ns - resume_ns,
                                         report->trace_word_count - resume_word_count);
}

static void resume_clock(void)
{
    resume_word_count = tp_shared.report.trace_word_count;
    resume_ns = tp_system_get_cpu_ns();
}

static void start_timer(void)
{
    uint64_t guest_ns = tp_shared.report.guest_ns, period_ns = TP_SHADOW_PARAMS.min_timer_ns;
    if (tp_shared.deadline_ns > guest_ns + period_ns)
        period_ns = tp_shared.deadline_ns - guest_ns;
    tp_system_set_timer(period_ns < TP_SHADOW_PARAMS.max_timer_ns ? period_ns
                                                                  : TP_SHADOW_PARAMS.max_timer_ns);
}

[[noreturn]] static void call_on_empty_stack(void (*function)(void))
{
    __asm__ volatile("mov %0, %%rsp; pushq $0; popfq; call *%1"
                     :
                     : "d"(program_stack_top), "a"(function)
                     : "memory");
    __builtin_unreachable();
}

/* Returns only if the recorder resumes the segment. */
static void report_event(enum tp_shadow_event event)
{
    tp_system_set_timer(0);
    if (tp_system_exchange(event, &memory_fd) == TP_SHADOW_START)
        call_on_empty_stack(start_segment);
    start_timer();
}

[[noreturn]] static void end_segment(enum tp_shadow_event event)
{
    report_event(event);
    tp_system_exit();
}

/* The recorder's view of the mappings may be out of date, so it is asked before giving up. */
static const struct tp_region *request_region(uint64_t address)
{
    tp_shared.report.address = address;
    const struct tp_region *region = find_region(address);
    if (!region || region->kind == TP_REGION_STACK_GAP) {
        report_event(TP_SHADOW_NEEDS_REGION);
        region = find_region(address);
    }
    if (!region)
        end_segment(TP_SHADOW_FAULT);
    return region;
}

static void fetch_page(uint64_t address)
{
    const struct tp_region *region = request_region(address);
    if (region->kind == TP_REGION_CLOCK)
        report_event(TP_SHADOW_NEEDS_CLOCK_PAGE);
    tp_shared.report.fault_count++;
    enum tp_fetch_result result = tp_pages_fetch(memory_fd, region, address);
    if (result != TP_FETCH_DONE)
        end_segment(result == TP_FETCH_MEMORY_FULL ? TP_SHADOW_MEMORY_FULL : TP_SHADOW_FAULT);
}

static uint64_t hash_words(uint64_t hash, const void *words, size_t size_bytes)
{
    for (size_t offset = 0; offset < size_bytes; offset += sizeof(uint64_t)) {
        uint64_t word;
        __builtin_memcpy(&word, (const char *)words + offset, sizeof word);
        hash = (hash ^ word ^ hash >> 32) * 0x9e3779b97f4a7c15;
    }
    return hash;
}

/* A store to the trace has hit the guard page. The unfinished record moves to the trace's start. */
static void restart_trace(mcontext_t *context)
{
    const char *record = (const char *)&tp_shared.trace[tp_shared.report.trace_word_count];
    context->gregs[REG_R11] = (greg_t)tp_shared.trace;
    uint64_t hash = hash_words(tp_shared.guest.registers[TP_R11], context->gregs,
                               (REG_RIP + 1) * sizeof(greg_t));
    hash = hash_words(hash, context->fpregs->_st, sizeof context->fpregs->_st);
    tp_shared.report.register_hash =
        hash_words(hash, context->fpregs->_xmm, sizeof context->fpregs->_xmm);
    report_event(TP_SHADOW_TRACE_FULL);
    memcpy(tp_shared.trace, record, (size_t)((const char *)tp_shared.trace_guard - record));
    tp_shared.report.trace_word_count = 0;
}

static void handle_signal(int signal, siginfo_t *info, void *user_context)
{
    mcontext_t *context = &((ucontext_t *)user_context)->uc_mcontext;
    uint64_t address = (uintptr_t)info->si_addr;
    bool is_unmapped = signal == SIGSEGV && info->si_code == SEGV_MAPERR;
    if (!is_within((uint64_t)context->gregs[REG_RIP], tp_shared.code, sizeof tp_shared.code)) {
        if (is_unmapped) /* in copy_generated_code() */
            fetch_page(address);
        else if (signal != SIGALRM)
            end_segment(TP_SHADOW_FAULT);
        return;
    }
    pause_clock((uint64_t)context->gregs[REG_R11]);
    if (signal == SIGSEGV && is_within(address, tp_shared.trace_guard, TP_MAX_RECORD_BYTES))
        restart_trace(context);
    else if (is_unmapped)
        fetch_page(address);
    else if (signal != SIGALRM)
        end_segment(TP_SHADOW_FAULT);
    if (tp_shared.report.guest_ns >= tp_shared.deadline_ns ||
        tp_shared.report.process_ns >= tp_shared.process_deadline_ns)
        report_event(TP_SHADOW_TIMEOUT);
    else if (signal == SIGALRM)
        start_timer();
    resume_clock();
}

/* The guest may have written the code in this segment, so the recorder cannot read it. */
static void copy_generated_code(const struct tp_region *region, uint64_t address)
{
    uint8_t code[TP_GENERATED_CODE_BYTES] = {};
    uint64_t size = region->end - address < sizeof code ? region->end - address : sizeof code;
    memcpy(code, (const void *)address, size); // NOLINT(*-int-to-ptr)
    memcpy(tp_shared.transfer, code, sizeof code);
}

/* Returns NULL if `target` has no translation. */
static const struct tp_entry *find_entry(uint64_t target)
{
    const struct tp_region *region = find_region(target);
    if (!region || region->module_index == UINT32_MAX)
        return nullptr;
    uint64_t key =
        tp_code_key_create(region->module_index, (uint32_t)(target - region->module_base));
    const struct tp_entry *entry = tp_entry_table_find(&tp_shared, key);
    return entry->key == key ? entry : nullptr;
}

/* Sets `resume_address` to the entry point for the guest's branch target. */
[[gnu::used]] static void resolve_target(uint64_t trace_cursor, bool is_stale)
{
    uint64_t target = tp_shared.guest.target;
    const struct tp_entry *entry = is_stale ? nullptr : find_entry(target);
    if (!entry) {
        pause_clock(trace_cursor);
        const struct tp_region *region = request_region(target);
        if (region->is_generated)
            copy_generated_code(region, target);
        report_event(TP_SHADOW_NEEDS_CODE);
        if (!(entry = find_entry(target)))
            end_segment(TP_SHADOW_FAULT);
        resume_clock();
    }
    resume_address = (uintptr_t)&tp_shared.code[entry->code_offset];
    tp_shared.lookup_cache[target % TP_LOOKUP_CACHE_SIZE] = resume_address;
}

/* Calls resolve_target(r11, cl), preserving the guest's registers and flags. rcx and r10 are
 * spilled already, and this program uses no vector registers. */
[[gnu::naked, gnu::used]] static void call_resolver(void)
{
    __asm__("mov %rsp, %r10; mov program_stack_top(%rip), %rsp; pushfq; cld\n"
            ".irp name, rax, rdx, rsi, rdi, r8, r9, r10, r11, rcx; push %\\name; .endr\n"
            "mov %r11, %rdi; mov %ecx, %esi; call resolve_target\n"
            ".irp name, rcx, r11, r10, r9, r8, rdi, rsi, rdx, rax; pop %\\name; .endr\n"
            "popfq; mov %r10, %rsp; jmp *resume_address(%rip)");
}

[[gnu::naked, gnu::used]] static void handle_miss(void)
{
    __asm__("mov $0, %ecx; jmp call_resolver");
}

[[gnu::naked]] static void handle_stale_code(void)
{
    __asm__("mov $1, %ecx; jmp call_resolver");
}

[[noreturn, gnu::used]] static void leave_guest(uint64_t trace_cursor, bool is_system_call)
{
    pause_clock(trace_cursor);
    end_segment(is_system_call ? TP_SHADOW_SYSTEM_CALL : TP_SHADOW_FAULT);
}

#define CALL_LEAVE_GUEST "mov program_stack_top(%rip), %rsp; cld; mov %r11, %rdi; call leave_guest"

[[gnu::naked]] static void handle_system_call(void)
{
    __asm__("mov $1, %esi;" CALL_LEAVE_GUEST);
}

[[gnu::naked]] static void handle_unsupported(void)
{
    __asm__("mov $0, %esi;" CALL_LEAVE_GUEST);
}

/* Loads the guest's registers, and branches to its instruction pointer. rsp passes through r10, and
 * the guest's r10 and r11 are discarded, since they are in their spill slots. */
[[noreturn]] static void enter_guest(void)
{
    const struct tp_guest_state *guest = &tp_shared.guest;
    __asm__ volatile(
        "xrstor64 (%%rbx); push %%rcx; popfq; mov %%rsi, %%r11; mov %%rdi, %%rsp\n"
        ".irp name, rax, rcx, rdx, rbx, r10, rbp, rsi, rdi, r8, r9, r12, r12, r12, r13, r14, r15\n"
        "pop %%\\name\n"
        ".endr\n"
        "mov %%r10, %%rsp; jmp handle_miss"
        :
        : "a"(RESTORED_COMPONENTS), "d"(0), "b"(guest->extended_state), "c"(guest->flags),
          "S"(tp_shared.trace), "D"(guest->registers)
        : "memory");
    __builtin_unreachable();
}

static void start_segment(void)
{
    tp_pages_start_segment(memory_fd);
    TP_SYSTEM_CALL(SYS_arch_prctl, ARCH_SET_FS, tp_shared.guest.fs_base);
    TP_SYSTEM_CALL(SYS_arch_prctl, ARCH_SET_GS, tp_shared.guest.gs_base);
    tp_shared.report = (struct tp_shadow_report){.process_ns = tp_shared.report.process_ns};
    start_timer();
    resume_clock();
    enter_guest();
}

static void initialize(void)
{
    tp_system_initialize(handle_signal);
    tp_shared.guest.miss_handler = (uintptr_t)handle_miss;
    tp_shared.guest.stale_handler = (uintptr_t)handle_stale_code;
    tp_shared.guest.system_call_handler = (uintptr_t)handle_system_call;
    tp_shared.guest.unsupported_handler = (uintptr_t)handle_unsupported;
    for (size_t i = 0; i < TP_LOOKUP_CACHE_SIZE; i++)
        tp_shared.lookup_cache[i] = (uintptr_t)handle_miss;
    end_segment(TP_SHADOW_READY);
}

void tp_program_start(void)
{
    call_on_empty_stack(initialize);
}
