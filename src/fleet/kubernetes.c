#include "fleet/formats.h"

#include "base/pattern.h"
#include "target/chips.h"
#include "target/gpu_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NVIDIA "nvidia.com/"
#define GKE_DRIVER "cloud.google.com/cuda.driver-version."
#define AMD_PRODUCT "amd.com/gpu.product-name"
#define AMD_DEVICE "amd.com/gpu.device-id"
#define ARCH "kubernetes.io/arch"

enum { VERSION_SIZE = 200, MOST_PARTS = 3 };

/* A version in one label, or in one for each part. The first two parts are needed. */
typedef const char *const spelling[MOST_PARTS];

static spelling capability_labels[] = {{NVIDIA "gpu.compute.major", NVIDIA "gpu.compute.minor"}, {NULL}};
static spelling driver_labels[] = {
    {NVIDIA "cuda.driver-version.full"},
    {NVIDIA "cuda.driver-version.major", NVIDIA "cuda.driver-version.minor",
     NVIDIA "cuda.driver-version.revision"},
    {NVIDIA "cuda.driver.major", NVIDIA "cuda.driver.minor", NVIDIA "cuda.driver.rev"},
    {GKE_DRIVER "full"},
    {GKE_DRIVER "major", GKE_DRIVER "minor", GKE_DRIVER "revision"},
    {NULL},
};
static spelling cuda_labels[] = {
    {NVIDIA "cuda.runtime-version.full"},
    {NVIDIA "cuda.runtime-version.major", NVIDIA "cuda.runtime-version.minor"},
    {NVIDIA "cuda.runtime.major", NVIDIA "cuda.runtime.minor"},
    {NULL},
};

static bool has(const json_t *labels, const char *key) {
    return json_string_length(json_object_get(labels, key)) != 0;
}

typedef enum offer { OFFERS_NOTHING, OFFERS_ZERO, OFFERS_GPUS } offer;

typedef struct vendor {
    const char *resources[5]; /* patterns */
    const char *marks[4];     /* patterns of labels that show a card unless they are "false" */
} vendor;

static const vendor nvidia = {{NVIDIA "gpu", NVIDIA "gpu.*", NVIDIA "gpu-*", NVIDIA "mig-*"},
                              {NVIDIA "gpu.present", "*10de.present", "kubernetes.azure.com/accelerator"}};
/* A partition of an Instinct is a resource such as amd.com/cpx_nps4. */
static const vendor amd = {{"amd.com/gpu", "amd.com/*px_nps*"},
                           {"*amd.com/gpu.*", "feature.node.kubernetes.io/amd-*gpu"}};

/* Labels whose value names the model, or is a type of machine that has it, best first. */
static const char *const model_labels[] = {
    AMD_PRODUCT,
    "beta.amd.com/gpu.product-name",
    AMD_DEVICE,
    "cloud.google.com/gke-accelerator",
    "karpenter.k8s.aws/instance-gpu-name",
    "eks.amazonaws.com/instance-gpu-name",
    "karpenter.azure.com/sku-gpu-name",
    "k8s.amazonaws.com/accelerator",
    "node.kubernetes.io/instance-type",
    "beta.kubernetes.io/instance-type",
};

/* A node while it is read. */
typedef struct node_view {
    kf_gatherer *gatherer;
    kf_origin origin; /* its labels are those that were used */
    json_t *labels, *annotations, *resources;
    bool has_nvidia, has_amd; /* something of that vendor was gathered */
} node_view;

static bool matches_any(const char *const *patterns, const char *key) {
    while (*patterns && !kf_pattern_matches(*patterns, key))
        patterns++;
    return *patterns != NULL;
}

/* What the device plugin offers, whole GPUs or parts. An operator may rename the resource after its model. */
static offer offer_of(const node_view *node, const vendor *maker) {
    offer found = OFFERS_NOTHING;
    const char *resource;
    json_t *amount;
    json_object_foreach (node->resources, resource, amount) {
        kf_gpu gpu;
        const bool is_renamed = maker == &nvidia && strncmp(resource, NVIDIA, strlen(NVIDIA)) == 0 &&
                                kf_find_model(resource + strlen(NVIDIA), &gpu);
        const bool zero = json_is_string(amount) && strcmp(json_string_value(amount), "0") == 0;
        if ((is_renamed || matches_any(maker->resources, resource)) && found != OFFERS_GPUS)
            found = zero ? OFFERS_ZERO : OFFERS_GPUS;
    }
    return found;
}

static bool shows_a_card(const node_view *node, const vendor *maker) {
    const char *key;
    json_t *value;
    json_object_foreach (node->labels, key, value) {
        if (json_string_length(value) && strcmp(json_string_value(value), "false") != 0 &&
            matches_any(maker->marks, key))
            return true;
    }
    return offer_of(node, maker) != OFFERS_NOTHING;
}

static void use_label(node_view *node, const char *key) {
    kf_pool *pool = node->gatherer->pool;
    if (has(node->labels, key) && !kf_label_value(node->origin.labels, key))
        KF_APPEND(
            pool, *node->origin.labels,
            (kf_label){kf_pool_string(pool, key), kf_pool_string(pool, kf_json_member(node->labels, key))});
}

/* Reads the first spelling that `labels` has, which are the node's labels or its annotations. */
static void read_version(node_view *node, const json_t *labels, spelling *keys, char version[VERSION_SIZE]) {
    while ((*keys)[0] && !(has(labels, (*keys)[0]) && (!(*keys)[1] || has(labels, (*keys)[1]))))
        keys++;
    *version = '\0';
    for (size_t i = 0; i < MOST_PARTS && (*keys)[i] && has(labels, (*keys)[i]); i++) {
        const size_t size = strlen(version);
        snprintf(version + size, VERSION_SIZE - size, "%s%s", i ? "." : "",
                 kf_json_member(labels, (*keys)[i]));
        if (labels == node->labels)
            use_label(node, (*keys)[i]);
    }
}

static kf_status gather_gpu(node_view *node, const vendor *maker, bool is_down, const kf_sighting *seen) {
    *(maker == &amd ? &node->has_amd : &node->has_nvidia) = true;
    if (is_down || offer_of(node, maker) == OFFERS_ZERO)
        return kf_gather_unjudged(
            node->gatherer, &node->origin, "not-allocatable",
            "It has GPU labels, but offers no GPU: its driver or device plugin is down.");
    return kf_gather_gpu(node->gatherer, &node->origin, seen);
}

/* A cloud labels a node by its hardware, before any driver is installed. */
static kf_status gather_model(node_view *node, const char *key, const char *model, kf_sighting seen) {
    kf_gpu gpu;
    const bool is_known = kf_gpu_parse(model, &gpu, NULL) == KF_OK;
    const vendor *maker =
        (is_known ? gpu.target.kind == KF_CODE_AMD : strstr(key, "amd.com") != NULL) ? &amd : &nvidia;
    const bool is_cloud = !strstr(key, "amd.com");
    if (is_cloud && (maker == &amd ? node->has_amd : node->has_nvidia))
        return KF_OK;
    use_label(node, key);
    seen.name = model;
    const bool is_down = is_cloud && !*seen.driver && json_object_size(node->resources) &&
                         offer_of(node, maker) == OFFERS_NOTHING;
    return gather_gpu(node, maker, is_down, &seen);
}

static const char *model_in(const node_view *node, const char *key) {
    const char *value = kf_json_member(node->labels, key);
    if (strcmp(key, AMD_DEVICE) == 0)
        return value && !node->has_amd ? kf_amd_gpu_of_pci_device((unsigned)strtoul(value, NULL, 16)) : NULL;
    return strstr(key, "instance-type") ? kf_gpu_of_instance_type(value) : value && *value ? value : NULL;
}

/* Takes the labels whose models are known, or else the first of the others. */
static kf_status gather_other_labels(node_view *node, kf_sighting seen) {
    seen.driver_is_optional = true;
    const char *key;
    json_t *value;
    /* With unlike GPUs, AMD's labeller puts each name in a key, and its count in the value. */
    json_object_foreach (node->labels, key, value) {
        const char *found = strstr(key, AMD_PRODUCT ".");
        if (found)
            KF_TRY(gather_model(node, key, found + strlen(AMD_PRODUCT "."), seen));
    }
    const char *unknown = NULL;
    for (size_t i = 0; i < KF_COUNT(model_labels); i++) {
        const char *model = model_in(node, model_labels[i]);
        kf_gpu gpu;
        if (model && kf_gpu_parse(model, &gpu, NULL) == KF_OK)
            KF_TRY(gather_model(node, model_labels[i], model, seen));
        else if (model && !unknown)
            unknown = model_labels[i];
    }
    return unknown && !node->has_amd && !node->has_nvidia
               ? gather_model(node, unknown, model_in(node, unknown), seen)
               : KF_OK;
}

static kf_status gather_unlabelled(node_view *node, const vendor *maker, bool *found) {
    if (*found || !shows_a_card(node, maker))
        return KF_OK;
    *found = true;
    return kf_gather_unjudged(node->gatherer, &node->origin, "unlabelled",
                              maker == &amd
                                  ? "It has an AMD card, but no product-name label from AMD's node labeller."
                                  : "It has an NVIDIA card, but no labels from GPU feature discovery, which "
                                    "needs a working driver.");
}

static kf_status gather_labels(node_view *node) {
    char capability[VERSION_SIZE];
    char driver[VERSION_SIZE];
    char cuda[VERSION_SIZE];
    read_version(node, node->labels, capability_labels, capability);
    read_version(node, node->labels, driver_labels, driver);
    read_version(node, node->labels, cuda_labels, cuda);
    if (!*driver)
        read_version(node, node->annotations, driver_labels, driver);
    use_label(node, ARCH);
    kf_sighting seen = {.driver = driver, .cuda = cuda, .name_may_be_unknown = true};
    if (*capability || has(node->labels, NVIDIA "gpu.product")) {
        kf_sighting discovered = seen;
        discovered.name = kf_json_member(node->labels, NVIDIA "gpu.product");
        discovered.capability = capability;
        if (!*capability)
            use_label(node, NVIDIA "gpu.product");
        KF_TRY(gather_gpu(node, &nvidia, false, &discovered));
    }
    KF_TRY(gather_other_labels(node, seen));
    if (!node->has_nvidia && (*driver || *cuda))
        KF_TRY(gather_gpu(node, &nvidia, false, &seen));
    KF_TRY(gather_unlabelled(node, &nvidia, &node->has_nvidia));
    KF_TRY(gather_unlabelled(node, &amd, &node->has_amd));
    return node->has_nvidia || node->has_amd
               ? KF_OK
               : kf_gather_unjudged(node->gatherer, &node->origin, KF_STATE_NO_GPU, "Nothing shows a GPU.");
}

kf_status kf_gather_node(kf_gatherer *gatherer, kf_origin origin, const json_t *node) {
    const char *kind = kf_json_member(node, "kind");
    const json_t *metadata = json_object_get(node, "metadata");
    origin.host = kf_json_member(metadata, "name");
    if (!origin.host || (kind && strcmp(kind, "Node") != 0))
        return KF_FAIL(gatherer->error, KF_ERROR_ARGUMENT,
                       "this is a %s, not a node with a name; use kubectl get nodes -o json",
                       kind ? kind : "thing");
    const json_t *state = json_object_get(node, "status");
    json_t *labels = json_object_get(metadata, "labels");
    origin.processor = kf_host_processor_parse(
        has(labels, ARCH) ? kf_json_member(labels, ARCH)
                          : kf_json_member(json_object_get(state, "nodeInfo"), "architecture"));
    origin.labels = kf_pool_allocate(gatherer->pool, sizeof *origin.labels);
    node_view view = {.gatherer = gatherer,
                      .origin = origin,
                      .labels = labels,
                      .annotations = json_object_get(metadata, "annotations"),
                      .resources = json_object_get(state, "allocatable")};
    const kf_status status = gather_labels(&view);
    if (status != KF_OK)
        kf_error_prefix(gatherer->error, "node %s", origin.host);
    return status;
}
