/* The driver's choice, as it was measured. Machine code wins over PTX, and sm_90a over sm_90. Among PTX the
 * highest target wins, and `a` wins over plain. Among equal images the first wins, except for plain PTX of
 * the GPU's own number, where the last does. A forced JIT hides the machine code in a fatbin, but not a bare
 * cubin. With the JIT off, a module whose PTX was chosen gives 223.
 *
 * A driver for CUDA 13.0 skips concatenated entries and Tile IR, and one for 13.2 chooses among concatenated
 * images as among others. The machine code of a tile kernel gave 221 under 13.2 without the driver's compiler
 * libraries, which are taken to be installed. An empty container, from --enable-tile with a target below 8.0,
 * gives 209 only for a tile kernel, and the file does not show whether it has one. */
#include "verdict/choose.h"

#include "base/array.h"
#include "target/target.h"
#include "target/versions.h"
#include "verdict/fit.h"

static int toolkit_of(const kf_image *image) {
    return image->toolkit ? image->toolkit : image->oldest_toolkit;
}

int kf_image_oldest_driver(const kf_image *image) {
    if (kf_target_vendor(image->target) != KF_VENDOR_NVIDIA)
        return 0;
    int oldest = kf_oldest_driver_for_toolkit(toolkit_of(image));
    if (image->ptx_version) {
        const kf_release *release = kf_release_of_ptx(image->ptx_version);
        oldest = release ? release->cuda : kf_newest_release()->cuda + 10;
    }
    oldest = image->concatenated ? KF_MAX(oldest, KF_CUDA_READS_CONCAT) : oldest;
    return image->compression == KF_COMPRESSION_ZSTD ? KF_MAX(oldest, KF_CUDA_READS_ZSTD) : oldest;
}

kf_reasons kf_driver_objections(const kf_image *image, const kf_driver *driver) {
    if (kf_target_vendor(image->target) != KF_VENDOR_NVIDIA)
        return 0;
    kf_reasons reasons = 0;
    if (image->compression == KF_COMPRESSION_ZSTD && driver->cuda && driver->cuda < KF_CUDA_READS_ZSTD)
        reasons |= KF_BIT(KF_REASON_COMPRESSION_TOO_NEW);
    const kf_reason too_new =
        kf_driver_cuda_is_a_guess(driver) ? KF_REASON_PAST_TABLES : KF_REASON_CODE_TOO_NEW;
    if (image->target.kind == KF_CODE_SASS)
        return kf_driver_runs_toolkit(driver, toolkit_of(image)) ? reasons : reasons | KF_BIT(too_new);
    if (driver->disable_jit)
        reasons |= KF_BIT(KF_REASON_JIT_DISABLED);
    if (driver->lacks_jit_compiler)
        reasons |= KF_BIT(KF_REASON_JIT_COMPILER_MISSING);
    if (driver->cuda && image->ptx_version > kf_release_of_cuda(driver->cuda)->ptx)
        reasons |= KF_BIT(kf_driver_is_past_table(driver) ? KF_REASON_PAST_TABLES : KF_REASON_PTX_TOO_NEW);
    return reasons;
}

static kf_choice failure(kf_reason reason) {
    return (kf_choice){KF_VERDICT_FAILS, -1, KF_BIT(reason), KF_REASON_NONE};
}

static kf_choice try_image(const kf_image *images, int index, const kf_driver *driver) {
    const kf_reasons reasons = kf_driver_objections(&images[index], driver);
    kf_verdict verdict = kf_is_machine_code(images[index].target) ? KF_VERDICT_NATIVE : KF_VERDICT_JIT;
    if (reasons)
        verdict = reasons == KF_BIT(KF_REASON_PAST_TABLES) ? KF_VERDICT_UNKNOWN : KF_VERDICT_FAILS;
    return (kf_choice){verdict, index, reasons, KF_REASON_NONE};
}

/* The measured exception to "the first of equals wins". */
static bool last_wins(kf_target target, kf_target gpu) {
    return target.kind == KF_CODE_PTX && target.suffix == KF_SUFFIX_NONE && target.arch == gpu.arch;
}

/* The images that the driver does not see. */
enum { HIDE_NONE = 0, HIDE_SASS = 1, HIDE_CONCATENATED = 2 };

static kf_choice choose_best(const kf_image *images, int count, kf_target gpu, const kf_driver *driver,
                             unsigned hidden) {
    int best = -1;
    kf_fit best_fit = {0};
    kf_fit doubtful = {0};
    bool hidden_fits = false;
    for (int i = 0; i < count; i++) {
        const kf_target target = images[i].target;
        const kf_fit fit = kf_target_fit(target, gpu, driver->cuda);
        if (fit.rank == 0 || (images[i].concatenated && hidden & HIDE_CONCATENATED))
            continue;
        if (hidden & HIDE_SASS && target.kind == KF_CODE_SASS) {
            hidden_fits = true;
        } else if (fit.doubt) {
            doubtful = fit;
        } else if (fit.rank > best_fit.rank || (fit.rank == best_fit.rank && last_wins(target, gpu))) {
            best = i;
            best_fit = fit;
        }
    }
    kf_choice choice = best >= 0 ? try_image(images, best, driver)
                                 : failure(hidden_fits ? KF_REASON_JIT_FORCED : KF_REASON_NO_IMAGE);
    if (doubtful.rank && choice.verdict == KF_VERDICT_FAILS)
        return (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(doubtful.doubt), KF_REASON_NONE};
    if (choice.verdict == KF_VERDICT_JIT)
        choice.assumed = doubtful.doubt;
    return choice;
}

/* A driver that does not know concatenated entries passes over them, and may load something else. */
static kf_choice choose_in_fatbin(const kf_image *images, int count, kf_target gpu, const kf_driver *driver,
                                  unsigned hidden) {
    const kf_choice best = choose_best(images, count, gpu, driver, hidden);
    if (best.image < 0 || !images[best.image].concatenated || !driver->cuda ||
        driver->cuda >= KF_CUDA_READS_CONCAT)
        return best;
    kf_choice other = choose_best(images, count, gpu, driver, hidden | HIDE_CONCATENATED);
    if (driver->cuda > KF_CUDA_SKIPS_CONCAT && !best.reasons != !other.reasons)
        return (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_CONCAT_UNKNOWN), KF_REASON_NONE};
    if (other.verdict != KF_VERDICT_FAILS)
        return other;
    if (other.image < 0)
        other = (kf_choice){KF_VERDICT_FAILS, best.image, 0, KF_REASON_NONE};
    other.reasons |= KF_BIT(KF_REASON_CONCAT_TOO_NEW);
    return other;
}

/* Bare PTX goes straight to the compiler, whose own errors come before the target's. */
static kf_choice choose_bare_ptx(const kf_image *image, kf_target gpu, const kf_driver *driver) {
    kf_choice choice = try_image(image, 0, driver);
    if (!kf_target_fits(image->target, gpu, driver->cuda))
        choice =
            (kf_choice){KF_VERDICT_FAILS, -1, choice.reasons | KF_BIT(KF_REASON_NO_IMAGE), KF_REASON_NONE};
    return choice;
}

/* LLVM's runtime takes any bitcode, and any cubin of the GPU's major version that is not newer, whatever its
 * suffix. It never takes PTX. */
static bool llvm_takes(kf_target target, kf_target gpu) {
    return target.kind == KF_CODE_BITCODE ||
           (target.kind == KF_CODE_SASS && target.arch / 10 == gpu.arch / 10 && target.arch <= gpu.arch);
}

static kf_choice load_as_llvm(const kf_image *images, int index, kf_target gpu, const kf_driver *driver) {
    if (images[index].target.kind == KF_CODE_SASS) {
        kf_choice choice = choose_best(&images[index], 1, gpu, driver, HIDE_NONE);
        choice.image = choice.image < 0 ? -1 : index;
        return choice;
    }
    /* Not every build of the runtime can compile it: Debian's of LLVM 19 crashes. */
    return (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_OPENMP_UNKNOWN), KF_REASON_NONE};
}

/* Of the images that it takes, older runtimes keep the last and newer ones the first. The worse one counts.
 */
static kf_choice choose_as_llvm(const kf_image *images, int count, kf_target gpu, const kf_driver *driver) {
    int first = -1;
    int last = -1;
    for (int i = 0; i < count; i++)
        if (llvm_takes(images[i].target, gpu)) {
            first = first < 0 ? i : first;
            last = i;
        }
    if (first < 0)
        return failure(KF_REASON_NO_IMAGE);
    const kf_choice newer = load_as_llvm(images, first, gpu, driver);
    const kf_choice older = load_as_llvm(images, last, gpu, driver);
    return older.verdict > newer.verdict ? older : newer;
}

/* Code for both settings of sramecc runs whichever the GPU has. */
static kf_choice choose_amd(const kf_image *images, int count, kf_target gpu, const kf_driver *driver) {
    const kf_choice choice = choose_best(images, count, gpu, driver, HIDE_NONE);
    if (choice.verdict != KF_VERDICT_UNKNOWN || gpu.sramecc)
        return choice;
    gpu.sramecc = KF_FEATURE_OFF;
    const kf_choice without = choose_best(images, count, gpu, driver, HIDE_NONE);
    gpu.sramecc = KF_FEATURE_ON;
    const kf_choice with = choose_best(images, count, gpu, driver, HIDE_NONE);
    return with.verdict == KF_VERDICT_NATIVE && without.verdict == KF_VERDICT_NATIVE ? with : choice;
}

kf_choice kf_choose(const kf_module *module, const kf_image *images, kf_target gpu, const kf_driver *driver) {
    const int count = (int)module->image_count;
    kf_choice choice;
    if (module->lacks_tile_code)
        return (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_TILE_EMPTY), KF_REASON_NONE};
    /* Only the module that stands for code in kpack files has an image of no size and no target. */
    if (module->format == KF_FORMAT_KPACK && count == 1 && !images->size && !images->target.kind)
        return (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_CODE_ELSEWHERE), KF_REASON_NONE};
    if (gpu.kind == KF_CODE_AMD)
        choice = choose_amd(images, count, gpu, driver);
    else if (module->format == KF_FORMAT_PTX)
        choice = choose_bare_ptx(images, gpu, driver);
    else if (module->openmp)
        choice = choose_as_llvm(images, count, gpu, driver);
    else
        choice =
            choose_in_fatbin(images, count, gpu, driver,
                             driver->force_jit && module->format != KF_FORMAT_CUBIN ? HIDE_SASS : HIDE_NONE);
    for (int i = 0; i < count && choice.verdict == KF_VERDICT_FAILS; i++)
        if (images[i].target.kind == KF_CODE_UNKNOWN)
            choice = (kf_choice){KF_VERDICT_UNKNOWN, -1, KF_BIT(KF_REASON_UNKNOWN_ENTRY), KF_REASON_NONE};
    return choice;
}
