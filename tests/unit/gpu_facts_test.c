#include "unit.h"

#include "base/array.h"
#include "target/gpu_facts.h"
#include "target/jetpack.h"

#include <stdio.h>
#include <string.h>

static void reads_drivers_as_they_are_pasted(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int cuda;
        const char *version;
    } drivers[] = {
        {"11040", 11040, ""},
        {"CUDA Version: 12.2", 12020, ""},
        {"v535.104.05", 12020, "535.104.05"},
        {"535-server", 12020, "535"},
        {"nvidia-driver-570-server-open", 12080, "570"},
        {"535.xx", 12020, "535"},
        {"470xx", 11040, "470"},
        {"535.104.05-0ubuntu1", 12020, "535.104.05"},
        {"610.47 [Deprecated; use KMD Version]", 13030, "610.47"},
        {"31.0.15.3623", 12020, "536.23"},
        {"540.3.0", 12020, "540.3.0"},
        {"540.4.0", 12060, "540.4.0"},
        {"540.5.0", 12060, "540.5.0"},
        {"JetPack 6.2", 12060, "JetPack 6.2"},
        {"jp5.1.2", 11040, "JetPack 5.1.2"},
        {"JetPack 4.6.1", 10020, "JetPack 4.6.1"},
        {"JetPack 7.2", 13020, "JetPack 7.2"},
        {"R36.4", 12060, "L4T 36.4"},
        {"35.4.1", 11040, "L4T 35.4.1"},
        {"L4T R38.2", 13000, "L4T 38.2"},
        {"# R36 (release), REVISION: 3.0, GCID: 1", 12020, "L4T 36.3.0"},
    };
    for (size_t i = 0; i < KF_COUNT(drivers); i++) {
        kf_driver driver;
        kf_error error;
        if (kf_driver_parse(drivers[i].text, &driver, &error) != KF_OK)
            fail_msg("%s", error.message);
        assert_string_equal(driver.version, drivers[i].version);
        assert_int_equal(driver.cuda, drivers[i].cuda);
    }
    static const char *const wrong[] = {"535-550", "53x",       "35",         "R12",
                                        "11045",   "JetPack 9", "535 or 550", "v"};
    for (size_t i = 0; i < KF_COUNT(wrong); i++)
        if (kf_driver_parse(wrong[i], &(kf_driver){0}, NULL) == KF_OK)
            fail_msg("'%s' was read as a driver", wrong[i]);
}

static void knows_a_model_by_the_name_that_its_driver_gives(void **state) {
    (void)state;
    static const struct {
        const char *name;
        int capability, first_driver;
        kf_market market;
        kf_host_processor host;
    } gpus[] = {
        {"NVIDIA GeForce RTX 4090", 89, 11080, KF_MARKET_CONSUMER, KF_HOST_UNKNOWN},
        {"NVIDIA L4", 89, 12000, KF_MARKET_DATA_CENTRE, KF_HOST_UNKNOWN},
        {"NVIDIA RTX 6000 Ada Generation", 89, 12000, KF_MARKET_WORKSTATION, KF_HOST_UNKNOWN},
        {"", 89, 11080, KF_MARKET_UNKNOWN, KF_HOST_UNKNOWN},
        {"NVIDIA H100 80GB HBM3", 90, 11080, KF_MARKET_DATA_CENTRE, KF_HOST_UNKNOWN},
        {"NVIDIA GH200 480GB", 90, 12020, KF_MARKET_DATA_CENTRE, KF_HOST_AARCH64},
        {"NVIDIA B300 SXM6 AC", 103, 13000, KF_MARKET_DATA_CENTRE, KF_HOST_UNKNOWN},
        {"NVIDIA GB300", 103, 13000, KF_MARKET_DATA_CENTRE, KF_HOST_AARCH64},
        {"NVIDIA GB10", 121, 13000, KF_MARKET_WORKSTATION, KF_HOST_AARCH64},
        {"NVIDIA RTX PRO 6000 Blackwell Server Edition", 120, 12080, KF_MARKET_DATA_CENTRE, KF_HOST_UNKNOWN},
        {"Orin (nvgpu)", 87, 11040, KF_MARKET_EMBEDDED, KF_HOST_AARCH64},
        {"NVIDIA Thor", 110, 12080, KF_MARKET_EMBEDDED, KF_HOST_AARCH64},
        {"NVIDIA Graphics Device", 103, 13000, KF_MARKET_UNKNOWN, KF_HOST_UNKNOWN},
        {"NVIDIA GH200", 80, 11000, KF_MARKET_UNKNOWN, KF_HOST_UNKNOWN},
        {"NVIDIA GeForce RTX 7090", 150, 0, KF_MARKET_CONSUMER, KF_HOST_UNKNOWN},
    };
    for (size_t i = 0; i < KF_COUNT(gpus); i++) {
        kf_gpu gpu = {.target = {.kind = KF_CODE_SASS, .arch = gpus[i].capability}};
        snprintf(gpu.name, sizeof gpu.name, "%s", gpus[i].name);
        if (kf_gpu_first_driver(&gpu) != gpus[i].first_driver || kf_gpu_market(&gpu) != gpus[i].market ||
            kf_gpu_host_processor(&gpu) != gpus[i].host)
            fail_msg("'%s': driver %d, market %d, host %d", gpu.name, kf_gpu_first_driver(&gpu),
                     kf_gpu_market(&gpu), kf_gpu_host_processor(&gpu));
    }
}

static void offers_a_module_only_its_own_jetpacks(void **state) {
    (void)state;
    assert_int_equal(kf_first_jetpack(87, 12040)->version, 601);
    assert_int_equal(kf_first_jetpack(87, 13000)->version, 702);
    assert_int_equal(kf_first_jetpack(110, 12080)->version, 700);
    assert_null(kf_first_jetpack(72, 12000));
    assert_null(kf_first_jetpack(86, 11000));
    assert_int_equal(kf_last_jetpack(53)->cuda, 10020);
    assert_null(kf_last_jetpack(87));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_drivers_as_they_are_pasted),
        cmocka_unit_test(knows_a_model_by_the_name_that_its_driver_gives),
        cmocka_unit_test(offers_a_module_only_its_own_jetpacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
