/* The GPU models that have a name. The rows are in data/gpus.toml. */
#ifndef KF_TARGET_GPU_MODELS_H
#define KF_TARGET_GPU_MODELS_H

#include <kernfit/target.h>

/* Whom a model is sold to. */
typedef enum kf_market {
    KF_MARKET_UNKNOWN,
    KF_MARKET_CONSUMER,    /* GeForce, TITAN, Radeon and the mining cards */
    KF_MARKET_WORKSTATION, /* Quadro, the professional RTX and Radeon PRO cards, and DGX Spark */
    KF_MARKET_DATA_CENTRE,
    KF_MARKET_EMBEDDED, /* Jetson */
} kf_market;

typedef struct kf_brand {
    kf_code_kind kind;
    kf_market market;
    const char *before, *after; /* around a model, to make its usual name */
    const char *also;           /* labels that people add, although the usual name lacks them */
} kf_brand;

/* The models of one brand that share a capability or processor. */
typedef struct kf_series {
    int arch;
    const kf_brand *brand;
    const char *models; /* "A30, A100=A100D": commas part models, and other spellings follow "=" */
} kf_series;

const kf_series *kf_all_series(size_t *count);

#endif
