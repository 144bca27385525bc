/* Refreshing a page costs several times less than faulting it in, but is wasted if the segment does
 * not touch it, and that cannot be observed. So pages are managed in groups, and a group earns
 * credit for the cost of its faults, multiplied by a factor that grows while the group is needed
 * again right after being dropped. Refreshes spend the credit, and the group is dropped when it
 * runs out. */
#include "tools/command/record/x86_64/shadow_program/pages.h"

#include "tools/command/record/shadow/params.h"
#include "tools/command/record/x86_64/shadow_program/system.h"

#include <string.h>
#include <sys/mman.h>

enum {
    GROUP_PAGE_COUNT = 64,
    GROUP_BYTES = GROUP_PAGE_COUNT * TP_PAGE_BYTES,
    MAX_GROUP_COUNT = 32768,
    TABLE_SIZE = 2 * MAX_GROUP_COUNT,
};

struct page_group {
    uint64_t address;
    /* One bit per page. A resident page is constant, refreshable, or dropped after its segment. */
    uint64_t resident, constant, refreshable;
    uint64_t drop_segment, fault_segment;
    uint32_t fault_count; /* in `fault_segment` */
    uint32_t credit_pages, reuse_factor;
};

/* Consecutive pages of a group. */
struct page_run {
    unsigned first, end;
};

static struct page_group groups[MAX_GROUP_COUNT];
static uint16_t group_numbers[TABLE_SIZE]; /* open addressing; an index plus 1, or 0 if free */
static uint16_t active_indexes[MAX_GROUP_COUNT]; /* groups with pages that are not constant */
static uint32_t group_count, active_count, page_count;
static uint64_t segment_number, generation;

static uint32_t count_pages(uint64_t pages)
{
    uint32_t count = 0;
    for (; pages; pages &= pages - 1)
        count++;
    return count;
}

static uint64_t get_run_mask(struct page_run run)
{
    return UINT64_MAX >> (GROUP_PAGE_COUNT - (run.end - run.first)) << run.first;
}

static uint64_t get_run_address(const struct page_group *group, struct page_run run)
{
    return group->address + (uint64_t)run.first * TP_PAGE_BYTES;
}

static uint64_t get_run_bytes(struct page_run run)
{
    return (uint64_t)(run.end - run.first) * TP_PAGE_BYTES;
}

/* The longest run of `pages` that contains page `index`. */
static struct page_run find_run(uint64_t pages, unsigned index)
{
    struct page_run run = {index, index + 1};
    while (run.first > 0 && (pages >> (run.first - 1) & 1))
        run.first--;
    while (run.end < GROUP_PAGE_COUNT && (pages >> run.end & 1))
        run.end++;
    return run;
}

static struct page_run pop_run(uint64_t *pages)
{
    struct page_run run = find_run(*pages, (unsigned)__builtin_ctzll(*pages));
    *pages &= ~get_run_mask(run);
    return run;
}

static uint16_t *find_group_number(uint64_t address)
{
    uint64_t index = address / GROUP_BYTES * 0x9e3779b97f4a7c15 >> 32;
    while (group_numbers[index % TABLE_SIZE] &&
           groups[group_numbers[index % TABLE_SIZE] - 1].address != address)
        index++;
    return &group_numbers[index % TABLE_SIZE];
}

/* Returns NULL if there are too many groups. */
static struct page_group *get_or_add_group(uint64_t address)
{
    uint16_t *number = find_group_number(address);
    if (!*number && group_count < MAX_GROUP_COUNT) {
        groups[group_count++] = (struct page_group){.address = address};
        *number = (uint16_t)group_count;
    }
    return *number ? &groups[*number - 1] : nullptr;
}

static bool is_active(const struct page_group *group)
{
    return group->resident != group->constant;
}

static void drop_pages(struct page_group *group, uint64_t pages)
{
    page_count -= count_pages(pages & group->resident);
    group->resident &= ~pages;
    group->refreshable &= ~pages;
    /* One call can unmap several runs, together with the holes between them. It must not extend
     * beyond the last, since the highest group ends outside the address space. */
    while (pages) {
        uint64_t unused = ~group->resident & UINT64_MAX >> __builtin_clzll(pages);
        struct page_run run = find_run(unused, (unsigned)__builtin_ctzll(pages));
        if (TP_SYSTEM_CALL(SYS_munmap, get_run_address(group, run), get_run_bytes(run)) < 0)
            tp_system_exit();
        pages &= ~get_run_mask(run);
    }
}

/* Returns the pages of `run` that could be read. */
static uint64_t read_run(int memory_fd, const struct page_group *group, struct page_run run)
{
    uint64_t address = get_run_address(group, run);
    int64_t size =
        TP_SYSTEM_CALL(SYS_pread64, (uint64_t)memory_fd, address, get_run_bytes(run), address);
    if (size < TP_PAGE_BYTES)
        return 0;
    return get_run_mask((struct page_run){run.first, run.first + (unsigned)(size / TP_PAGE_BYTES)});
}

static void refresh_group(int memory_fd, struct page_group *group)
{
    uint64_t current = group->constant;
    uint32_t cost_pages = count_pages(group->refreshable);
    if (cost_pages <= group->credit_pages) {
        group->credit_pages -= cost_pages;
        for (uint64_t pages = group->refreshable; pages;)
            current |= read_run(memory_fd, group, pop_run(&pages));
    } else {
        group->credit_pages = 0;
        group->drop_segment = segment_number;
    }
    drop_pages(group, group->resident & ~current);
}

static void drop_all_groups(void)
{
    tp_system_unmap_guest();
    memset(group_numbers, 0, sizeof group_numbers);
    group_count = active_count = page_count = 0;
}

void tp_pages_start_segment(int memory_fd)
{
    segment_number++;
    if (generation != tp_shared.generation || group_count > MAX_GROUP_COUNT / 2 ||
        page_count > TP_SHADOW_PARAMS.max_page_count / 2)
        drop_all_groups();
    generation = tp_shared.generation;
    uint32_t kept_count = 0;
    for (uint32_t i = 0; i < active_count; i++) {
        refresh_group(memory_fd, &groups[active_indexes[i]]);
        if (is_active(&groups[active_indexes[i]]))
            active_indexes[kept_count++] = active_indexes[i];
    }
    active_count = kept_count;
}

static void count_fault(struct page_group *group)
{
    if (group->fault_segment != segment_number) {
        group->fault_segment = segment_number;
        group->fault_count = 0;
        if (group->drop_segment != segment_number)
            group->reuse_factor =
                group->refreshable ? group->reuse_factor : group->reuse_factor / 2;
        else if (group->reuse_factor < TP_SHADOW_PARAMS.max_reuse_factor / 2)
            group->reuse_factor = group->reuse_factor * 2 + 2;
        else
            group->reuse_factor = TP_SHADOW_PARAMS.max_reuse_factor;
    }
    group->fault_count++;
}

static bool is_group_full(uint64_t address)
{
    uint16_t number = *find_group_number(address);
    return number && groups[number - 1].resident == UINT64_MAX;
}

/* The pages worth fetching with page `index`: more where accesses are dense or sequential. */
static uint64_t select_neighbors(const struct page_group *group, unsigned index)
{
    constexpr unsigned quarter = GROUP_PAGE_COUNT / 4;
    if (group->fault_count >= TP_SHADOW_PARAMS.whole_group_fault_count ||
        (index == 0 && is_group_full(group->address - GROUP_BYTES)) ||
        (index == GROUP_PAGE_COUNT - 1 && is_group_full(group->address + GROUP_BYTES)))
        return UINT64_MAX;
    if (group->fault_count < TP_SHADOW_PARAMS.quarter_group_fault_count)
        return 0;
    unsigned first = index / quarter * quarter;
    return get_run_mask((struct page_run){first, first + quarter});
}

static struct page_run select_run(const struct page_group *group, const struct tp_region *region,
                                  unsigned index)
{
    uint64_t pages = region->kind == TP_REGION_CLOCK ? 0 : select_neighbors(group, index);
    struct page_run run = find_run(pages & ~group->resident, index);
    while (get_run_address(group, run) < region->start)
        run.first++;
    while (get_run_address(group, run) + get_run_bytes(run) > region->end)
        run.end--;
    return run;
}

/* Returns the pages of the newly mapped `run` that now have the guest's contents. */
static uint64_t fill_run(int memory_fd, const struct page_group *group, struct page_run run,
                         enum tp_region_kind kind)
{
    uint64_t address = get_run_address(group, run), pages = get_run_mask(run);
    if (kind == TP_REGION_CLOCK)
        memcpy((void *)address, tp_shared.transfer, TP_PAGE_BYTES); // NOLINT(*-int-to-ptr)
    else if (kind != TP_REGION_STACK_GAP)
        pages = read_run(memory_fd, group, run);
    if (kind != TP_REGION_WRITABLE && kind != TP_REGION_STACK_GAP)
        TP_SYSTEM_CALL(SYS_mprotect, address, get_run_bytes(run), PROT_READ);
    return pages;
}

static void add_pages(struct page_group *group, uint64_t pages, enum tp_region_kind kind)
{
    if (pages && kind != TP_REGION_CONSTANT && !is_active(group))
        active_indexes[active_count++] = (uint16_t)(group - groups);
    page_count += count_pages(pages);
    group->resident |= pages;
    if (kind == TP_REGION_CONSTANT)
        group->constant |= pages;
    if (kind == TP_REGION_WRITABLE) {
        group->refreshable |= pages;
        group->credit_pages +=
            (TP_SHADOW_PARAMS.fault_cost_pages + count_pages(pages)) * group->reuse_factor;
    }
}

enum tp_fetch_result tp_pages_fetch(int memory_fd, const struct tp_region *region, uint64_t address)
{
    struct page_group *group = get_or_add_group(address / GROUP_BYTES * GROUP_BYTES);
    if (!group || page_count >= TP_SHADOW_PARAMS.max_page_count)
        return TP_FETCH_MEMORY_FULL;
    unsigned index = (unsigned)(address % GROUP_BYTES / TP_PAGE_BYTES);
    count_fault(group);
    struct page_run run = select_run(group, region, index);
    if (TP_SYSTEM_CALL(SYS_mmap, get_run_address(group, run), get_run_bytes(run),
                       PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, UINT64_MAX) < 0)
        return TP_FETCH_MEMORY_FULL;
    uint64_t pages = fill_run(memory_fd, group, run, region->kind);
    add_pages(group, pages, region->kind);
    drop_pages(group, get_run_mask(run) & ~pages);
    return pages >> index & 1 ? TP_FETCH_DONE : TP_FETCH_UNREADABLE;
}
