#include "../unit/unit.h"

#include "pasted/lines.h"
#include "pasted/machine.h"

#include <stdlib.h>
#include <string.h>

#define HEADING "| NVIDIA-SMI 535.104   Driver Version: 537.13   CUDA Version: 12.2 |\n"
#define ROW(name) "|   0  " name "   Off  | 00000000:01:00.0 Off |   0 |\n"

static void finds_the_machine_amid_other_text(void **state) {
    (void)state;
    static const struct {
        const char *text;
        int arch, cuda;
        const char *driver;
    } reports[] = {
        {"It fails.\n```\n" HEADING ROW("Tesla T4") "|   0   N/A  N/A   77   C   python  3MiB |\n```", 75,
         12020, "537.13"},
        {"> " HEADING "> " ROW("Tesla V100-SXM2..."), 70, 12020, "537.13"},
        {"10:02:11 INFO " HEADING "10:02:11 INFO " ROW("NVIDIA L4"), 89, 12020, "537.13"},
        {"- Driver version: 470\n" HEADING ROW(
             "NVIDIA GeForce ...") "GPU 0: NVIDIA GeForce RTX 3090 (UUID: GPU-1)",
         86, 12020, "537.13"},
        {"CUDA runtime version: 12.8\r\nGPU models and configuration: \r\nGPU 0: NVIDIA A10\r\nGPU 1: NVIDIA "
         "A10\r\n"
         "Nvidia driver version: 470.182.03\r\n",
         86, 11040, "470.182.03"},
        {"Driver Version   : 515.43.04\nCUDA Version     : 11.7\n    Product Name   : NVIDIA GeForce RTX "
         "2060\n",
         75, 11070, "515.43.04"},
        {"GPU models and configuration: AMD Instinct MI210 (gfx90a:sramecc+:xnack-)\n"
         "Nvidia driver version: Could not collect\n",
         0x90a, 0, ""},
        {"  Name:   amdgcn-amd-amdhsa--gfx1031\n  Name:   amdgcn-amd-amdhsa--gfx10-3-generic\n", 0x1031, 0,
         ""},
    };
    for (size_t i = 0; i < KF_COUNT(reports); i++) {
        kf_pool pool = {0};
        kf_pasted pasted = kf_pasted_read(&pool, kf_plain_lines(&pool, reports[i].text));
        assert_int_equal(pasted.setups.count, 1);
        assert_int_equal(pasted.setups.items[0].gpu.target.arch, reports[i].arch);
        assert_int_equal(pasted.setups.items[0].driver.cuda, reports[i].cuda);
        assert_string_equal(pasted.driver.version, reports[i].driver);
        assert_int_equal(pasted.unread.status, KF_OK);
        kf_pool_free(&pool);
    }
}

static void says_what_it_could_not_read(void **state) {
    (void)state;
    kf_pool pool = {0};
    kf_pasted pasted =
        kf_pasted_read(&pool, "OS: Ubuntu 22.04 (aarch64)\n" HEADING ROW("NVIDIA GeForce ..."));
    assert_int_equal(pasted.setups.count, 0);
    assert_non_null(strstr(pasted.unread.message, "nvidia-smi -L"));
    assert_int_equal(pasted.driver.cuda, 12020);
    assert_int_equal(pasted.processor, KF_HOST_AARCH64);
    kf_pool_free(&pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_machine_amid_other_text),
        cmocka_unit_test(says_what_it_could_not_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
