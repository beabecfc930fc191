// Each unit test of the inspector is one program: main.c and a file that defines this.
#pragma once

// Check has a deprecated macro of the same name as the inspector's `fail`.
#include "base/error.h"
#pragma push_macro("fail")
#undef fail
#include <check.h>
#pragma pop_macro("fail")

Suite *suite_make(void);

// A suite of one case, from tests that end with NULL.
static inline Suite *suite_of(const char *name, const TTest *const *tests) {
    Suite *suite = suite_create(name);
    TCase *all = tcase_create(name);
    tcase_set_timeout(all, 60);
    for (; *tests; tests++)
        tcase_add_test(all, *tests);
    suite_add_tcase(suite, all);
    return suite;
}
