/* The fewest targets that run natively on some GPUs, and how each build tool spells them. */
#ifndef KF_ADVICE_FLAGS_H
#define KF_ADVICE_FLAGS_H

#include "verdict/version_bounds.h"

typedef enum kf_tool { KF_TOOL_NVCC, KF_TOOL_CMAKE, KF_TOOL_TORCH, KF_TOOL_CLANG, KF_TOOL_COUNT } kf_tool;

typedef struct kf_destination {
    kf_target gpu;
    kf_driver driver;
} kf_destination;

typedef struct kf_flags_options {
    bool no_ptx;
    int toolkit; /* the one that will build; 0 for any */
} kf_flags_options;

typedef struct kf_flags {
    KF_ARRAY(kf_target) targets; /* machine code, oldest first */
    bool ptx;                    /* also PTX for the last of them */
    kf_span toolkits;            /* that write them all in a form that every driver runs */
    bool sufficient;             /* one build will do. If not, the notes say why */
    KF_ARRAY(char *) notes;      /* whole sentences, safe to print */
} kf_flags;

/* The GPUs must be of one vendor. Free `flags` in any case. */
kf_status kf_flags_plan(const kf_destination *destinations, size_t count, kf_flags_options options,
                        kf_flags *flags, kf_error *error);

void kf_flags_free(kf_flags *flags);

static inline bool kf_span_is_empty(kf_span span) {
    return span.newest && span.oldest > span.newest;
}

/* "nvcc", "cmake", "torch" or "clang". */
const char *kf_tool_name(kf_tool tool);
kf_status kf_tool_parse(const char *text, kf_tool *tool, kf_error *error);

/* nvcc's or clang's options, or the value of CMake's or PyTorch's list of architectures. For AMD, nvcc
 * stands for hipcc. With `ptx`, the last target also gets PTX. */
void kf_text_add_flags(kf_text *text, kf_tool tool, const kf_target *targets, size_t count, bool ptx);

/* "-gencode ... (CMake: ...; PyTorch: ...)". */
void kf_text_add_flags_for_all_tools(kf_text *text, kf_target target);

/* A GPU's own machine code, under the name that toolkits of the driver's time use. */
kf_target kf_own_target(kf_target gpu, int driver_cuda);

/* The toolkits that can write `target`, and whose machine code `driver` runs. */
kf_span kf_toolkits_for_target(kf_target target, const kf_driver *driver);

/* The last of several bounds, of which 0 is none. */
static inline int kf_tighter_bound(int a, int b) {
    return a && b ? KF_MIN(a, b) : KF_MAX(a, b);
}

/* The newest toolkit whose machine code `driver` runs; 0 when it runs that of all. */
int kf_newest_toolkit_for(const kf_driver *driver);

/* Fills `notes` and `sufficient`, for kf_flags_plan. */
kf_status kf_flags_explain(const kf_destination *destinations, size_t count, int toolkit, kf_flags *flags,
                           kf_error *error);

#endif
