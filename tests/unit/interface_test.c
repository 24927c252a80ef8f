/* What lets the C interface grow. */
#include "unit.h"

#include <kernfit/kernfit.h>

#include <stdio.h>

static const char ptx[] = ".version 8.0\n.target sm_90\n.address_size 64\n.visible .entry k()\n{\nret;\n}\n";

static bool is_expected(const char *name, const kf_check_options *options) {
    kf_gpu gpu;
    kf_binary *binary;
    kf_result *result;
    assert_int_equal(kf_gpu_parse("7.5", &gpu, NULL), KF_OK);
    assert_int_equal(kf_binary_from_named_memory(ptx, sizeof ptx - 1, name, &binary, NULL), KF_OK);
    assert_int_equal(kf_check(binary, &gpu, NULL, options, &result, NULL), KF_OK);
    assert_int_equal(result->verdict, KF_VERDICT_FAILS);
    const bool expected = result->expected_gap != NULL;
    kf_result_free(result);
    kf_binary_close(binary);
    return expected;
}

static void a_named_binary_gets_the_gaps_of_its_file(void **state) {
    (void)state;
    assert_true(is_expected("lib/libcusparseLt.so.0", NULL));
    assert_false(is_expected("lib/libother.so", NULL));
    assert_false(is_expected(NULL, NULL));
}

static void options_without_a_size_are_read(void **state) {
    (void)state;
    const kf_gap *gap = &(kf_gap){.files = "libother.so", .reason = "unused"};
    assert_false(is_expected("libcusparseLt.so.0", &(kf_check_options){.strict = true}));
    assert_true(is_expected("libother.so", &(kf_check_options){.gaps = &gap, .gap_count = 1}));
}

static void fields_past_a_stated_size_are_not_read(void **state) {
    (void)state;
    const kf_check_options older = {.struct_size = offsetof(kf_check_options, strict), .strict = true};
    assert_true(is_expected("libcusparseLt.so.0", &older));
}

static void the_version_macros_agree_with_the_library(void **state) {
    (void)state;
    char spelled[32];
    snprintf(spelled, sizeof spelled, "%d.%d.%d", KF_VERSION_NUMBER / 10000, KF_VERSION_NUMBER / 100 % 100,
             KF_VERSION_NUMBER % 100);
    assert_string_equal(spelled, kf_version());
    assert_string_equal(KF_VERSION_STRING, kf_version());
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_named_binary_gets_the_gaps_of_its_file),
        cmocka_unit_test(options_without_a_size_are_read),
        cmocka_unit_test(fields_past_a_stated_size_are_not_read),
        cmocka_unit_test(the_version_macros_agree_with_the_library),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
