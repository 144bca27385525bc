/* One shadow process serves all address spaces, one segment at a time. Translations and counters do
 * not depend on the address space, so a switch replaces only the regions and the copied pages. If
 * the process is lost or its code cache is full, the next segment starts another. */
#include "tools/command/record/shadow.h"

#include "io/base/clock.h"
#include "io/base/hash.h"
#include "tools/command/launcher/debug_log.h"
#include "tools/command/launcher/toolchain.h"
#include "tools/command/record/shadow/event_export.h"
#include "tools/command/record/shadow/memory_map.h"
#include "tools/command/record/shadow/native_time.h"
#include "tools/command/record/shadow/params.h"
#include "tools/command/record/shadow/shadow_process.h"
#include "tools/command/record/shadow/spin_detector.h"
#include "tools/command/record/x86_64/thread_state.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

/* A shadow process, and all that ends with it. */
struct executor {
    struct tp_arena *arena;
    struct tp_shadow_process *process;
    struct tp_shadow_memory *memory;
    struct tp_code_cache *cache;
    struct tp_trace_counter *counter;
    uint64_t shadow_id; /* of the address space that `memory_fd` reads */
    int memory_fd;
    uint64_t map_id; /* of the regions in `memory` */
    uint64_t process_ns;
    bool has_unflushed_counts;
};

struct tp_shadow_engine {
    struct tp_arena *arena;
    const char *program_path;
    struct tp_execution_counts *counts;
    struct tp_module_table modules;
    struct executor *executor; /* NULL until the next segment */
    uint64_t last_id;
};

struct tp_shadow {
    struct tp_shadow_engine *engine;
    struct tp_arena *arena, *map_arena;
    uint64_t id, map_id; /* the latter is 0 if the map is invalid */
    pid_t pid, tid;      /* the thread of the last segment */
    struct tp_memory_map map;
    struct tp_time_calibration calibration;
};

struct segment {
    struct tp_shadow *shadow;
    struct executor *executor;
    uint64_t limit_ns;
    uint64_t end_wall_ns;
    uint64_t counted_word_count;
    bool has_current_map;
    struct tp_spin_detector spin_detector;
    enum tp_segment_end end;
};

static void close_memory_fd(void *resource)
{
    struct executor *executor = resource;
    if (executor->memory_fd >= 0)
        close(executor->memory_fd);
}

static enum tp_status start_executor(struct tp_shadow_engine *engine, struct tp_error *err)
{
    struct tp_arena *arena = tp_arena_new_child(engine->arena);
    struct executor *executor = TP_NEW(arena, struct executor, 1);
    *executor = (struct executor){.arena = arena, .memory_fd = -1};
    tp_arena_defer(arena, close_memory_fd, executor);
    enum tp_status status =
        tp_shadow_process_start(arena, engine->program_path, &executor->process, err);
    if (status) {
        tp_arena_free(arena);
        return status;
    }
    executor->memory = executor->process->memory;
    executor->cache = tp_code_cache_new(arena, &engine->modules, executor->memory);
    executor->counter = tp_trace_counter_new(executor->cache);
    engine->executor = executor;
    return TP_OK;
}

static void flush_counts(struct tp_shadow_engine *engine)
{
    if (!engine->executor || !engine->executor->has_unflushed_counts)
        return;
    tp_trace_counter_export(engine->executor->counter, engine->counts);
    engine->executor->has_unflushed_counts = false;
}

static void stop_executor(struct tp_shadow_engine *engine)
{
    flush_counts(engine);
    tp_arena_free(engine->executor->arena);
    engine->executor = nullptr;
}

static enum tp_status find_program(struct tp_arena *arena, const char **path, struct tp_error *err)
{
    const char *directory = nullptr;
    enum tp_status status = *path ? TP_OK : tp_toolchain_find_directory(arena, &directory, err);
    if (status)
        return status;
    *path = directory ? tp_arena_printf(arena, "%s/thinprof-shadow", directory)
                      : tp_arena_printf(arena, "%s", *path);
    return access(*path, X_OK) == 0
               ? TP_OK
               : tp_fail(err, TP_NOT_FOUND,
                         "%s is missing or not executable; install thinprof again", *path);
}

enum tp_status tp_shadow_engine_new(struct tp_arena *arena, const char *program_path,
                                    struct tp_object_set *objects,
                                    struct tp_execution_counts *counts,
                                    struct tp_shadow_engine **engine, struct tp_error *err)
{
    if (!tp_processor_is_supported())
        return tp_fail(err, TP_UNSUPPORTED,
                       "tracing requires an x86-64 processor with XSAVE; on this one, record "
                       "branches with perf and pass the file to --perf-data");
    enum tp_status status = find_program(arena, &program_path, err);
    if (status)
        return status;
    *engine = TP_NEW(arena, struct tp_shadow_engine, 1);
    **engine = (struct tp_shadow_engine){
        .arena = arena,
        .program_path = program_path,
        .counts = counts,
        .modules = {.arena = arena, .objects = objects, .module_indexes = {.arena = arena}}};
    return start_executor(*engine, err);
}

struct tp_shadow *tp_shadow_new(struct tp_shadow_engine *engine, pid_t pid)
{
    struct tp_arena *arena = tp_arena_new_child(engine->arena);
    struct tp_shadow *shadow = TP_NEW(arena, struct tp_shadow, 1);
    *shadow = (struct tp_shadow){.engine = engine,
                                 .arena = arena,
                                 .map_arena = tp_arena_new_child(arena),
                                 .id = ++engine->last_id,
                                 .pid = pid,
                                 .tid = pid};
    return shadow;
}

void tp_shadow_free(struct tp_shadow *shadow)
{
    if (!shadow)
        return;
    flush_counts(shadow->engine);
    tp_arena_free(shadow->arena);
}

void tp_shadow_flush(struct tp_shadow *shadow)
{
    flush_counts(shadow->engine);
}

void tp_shadow_calibrate(struct tp_shadow *shadow, uint64_t estimated_ns, uint64_t actual_ns)
{
    tp_native_time_calibrate(&shadow->calibration, estimated_ns, actual_ns);
}

void tp_shadow_invalidate_mappings(struct tp_shadow *shadow)
{
    shadow->map_id = 0;
}

/* Data matters too, because read-only pages stay in the shadow. The growth of the heap or the stack
 * does not: an unknown address makes the engine read the mappings again. */
bool tp_system_call_may_change_code(uint64_t number, const uint64_t[static 6])
{
    return number == SYS_mmap || number == SYS_munmap || number == SYS_mremap ||
           number == SYS_mprotect || number == SYS_pkey_mprotect || number == SYS_shmat ||
           number == SYS_shmdt;
}

/* The main thread may have exited, and then has no mappings; so may the last segment's thread. */
static void update_map(struct tp_shadow *shadow)
{
    if (shadow->map_id)
        return;
    struct tp_shadow_engine *engine = shadow->engine;
    tp_arena_reset(shadow->map_arena);
    shadow->map = tp_memory_map_read(shadow->map_arena, &engine->modules, shadow->tid);
    if (!shadow->map.region_count && shadow->tid != shadow->pid)
        shadow->map = tp_memory_map_read(shadow->map_arena, &engine->modules, shadow->pid);
    shadow->map_id = shadow->map.region_count ? ++engine->last_id : 0;
}

bool tp_shadow_has_recordable_code(struct tp_shadow *shadow)
{
    update_map(shadow);
    return shadow->map.has_recordable_code;
}

/* An entry point of a module that is not loaded must match no address. */
static void publish_modules(const struct tp_shadow *shadow, struct tp_shadow_memory *memory)
{
    constexpr uint64_t non_canonical_address = UINT64_C(1) << 63;
    for (uint32_t i = 0; i < shadow->engine->modules.module_count; i++)
        memory->modules[i].negated_base = non_canonical_address;
    for (uint32_t i = 0; i < shadow->map.region_count; i++) {
        const struct tp_region *region = &shadow->map.regions[i];
        if (region->module_index != TP_NONE)
            memory->modules[region->module_index] =
                (struct tp_module_slot){region->module_base, -region->module_base};
    }
}

static bool overlaps_shadow(const struct tp_memory_map *map, const struct tp_shadow_memory *memory)
{
    for (uint32_t i = 0; i < map->region_count; i++)
        if (map->regions[i].start < memory->program_end &&
            map->regions[i].end > memory->program_start)
            return true;
    return false;
}

/* Returns false if the address space cannot be shadowed. */
static bool publish_map(struct tp_shadow *shadow, struct executor *executor)
{
    struct tp_shadow_memory *memory = executor->memory;
    update_map(shadow);
    if (!shadow->map_id || executor->map_id == shadow->map_id)
        return shadow->map_id;
    if (overlaps_shadow(&shadow->map, memory)) {
        tp_debug_log("process %d has memory at the shadow program's address 0x%" PRIx64,
                     shadow->pid, memory->program_start);
        return false;
    }
    memcpy(memory->regions, shadow->map.regions,
           shadow->map.region_count * sizeof *memory->regions);
    memory->region_count = shadow->map.region_count;
    memory->generation = tp_hash_add(shadow->map.constant_region_hash, shadow->id);
    publish_modules(shadow, memory);
    executor->map_id = shadow->map_id;
    return true;
}

/* Each of the following functions returns whether the segment continues. */
static bool end_segment(struct segment *segment, enum tp_segment_end end)
{
    segment->end = end;
    return false;
}

static const struct tp_region *find_region(const struct segment *segment, uint64_t address)
{
    return tp_regions_find(segment->shadow->map.regions, segment->shadow->map.region_count,
                           address);
}

static bool reread_map(struct segment *segment)
{
    if (segment->has_current_map)
        return true;
    segment->has_current_map = true;
    tp_shadow_invalidate_mappings(segment->shadow);
    return publish_map(segment->shadow, segment->executor) ||
           end_segment(segment, TP_SEGMENT_FAULT);
}

static bool provide_code(struct segment *segment)
{
    struct executor *executor = segment->executor;
    uint64_t address = executor->memory->guest.target;
    const struct tp_region *region = find_region(segment, address);
    if (tp_code_cache_is_full(executor->cache))
        return end_segment(segment, TP_SEGMENT_LIMIT);
    return (region && region->module_index != TP_NONE &&
            tp_code_cache_add_entry(executor->cache, executor->memory_fd, region, address)) ||
           end_segment(segment, TP_SEGMENT_FAULT);
}

/* Every process has the same data at the same distance from its vDSO. Not all of those pages exist,
 * so the kernel does the copying, where a fault is only an error. */
static bool provide_clock_page(struct segment *segment)
{
    const struct tp_shadow_process *process = segment->executor->process;
    uint64_t address = process->memory->report.address / TP_PAGE_BYTES * TP_PAGE_BYTES;
    const struct tp_region *region = find_region(segment, address);
    uint64_t own_address = getauxval(AT_SYSINFO_EHDR) + address - segment->shadow->map.vdso_address;
    return (region && region->kind == TP_REGION_CLOCK &&
            tp_shadow_process_transfer_page(process, own_address)) ||
           end_segment(segment, TP_SEGMENT_FAULT);
}

static bool count_trace(struct segment *segment)
{
    const struct tp_shadow_memory *memory = segment->executor->memory;
    uint64_t start = segment->counted_word_count, end = memory->report.trace_word_count;
    segment->counted_word_count = end;
    return (start <= end && end <= TP_TRACE_WORD_COUNT &&
            tp_trace_counter_add(segment->executor->counter, &memory->trace[start], end - start)) ||
           end_segment(segment, TP_SEGMENT_LOST);
}

static bool restart_trace(struct segment *segment)
{
    segment->counted_word_count = 0;
    return !tp_spin_detector_check_registers(&segment->spin_detector,
                                             &segment->executor->counter->totals,
                                             segment->executor->memory->report.register_hash) ||
           end_segment(segment, TP_SEGMENT_SPIN);
}

static bool handle_event(struct segment *segment, enum tp_shadow_event event)
{
    switch (event) {
    case TP_SHADOW_NEEDS_CODE:
        return provide_code(segment);
    case TP_SHADOW_NEEDS_REGION:
        return reread_map(segment);
    case TP_SHADOW_NEEDS_CLOCK_PAGE:
        return provide_clock_page(segment);
    case TP_SHADOW_TRACE_FULL:
        return restart_trace(segment);
    case TP_SHADOW_TIMEOUT:
        return true;
    case TP_SHADOW_SYSTEM_CALL:
        return end_segment(segment, TP_SEGMENT_SYSTEM_CALL);
    case TP_SHADOW_MEMORY_FULL:
        return end_segment(segment, TP_SEGMENT_LIMIT);
    case TP_SHADOW_FAULT:
        return end_segment(segment, TP_SEGMENT_FAULT);
    default:
        return end_segment(segment, TP_SEGMENT_LOST);
    }
}

static uint64_t get_wall_ns(void)
{
    return (uint64_t)tp_clock_get_monotonic_ns();
}

/* The shadow also reports at regular intervals, so that a spin or a hang is noticed. */
static bool update_deadline(struct segment *segment, uint64_t guest_ns)
{
    const struct tp_trace_totals *totals = &segment->executor->counter->totals;
    uint64_t deadline_ns = tp_native_time_get_deadline(&segment->shadow->calibration, guest_ns,
                                                       totals, segment->limit_ns);
    if (tp_spin_detector_check_pauses(&segment->spin_detector, totals))
        return end_segment(segment, TP_SEGMENT_SPIN);
    segment->executor->memory->deadline_ns =
        TP_MIN(deadline_ns, guest_ns + TP_SHADOW_PARAMS.max_timer_ns);
    return (guest_ns < deadline_ns && get_wall_ns() < segment->end_wall_ns) ||
           end_segment(segment, TP_SEGMENT_LIMIT);
}

static bool exchange_message(struct segment *segment, enum tp_shadow_command command, int memory_fd)
{
    enum tp_shadow_event event;
    if (!tp_shadow_process_exchange(segment->executor->process, command, memory_fd, &event))
        return end_segment(segment, TP_SEGMENT_LOST);
    return count_trace(segment) && handle_event(segment, event) &&
           update_deadline(segment, segment->executor->memory->report.guest_ns);
}

static bool open_memory(const struct tp_shadow *shadow, struct executor *executor)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/mem", shadow->tid);
    close_memory_fd(executor);
    executor->memory_fd = open(path, O_RDONLY | O_CLOEXEC);
    executor->shadow_id = executor->memory_fd >= 0 ? shadow->id : 0;
    return executor->memory_fd >= 0;
}

static struct tp_segment_result get_result(const struct segment *segment)
{
    struct executor *executor = segment->executor;
    const struct tp_shadow_report *report = &executor->memory->report;
    const struct tp_trace_totals *totals = &executor->counter->totals;
    struct tp_segment_result result = {
        .end = segment->end,
        .instruction_count = totals->recordable_instruction_count,
        .block_count = totals->block_count,
        .native_ns = totals->block_count ? tp_native_time_estimate(&segment->shadow->calibration,
                                                                   report->guest_ns, totals)
                                         : 0,
        .cost_ns = tp_count_subtract(report->process_ns, executor->process_ns)};
    tp_debug_log("segment of thread %d: end %d, %" PRIu64 " blocks, %" PRIu64 " lookups, %" PRIu64
                 " page faults, %" PRIu64 " ns in translated code, weight %.1f",
                 segment->shadow->tid, segment->end, totals->block_count, totals->lookup_count,
                 report->fault_count, report->guest_ns,
                 (double)executor->counter->weight / TP_UNIT_WEIGHT);
    executor->process_ns = report->process_ns;
    executor->has_unflushed_counts |= result.instruction_count > 0;
    segment->shadow->engine->counts->observed_instruction_count += result.instruction_count;
    return result;
}

static struct tp_segment_result execute_segment(struct tp_shadow *shadow,
                                                struct tp_segment_request request)
{
    struct executor *executor = shadow->engine->executor;
    struct segment segment = {shadow, executor, TP_MAX(request.limit_ns, 1U),
                              get_wall_ns() + request.max_delay_ns,
                              .has_current_map = !shadow->map_id};
    bool is_switch = executor->shadow_id != shadow->id;
    if (!publish_map(shadow, executor) || (is_switch && !open_memory(shadow, executor)))
        return (struct tp_segment_result){.end = TP_SEGMENT_LOST};
    tp_trace_counter_start_segment(executor->counter, request.weight);
    executor->memory->process_deadline_ns = executor->process_ns + request.max_delay_ns;
    update_deadline(&segment, 0);
    bool is_running =
        exchange_message(&segment, TP_SHADOW_START, is_switch ? executor->memory_fd : -1);
    while (is_running)
        is_running = exchange_message(&segment, TP_SHADOW_RESUME, -1);
    tp_trace_counter_end_segment(executor->counter);
    struct tp_segment_result result = get_result(&segment);
    if (result.end == TP_SEGMENT_FAULT) /* the permissions may have been out of date */
        tp_shadow_invalidate_mappings(shadow);
    if (result.end == TP_SEGMENT_LOST || tp_code_cache_is_full(executor->cache))
        stop_executor(shadow->engine);
    return result;
}

struct tp_segment_result tp_shadow_run_segment(struct tp_shadow *shadow,
                                               struct tp_segment_request request)
{
    struct tp_shadow_engine *engine = shadow->engine;
    struct tp_error err;
    if (!engine->executor && start_executor(engine, &err)) {
        tp_debug_log("%s", err.message);
        return (struct tp_segment_result){.end = TP_SEGMENT_LOST};
    }
    shadow->tid = request.tid;
    enum tp_thread_state state =
        tp_thread_read_state(request.tid, &engine->executor->memory->guest);
    if (state == TP_THREAD_IN_USER_CODE)
        return execute_segment(shadow, request);
    return (struct tp_segment_result){
        .end = state == TP_THREAD_IN_SYSTEM_CALL ? TP_SEGMENT_SYSTEM_CALL : TP_SEGMENT_LOST};
}
