#include "base/options.h"
#include "runtime/driver_image.h"
#include "runtime/offers.h"
#include "runtime/session.h"

#include <stdio.h>
#include <stdlib.h>

static kf_status fail_with_no_image(const kf_offers *ranked, const kf_text *log, kf_error *error) {
    kf_text text = {0};
    kf_offers_explain(ranked, &text);
    if (log->size) {
        kf_text_add(&text, ". The JIT's log: ");
        kf_text_add_printable(&text, log->data);
    }
    const kf_status status = text.failed || log->failed ? KF_FAIL_MEMORY(error)
                                                        : KF_FAIL(error, KF_ERROR_NO_IMAGE, "%s", text.data);
    kf_text_free(&text);
    return status;
}

kf_status kf_pick_best(const kf_offer *offers, size_t count, const kf_gpu *gpu, const kf_driver *driver,
                       kf_pick *pick, kf_error *error) {
    if (!gpu || !pick || (gpu->target.kind != KF_CODE_SASS && gpu->target.kind != KF_CODE_AMD))
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "kf_pick_best needs a GPU and a place for its result");
    kf_offers ranked = {.gpu = *gpu};
    if (driver && gpu->target.kind == KF_CODE_SASS)
        ranked.driver = *driver;
    kf_status status = kf_offers_rank(&ranked, offers, count, error);
    const kf_candidate *best = kf_offers_next(&ranked);
    if (status == KF_OK && best)
        *pick = best->pick;
    else if (status == KF_OK)
        status = fail_with_no_image(&ranked, &(kf_text){0}, error);
    kf_offers_free(&ranked);
    return status;
}

typedef struct loading {
    kf_session session;
    kf_offers ranked;
    kf_text log;
    struct CUmod_st *module;
    kf_pick pick;
} loading;

/* The driver gets one image only, since its own choice among several is final. */
static kf_status load_candidate(loading *load, kf_candidate *candidate, kf_error *error) {
    const size_t image = candidate->pick.image;
    void *bytes;
    if (candidate->bare)
        KF_TRY(kf_copy_bare_image(candidate->binary, image, &bytes, error));
    else
        KF_TRY(kf_copy_fatbin_entry(candidate->binary, candidate->module,
                                    image - candidate->module->first_image, &bytes, error));
    const int result = kf_session_load(&load->session, bytes, &load->module, &load->log);
    free(bytes);
    candidate->cuda_error = result;
    load->pick = candidate->pick;
    if (result && !kf_error_blames_image(result))
        return KF_FAIL(error, KF_ERROR_DRIVER, "the driver cannot load a module: %s (%d)",
                       kf_session_error_text(&load->session, result), result);
    return KF_OK;
}

static kf_status load_in_turn(loading *load, kf_error *error) {
    for (kf_candidate *candidate; (candidate = kf_offers_next(&load->ranked)) != NULL;) {
        KF_TRY(load_candidate(load, candidate, error));
        if (!candidate->cuda_error)
            return KF_OK;
    }
    return fail_with_no_image(&load->ranked, &load->log, error);
}

static kf_status load_on(loading *load, const kf_offer *offers, size_t count, int device, kf_error *error) {
    KF_TRY(kf_session_open(&load->session, device, error));
    load->ranked.gpu = load->session.gpu;
    load->ranked.driver = load->session.driver;
    KF_TRY(kf_offers_rank(&load->ranked, offers, count, error));
    if (kf_offers_next(&load->ranked))
        KF_TRY(kf_session_enter(&load->session, error));
    const kf_status status = load_in_turn(load, error);
    kf_session_leave(&load->session, status == KF_OK);
    return status;
}

kf_status kf_load_best(const kf_offer *offers, size_t count, int device, const kf_load_options *options,
                       struct CUmod_st **module, kf_pick *pick, kf_error *error) {
    if (!module)
        return KF_FAIL(error, KF_ERROR_ARGUMENT, "kf_load_best needs a place for the module");
    kf_load_options own;
    KF_OPTIONS_COPY(&own, options, kf_load_options, refuse_jit);
    loading load = {.ranked.refuse_jit = own.refuse_jit};
    const kf_status status = load_on(&load, offers, count, device, error);
    *module = status == KF_OK ? load.module : NULL;
    if (status == KF_OK && pick)
        *pick = load.pick;
    if (own.log)
        snprintf(own.log, own.log_size, "%s", kf_text_string(&load.log));
    kf_text_free(&load.log);
    kf_offers_free(&load.ranked);
    return status;
}
