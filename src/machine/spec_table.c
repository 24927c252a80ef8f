#include "machine/spec_table.h"

#include "base/array.h"

#define FIELD(name) #name, offsetof(kf_device, name)

static const kf_spec specs[] = {
    {FIELD(nvml_index), 1, KF_UNIT_COUNT, "Index in nvidia-smi"},
    {FIELD(total_memory_bytes), 1, KF_UNIT_BYTES, "Memory that CUDA can use"},
    {FIELD(installed_memory_bytes), 1, KF_UNIT_BYTES, "Memory installed"},
    {FIELD(free_memory_bytes), 1, KF_UNIT_BYTES, "Memory free"},
    {FIELD(multiprocessors), 1, KF_UNIT_COUNT, "Multiprocessors"},
    {FIELD(cores_per_multiprocessor), 1, KF_UNIT_COUNT, "Cores per multiprocessor"},
    {FIELD(cores), 1, KF_UNIT_COUNT, "Cores"},
    {FIELD(clock_khz), 1, KF_UNIT_KHZ, "Clock"},
    {FIELD(memory_clock_khz), 1, KF_UNIT_KHZ, "Memory clock"},
    {FIELD(memory_bus_bits), 1, KF_UNIT_BITS, "Memory bus"},
    {FIELD(peak_bandwidth_bytes_per_second), 1, KF_UNIT_BYTES_PER_SECOND, "Peak bandwidth"},
    {FIELD(l2_cache_bytes), 1, KF_UNIT_BYTES, "L2 cache"},
    {FIELD(constant_memory_bytes), 1, KF_UNIT_BYTES, "Constant memory"},
    {FIELD(shared_memory_per_block_bytes), 1, KF_UNIT_BYTES, "Shared memory per block"},
    {FIELD(shared_memory_per_block_optin_bytes), 1, KF_UNIT_BYTES, "Shared memory per block, opt-in"},
    {FIELD(shared_memory_per_multiprocessor_bytes), 1, KF_UNIT_BYTES, "Shared memory per multiprocessor"},
    {FIELD(registers_per_block), 1, KF_UNIT_COUNT, "Registers per block"},
    {FIELD(registers_per_multiprocessor), 1, KF_UNIT_COUNT, "Registers per multiprocessor"},
    {FIELD(warp_size), 1, KF_UNIT_COUNT, "Warp size"},
    {FIELD(max_threads_per_block), 1, KF_UNIT_COUNT, "Threads per block"},
    {FIELD(max_threads_per_multiprocessor), 1, KF_UNIT_COUNT, "Threads per multiprocessor"},
    {FIELD(max_blocks_per_multiprocessor), 1, KF_UNIT_COUNT, "Blocks per multiprocessor"},
    {FIELD(max_block), 3, KF_UNIT_COUNT, "Largest block"},
    {FIELD(max_grid), 3, KF_UNIT_COUNT, "Largest grid"},
    {FIELD(max_texture_1d), 1, KF_UNIT_COUNT, "Largest 1D texture"},
    {FIELD(max_texture_2d), 2, KF_UNIT_COUNT, "Largest 2D texture"},
    {FIELD(max_texture_3d), 3, KF_UNIT_COUNT, "Largest 3D texture"},
    {FIELD(max_texture_1d_layered), 2, KF_UNIT_COUNT, "Largest 1D texture x layers"},
    {FIELD(max_texture_2d_layered), 3, KF_UNIT_COUNT, "Largest 2D texture x layers"},
    {FIELD(max_pitch_bytes), 1, KF_UNIT_BYTES, "Largest pitch"},
    {FIELD(texture_alignment_bytes), 1, KF_UNIT_BYTES, "Texture alignment"},
    {FIELD(surface_alignment_bytes), 1, KF_UNIT_BYTES, "Surface alignment"},
    {FIELD(copy_engines), 1, KF_UNIT_COUNT, "Copy engines"},
    {FIELD(compute_mode), 1, KF_UNIT_COMPUTE_MODE, "Compute mode"},
    {FIELD(mig_enabled), 1, KF_UNIT_YES_NO, "MIG"},
    {FIELD(ecc_enabled), 1, KF_UNIT_YES_NO, "ECC"},
    {FIELD(integrated), 1, KF_UNIT_YES_NO, "Shares the host's memory"},
    {FIELD(kernel_time_limit), 1, KF_UNIT_YES_NO, "Time limit on kernels"},
    {FIELD(tcc_driver), 1, KF_UNIT_YES_NO, "TCC driver"},
    {FIELD(concurrent_kernels), 1, KF_UNIT_YES_NO, "Concurrent kernels"},
    {FIELD(can_map_host_memory), 1, KF_UNIT_YES_NO, "Maps host memory"},
    {FIELD(unified_addressing), 1, KF_UNIT_YES_NO, "Unified addressing"},
    {FIELD(managed_memory), 1, KF_UNIT_YES_NO, "Managed memory"},
    {FIELD(compute_preemption), 1, KF_UNIT_YES_NO, "Compute preemption"},
    {FIELD(cooperative_launch), 1, KF_UNIT_YES_NO, "Cooperative launch"},
    {FIELD(cooperative_multi_device_launch), 1, KF_UNIT_YES_NO, "Cooperative launch across GPUs"},
};

const kf_spec *kf_specs(size_t *count) {
    *count = KF_COUNT(specs);
    return specs;
}

const char *kf_spec_label(const kf_spec *spec, const kf_device *device) {
    if (device->gpu.target.kind != KF_CODE_AMD)
        return spec->label;
    switch (spec->offset) {
    case offsetof(kf_device, total_memory_bytes): return "Memory";
    case offsetof(kf_device, multiprocessors): return "Compute units";
    case offsetof(kf_device, warp_size): return "Wavefront size";
    default: return spec->label;
    }
}

const int64_t *kf_spec_values(const kf_spec *spec, const kf_device *device) {
    const int64_t *values = (const int64_t *)((const char *)device + spec->offset);
    for (size_t i = 0; i < spec->length; i++)
        if (values[i] == KF_ABSENT)
            return NULL;
    return values;
}

const char *kf_compute_mode_name(int64_t mode) {
    static const char *const names[] = {"default", "exclusive-thread", "prohibited", "exclusive-process"};
    return (uint64_t)mode < KF_COUNT(names) ? names[mode] : "unknown";
}
