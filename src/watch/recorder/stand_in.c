/* Stands in for libcuda.so.1, which is its one dependency, so a function that it does not export is found in
 * the driver. It hands each call on as it is, and shows the answer to observe.c. */
#include "watch/recorder/observe.h"
#include "watch/recorder/record.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* glibc 2.34 gave these a new version, without which a process on an older one could not be watched. */
#if __GLIBC_PREREQ(2, 34) && (defined(__x86_64__) || defined(__aarch64__))
#ifdef __x86_64__
__asm__(".symver dlopen,dlopen@GLIBC_2.2.5\n.symver dlsym,dlsym@GLIBC_2.2.5\n"
        ".symver dlerror,dlerror@GLIBC_2.2.5\n.symver dladdr1,dladdr1@GLIBC_2.3.3");
#else
__asm__(".symver dlopen,dlopen@GLIBC_2.17\n.symver dlsym,dlsym@GLIBC_2.17\n"
        ".symver dlerror,dlerror@GLIBC_2.17\n.symver dladdr1,dladdr1@GLIBC_2.17");
#endif
#endif

/* Arguments that a function does not take are handed on too, and do no harm. */
#define PARAMETERS                                                                                           \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k, void *l
#define WRAPPER(name, slot)                                                                                  \
    int name(PARAMETERS) {                                                                                   \
        void *const arguments[KF_MOST_ARGUMENTS] = {a, b, c, d, e, f, g, h, i, j, k, l};                     \
        return hand_on(slot, arguments, __builtin_return_address(0));                                        \
    }

typedef int function(PARAMETERS);

#define AS_INDEX(name, role, subject) INDEX_##name,
enum { KF_WATCHED_CALLS(AS_INDEX) EXPORTS, SPARES = 128, NOT_FOUND = 500 };

#define AS_ROW(name, role, subject) {#name, role, subject},
static const struct row {
    const char *name;
    kf_role role;
    int subject;
} rows[] = {KF_WATCHED_CALLS(AS_ROW)};

/* One for each export, and then one for each other function that cuGetProcAddress has given. */
static struct slot {
    function *real;
    const struct row *row;
} slots[EXPORTS + SPARES];

static void *driver;
static bool is_observing;

static int hand_on(size_t slot, void *const *arguments, const void *caller);

#define AS_EXPORT(name, role, subject)                                                                       \
    KF_EXPORTED function name;                                                                               \
    WRAPPER(name, INDEX_##name)
KF_WATCHED_CALLS(AS_EXPORT)

/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
                         EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_SPARE(X) SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) /* in octal */
#define AS_SPARE(number) static WRAPPER(spare_##number, EXPORTS + (number))
EACH_SPARE(AS_SPARE)

#define EXPORT_ADDRESS(name, role, subject) name,
#define SPARE_ADDRESS(number) spare_##number,
static function *const wrappers[] = {KF_WATCHED_CALLS(EXPORT_ADDRESS) EACH_SPARE(SPARE_ADDRESS)};
/* clang-format on */

static function *wrapper_for(const char *name, function *real) {
    const struct row *row = rows;
    while (row < rows + EXPORTS && strcmp(row->name, name) != 0)
        row++;
    for (size_t i = 0; row < rows + EXPORTS && i < EXPORTS + SPARES; i++) {
        function *held = NULL;
        const bool is_taken = i >= EXPORTS && __atomic_compare_exchange_n(&slots[i].real, &held, real, false,
                                                                          __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
        if (is_taken || (i >= EXPORTS && held == real))
            KF_STORE(slots[i].row, row);
        if (KF_LOAD(slots[i].real) == real || wrappers[i] == real)
            return wrappers[i];
    }
    return real;
}

static void *find_in_driver(const char *name) {
    return driver ? dlsym(driver, name) : NULL;
}

/* A program may ask for a function to learn the driver's age. The loader passes over a symbol with no value.
 */
static void withdraw(function *wrapper) {
    Dl_info about;
    ElfW(Sym) *symbol = NULL;
    const size_t page = (size_t)getpagesize();
    if (!dladdr1(*(void **)&wrapper, &about, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return;
    char *start = (char *)&symbol->st_value - (uintptr_t)&symbol->st_value % page;
    if (mprotect(start, page, PROT_READ | PROT_WRITE | PROT_EXEC) == 0) {
        symbol->st_value = 0;
        mprotect(start, page, PROT_READ | PROT_EXEC);
    }
}

__attribute__((constructor)) static void start(void) {
    if (driver)
        return;
    const int problem = errno;
    driver = dlopen(KF_REAL_DRIVER, RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; i < EXPORTS; i++) {
        *(void **)&slots[i].real = find_in_driver(rows[i].name);
        slots[i].row = &rows[i];
        if (!slots[i].real)
            withdraw(wrappers[i]);
    }
    is_observing = kf_start_observing(find_in_driver);
    dlerror();
    errno = problem;
}

static uint64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec;
}

static int hand_on(size_t slot, void *const *arguments, const void *caller) {
    /* Another library's constructor may come before this one's. */
    start();
    function *real = KF_LOAD(slots[slot].real);
    const struct row *row = KF_LOAD(slots[slot].row);
    if (!real)
        return NOT_FOUND;
    void *const *a = arguments;
    kf_call call = {row->role, arguments, arguments[row->subject], .caller = caller};
    const uint64_t before = is_observing && kf_may_load(call.role, call.subject) ? now() : 0;
    call.result = real(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10], a[11]);
    call.nanoseconds = before ? now() - before : 0;
    function **given = a[1];
    if (is_observing && call.role != KF_LOOKS_UP)
        kf_observe(&call);
    else if (is_observing && !call.result && a[0] && given && *given)
        *given = wrapper_for(a[0], *given);
    return call.result;
}
