/* Offers files to the loader, and prints a tab-separated line for each answer.
 *
 *     load_in_process pick gpu=GPU [driver=V] [force_jit] [disable_jit] -- FILE...
 *     load_in_process load [device=N] [current=N] [refuse_jit] [threads=N] -- FILE...
 *     load_in_process try [device=N] -- FILE
 */
#include "harness.h"

#include "machine/libcuda.h"

enum { MAX_OFFERS = 64, MISALIGNMENT = 1 };

static kf_offer offers[MAX_OFFERS];
static size_t offer_count;
static const char *first_path;

static void print_pick(kf_status status, const kf_pick *pick, const kf_error *error, FILE *out) {
    char name[KF_TARGET_NAME_SIZE];
    if (status == KF_OK)
        fprintf(out, "%zu\t%zu\t%s\n", pick->offer, pick->image, kf_target_name(pick->target, name));
    else
        fprintf(out, "error\t%d\t%s\n", status, error->message);
}

static void pick_best(char **arguments, FILE *out) {
    kf_gpu gpu;
    kf_driver driver = {0};
    REQUIRE(kf_gpu_parse(setting(arguments, "gpu"), &gpu, NULL) == KF_OK);
    REQUIRE(!setting(arguments, "driver") ||
            kf_driver_parse(setting(arguments, "driver"), &driver, NULL) == KF_OK);
    driver.force_jit = setting(arguments, "force_jit");
    driver.disable_jit = setting(arguments, "disable_jit");
    kf_pick pick;
    kf_error error;
    print_pick(kf_pick_best(offers, offer_count, &gpu, &driver, &pick, &error), &pick, &error, out);
}

static void load_best(char **arguments, FILE *out) {
    const int current = number_setting(arguments, "current", -1);
    kf_libcuda cuda;
    void *context = NULL;
    if (current >= 0)
        REQUIRE(kf_libcuda_open(&cuda, KF_LIBRARY_CUDA, "") && !cuda.call.init(0) &&
                !cuda.call.retain_context(&context, current) && !cuda.call.push_context(context));
    char log[4096] = "unset";
    const kf_load_options options = {sizeof options, log, sizeof log, setting(arguments, "refuse_jit")};
    struct CUmod_st *module;
    kf_pick pick;
    kf_error error;
    const kf_status status = kf_load_best(offers, offer_count, number_setting(arguments, "device", 0),
                                          &options, &module, &pick, &error);
    REQUIRE((status == KF_OK) == (module != NULL));
    print_pick(status, &pick, &error, out);
    if (*log)
        fprintf(out, "%s\n", log);
    void *left_current = NULL;
    REQUIRE(current < 0 || (!cuda.call.pop_context(&left_current) && left_current == context));
}

static void try_modules(char **arguments, FILE *out) {
    kf_binary *binary;
    REQUIRE(kf_binary_open(first_path, &binary, NULL) == KF_OK);
    const size_t count = kf_binary_describe(binary)->module_count;
    int *cuda_errors = calloc(count + 1, sizeof *cuda_errors);
    kf_error error;
    if (kf_try_modules(binary, number_setting(arguments, "device", 0), cuda_errors, &error) != KF_OK)
        print_pick(error.status, &(kf_pick){0}, &error, out);
    else
        for (size_t i = 0; i < count; i++)
            fprintf(out, "%d%c", cuda_errors[i], i + 1 < count ? '\t' : '\n');
    free(cuda_errors);
    kf_binary_close(binary);
}

static void work(char **arguments, FILE *out) {
    if (setting(arguments, "pick"))
        pick_best(arguments, out);
    else if (setting(arguments, "load"))
        load_best(arguments, out);
    else
        try_modules(arguments, out);
}

int main(int count, char **arguments) {
    int first = 1;
    while (first < count && strcmp(arguments[first++], "--") != 0)
        continue;
    first_path = arguments[first];
    REQUIRE(count - first <= MAX_OFFERS);
    for (int i = first; i < count; i++)
        offers[offer_count++] = read_file(arguments[i], MISALIGNMENT);
    run_in_threads(work, arguments);
    for (size_t i = 0; i < offer_count; i++)
        free((char *)offers[i].bytes - MISALIGNMENT);
    return 0;
}
