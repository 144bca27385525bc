/* Computes values that depend on each piece of state that a shadow must reproduce. A system call
 * between setting state and using it makes that state pass from the thread to a new segment. */
#include "observe.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <fenv.h>
#include <setjmp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* sched_yield(), which overwrites rax, rcx and r11. */
#define SYSTEM_CALL "mov $24, %eax; syscall\n"
#define TEST_IN_ASSEMBLY(name, code)                                                               \
    uint64_t name(void);                                                                           \
    __asm__(".text\n" #name ":\n" code "\nret")

uint64_t words[8] = {0x1122334455667788, 0x0102030405060708, 3, 4, 5, 6, 7, 8};
_Thread_local uint64_t (*thread_function)(void);

TEST_IN_ASSEMBLY(return_constant, "mov $0x4142, %eax");
TEST_IN_ASSEMBLY(keep_flags, "mov $-1, %edx; add $1, %edx; std\n" SYSTEM_CALL
                             "jmp 1f; 1: call 2f; lea 3f(%rip), %rax; jmp *%rax; 2: ret\n"
                             "3: pushf; pop %rax; cld; and $0xcd5, %eax");
TEST_IN_ASSEMBLY(keep_red_zone, "movq $0x51, -8(%rsp); movq $0x5200, -128(%rsp)\n" SYSTEM_CALL
                                "lea 1f(%rip), %rax; jmp *%rax; 1: cmove words(%rip), %rax\n"
                                "mov -8(%rsp), %rax; add -128(%rsp), %rax");
TEST_IN_ASSEMBLY(keep_scratch_registers,
                 "mov $0x610000, %r10d\n" SYSTEM_CALL "mov $0x62, %ecx; lea 2f(%rip), %r11\n"
                 "push %r11; call *%r11; call *(%rsp); mov %rsp, %r11; call *(%r11); pop %r11\n"
                 "mov $0x6300, %r11d; call 2f; cmp %ecx, %ecx; cmove %r11, %r11\n"
                 "lea (%r10,%r11), %rax; add %rcx, %rax; 2:");
TEST_IN_ASSEMBLY(use_rip_relative_operands,
                 "push %rbx; mov words(%rip), %rdi; mov words+8(%rip), %r11; mov words+1(%rip), %bh\n"
                 "addq $0x1234, words+16(%rip); imul $3, words+16(%rip), %rsi; xor %edx, %edx\n"
                 "mov %rdi, %rax; divq words+24(%rip); pushq words+32(%rip); popq words+40(%rip)\n"
                 ".byte 0x49, 0x03, 0x05; .long words+40-1f; 1:\n" /* add, with an ignored REX.B */
                 "lea words(%rip), %r9d; lea words(%rip), %r11; add 8(%r11), %rax\n"
                 "add %rsi, %rax; add %bh, %al; pop %rbx");
TEST_IN_ASSEMBLY(use_rare_branches,
                 "xor %eax, %eax; mov $77, %ecx; 1: inc %eax; loop 1b; jrcxz 2f; ud2\n"
                 "2: push %rax; call 3f; call 4f; 4: pop %rdx; lea 4b(%rip), %rcx; sub %rcx, %rdx\n"
                 "add %rdx, %rax; rep ret; 3: ret $8");
TEST_IN_ASSEMBLY(call_through_fs, "jmp *%fs:thread_function@TPOFF");
TEST_IN_ASSEMBLY(run_long_block, "xor %eax, %eax; mov $1, %edx\n"
                                 "mov $20000, %ecx; 1: test $1, %cl\n"
                                 ".rept 150; cmove %edx, %esi; .endr; inc %eax; dec %ecx; jnz 1b");
TEST_IN_ASSEMBLY(keep_x87, "fildq words+8(%rip)\n" SYSTEM_CALL "fistpq -8(%rsp); mov -8(%rsp), %rax");
TEST_IN_ASSEMBLY(keep_avx2, "vpbroadcastq words(%rip), %ymm15\n" SYSTEM_CALL
                            "vpaddq words(%rip), %ymm15, %ymm1; vpermq $3, %ymm1, %ymm0\n"
                            "vmovq %xmm0, %rax; vzeroupper");
TEST_IN_ASSEMBLY(keep_avx512, "vpbroadcastq words(%rip), %zmm31; kxnorw %k0, %k0, %k7\n" SYSTEM_CALL
                              "vpaddq words(%rip), %zmm31, %zmm1{%k7}{z}\n"
                              "valignq $7, %zmm1, %zmm1, %zmm0; vmovq %xmm0, %rax; vzeroupper");
TEST_IN_ASSEMBLY(keep_pkru, "xor %ecx, %ecx; xor %edx, %edx; mov $0x30c0, %eax; wrpkru\n" SYSTEM_CALL
                            "xor %ecx, %ecx; rdpkru");

static void test_instructions(void)
{
    thread_function = return_constant;
    uint64_t (*const tests[])(void) = {
        keep_flags,        keep_red_zone,   keep_scratch_registers, use_rip_relative_operands,
        use_rare_branches, call_through_fs, run_long_block,         keep_x87};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++)
        observe(tests[i]());
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
    observe(ebx);
    observe(__builtin_cpu_supports("avx2") ? keep_avx2() : 0);
    observe(__builtin_cpu_supports("avx512f") ? keep_avx512() : 0);
    observe(ecx & bit_OSPKE ? keep_pkru() : 0);
}

static void test_rounding_mode(void)
{
    volatile double dividend = 1, divisor = 3;
    fesetround(FE_UPWARD);
    getppid();
    volatile double quotient = dividend / divisor;
    fesetround(FE_TONEAREST);
    uint64_t bits;
    memcpy(&bits, (const void *)&quotient, sizeof bits);
    observe(bits);
}

/* The shadow and the thread read the clock at different times, which are close. */
static void test_clocks(void)
{
    struct timespec start, now;
    clock_gettime(CLOCK_MONOTONIC, &start);
    getppid();
    do
        clock_gettime(CLOCK_MONOTONIC, &now);
    while (now.tv_nsec == start.tv_nsec);
    observe(0x70 + (now.tv_sec >= start.tv_sec && now.tv_sec < start.tv_sec + 600));
}

static __attribute__((noinline)) uint64_t recurse(int depth, jmp_buf *target)
{
    volatile char frame[1000];
    frame[0] = (char)depth;
    if (depth == 0 && target)
        longjmp(*target, 1);
    return depth ? recurse(depth - 1, target) * 3 + (unsigned char)frame[0] : 0;
}

static void test_stack(void)
{
    observe(recurse(1000, NULL));
    observe(recurse(2000, NULL));
    jmp_buf target;
    if (!setjmp(target))
        observe(recurse(500, &target));
    observe(0x7172);
}

static void *map_pages(size_t size, int protection, int flags)
{
    return mmap(NULL, size, protection, flags | MAP_ANONYMOUS, -1, 0);
}

/* The kernel changes pages that the shadow has copied, with various intervals between uses. */
static void test_page_refresh(void)
{
    enum { PAGE_COUNT = 200, PAGE_WORDS = 512 };
    uint64_t *pages = map_pages(PAGE_COUNT * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    int fds[2];
    uint64_t random = 1, sum = (uint64_t)pipe(fds);
    for (int round = 0; round < 100; round++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        sum += (uint64_t)write(fds[1], &random, sizeof random);
        sum += (uint64_t)read(fds[0], &pages[(random >> 40) % PAGE_COUNT * PAGE_WORDS], 8);
        for (uint64_t page = 0; page < PAGE_COUNT; page += 1 + (random >> 59))
            sum = sum * 31 + pages[page * PAGE_WORDS]++;
    }
    observe(sum);
}

/* If the shadow's increment reached the shared page, the program would see one too many. */
static void test_shared_memory(void)
{
    volatile uint64_t *counter = map_pages(4096, PROT_READ | PROT_WRITE, MAP_SHARED);
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        *counter += 0x10;
        _exit(0);
    }
    waitpid(child, NULL, 0);
    *counter += 1;
    observe(*counter);
    printf("shared counter %d\n", (int)*counter);
}

static uint64_t callback(void)
{
    return 0x100;
}

static void test_generated_code(void)
{
    /* push %rax; call *%rdi; pop %rdx; add $0, %al; ret */
    static const unsigned char template[] = {0x50, 0xff, 0xd7, 0x5a, 0x04, 0, 0xc3};
    unsigned char *code = map_pages(4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE);
    uint64_t (*volatile function)(uint64_t (*)(void)) = (uint64_t (*)(uint64_t (*)(void)))code;
    memcpy(code, template, sizeof template);
    for (unsigned char addend = 0x81; addend <= 0x84; addend++) {
        code[5] = addend;
        if (addend == 0x84)
            mprotect(code, 4096, PROT_READ | PROT_EXEC);
        observe(function(callback));
    }
}

/* The libraries have the same layout, and are loaded at the same address. */
static void test_unloaded_code(void)
{
    for (int i = 0; i < 3; i++) {
        void *library = dlopen(i % 2 ? "./odd.so" : "./even.so", RTLD_NOW);
        observe(((uint64_t (*)(void))dlsym(library, "get_value"))());
        dlclose(library);
    }
}

int main(void)
{
    test_instructions();
    test_rounding_mode();
    test_clocks();
    test_stack();
    test_page_refresh();
    test_shared_memory();
    test_generated_code();
    test_unloaded_code();
    return 0;
}
