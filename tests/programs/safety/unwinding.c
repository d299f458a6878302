/* Stacks that are hard to walk, and what an unwinder might do to its host. */
#include <link.h>
#include <semaphore.h>
#include <ucontext.h>

#include "safety.h"

static const char *name;

static void allocate_here(void)
{
    witness(name);
}

/* Calls through code without unwind tables, with a frame pointer that leads nowhere. */
void call_blindly(void (*function)(void));
void call_with_false_tables(void (*function)(void));
extern const char call_blindly_end[];
__asm__(".text\n"
        "call_blindly: push %rbp; mov $0x7000deadb000, %rbp; call *%rdi; pop %rbp; ret\n"
        "call_blindly_end:\n"
        "call_with_false_tables: .cfi_startproc; .cfi_def_cfa rbp, 16\n"
        "   push %rbp; mov $0x7000deadb000, %rbp; call *%rdi; pop %rbp; ret\n"
        "   .cfi_endproc\n");

static void without_tables(void)
{
    name = "partial";
    call_blindly(allocate_here);
}

static void false_tables(void)
{
    name = "partial";
    call_with_false_tables(allocate_here);
}

static void generated_code(void)
{
    char *code = mapped(PAGE);
    memcpy(code, call_blindly, (size_t)(call_blindly_end - (const char *)call_blindly));
    CHECK(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    name = "partial";
    ((void (*)(void (*)(void)))code)(allocate_here);
}

static void run_on(char *stack, size_t bytes, void (*function)(void))
{
    ucontext_t back, context;
    CHECK(getcontext(&context) == 0);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    context.uc_link = &back;
    makecontext(&context, function, 0);
    CHECK(swapcontext(&back, &context) == 0);
}

static void coroutines(void)
{
    name = "partial";
    char *stacks = mapped(4 * LARGE);
    for (int i = 3; i >= 0; i--) {
        run_on(stacks + i * LARGE, LARGE, allocate_here);
        CHECK(mprotect(stacks + i * LARGE, LARGE, PROT_NONE) == 0);
    }
}

/* Calls with a frame pointer of our choice, which the tables say to follow. */
void call_with_frame(void (*function)(void), void *frame);
__asm__(".text\n"
        "call_with_frame: .cfi_startproc; .cfi_def_cfa rbp, 16\n"
        "   push %rbp; mov %rsi, %rbp; call *%rdi; pop %rbp; ret\n"
        "   .cfi_endproc\n");

static char *dead_stack;

static void allocate_below_dead_stack(void)
{
    call_with_frame(allocate_here, dead_stack + LARGE - 256);
}

/* As a coroutine does that has inherited its frame pointer from one that has since ended. */
static void frame_in_dead_stack(void)
{
    name = "partial";
    char *stacks = mapped(2 * LARGE);
    dead_stack = stacks + LARGE;
    run_on(dead_stack, LARGE, allocate_here);
    run_on(stacks, LARGE, allocate_below_dead_stack);
    CHECK(mprotect(dead_stack, LARGE, PROT_NONE) == 0);
    run_on(stacks, LARGE, allocate_below_dead_stack);
}

static void reused_descriptors(void)
{
    churn();
    closefrom(3);
    int input = open("input", O_RDONLY), output = open("output", O_RDWR | O_CREAT | O_TRUNC, 0600);
    CHECK(input == 3 && output == 4);
    without_tables();
    false_tables();
    coroutines();
    CHECK(lseek(input, 0, SEEK_CUR) == 0 && lseek(output, 0, SEEK_END) == 0);
}

static sem_t holding, released;

static int hold_loader(struct dl_phdr_info *library, size_t size, void *unused)
{
    (void)library, (void)size, (void)unused;
    sem_post(&holding);
    sem_wait(&released);
    return 1;
}

static void *iterate(void *unused)
{
    dl_iterate_phdr(hold_loader, NULL);
    return unused;
}

static void fork_in_iteration(void)
{
    pthread_t thread;
    CHECK(sem_init(&holding, 0, 0) == 0 && sem_init(&released, 0, 0) == 0);
    CHECK(pthread_create(&thread, NULL, iterate, NULL) == 0);
    sem_wait(&holding);
    witness("beside");
    pid_t child = fork();
    if (!child) {
        witness("child");
        snapshot();
        _exit(0);
    }
    CHECK(status_of(child) == 0);
    sem_post(&released);
    pthread_join(thread, NULL);
}

static int descend(int depth)
{
    if (!depth)
        witness("deep");
    return depth ? descend(depth - 1) + (opaque(&depth) != NULL) : 0;
}

static void deep_recursion(void)
{
    SAY("%d\n", descend(20000));
}

static void own_libunwind(void)
{
    int (*trace)(void **, int) = find(load("libunwind.so.8", RTLD_GLOBAL), "unw_backtrace");
    void *frames[64];
    for (int round = 0; round < 2; round++) {
        int depth = trace(frames, 64);
        CHECK(depth >= 3);
        SAY("%d frames\n", depth);
        churn();
    }
}

CASES(CASE(without_tables), CASE(false_tables), CASE(generated_code), CASE(coroutines),
      CASE(frame_in_dead_stack), CASE(reused_descriptors), CASE(fork_in_iteration),
      CASE(deep_recursion), CASE(own_libunwind))
