/* Every fuzz target over its seeds and past findings, without libFuzzer. */
#include "tests/fuzz/fuzz.h"
#include "tests/support/support.h"

#include <glob.h>

static void run_inputs(const struct fuzz_target *target)
{
    const char *folder = test_project_path("tests/fuzz/inputs");
    glob_t files;

    cr_assert_eq(glob(arena_printf(test_arena(), "%s/%s/*", folder, target->name), 0, NULL, &files),
                 0, "%s has no inputs", target->name);
    for (size_t i = 0; i < files.gl_pathc; i++)
        fuzz_run(target, test_file(files.gl_pathv[i]));
    globfree(&files);
}

Test(fuzz, every_input_keeps_its_targets_properties)
{
    for (size_t i = 0; fuzz_target_at(i); i++)
        run_inputs(fuzz_target_at(i));
}
