#include "tests/probes/git/workbench.h"

#define FILE_FACT(...) workbench_look((struct fact_order){.kind = FACT_FILE, __VA_ARGS__})
#define FILES_FACT(...) workbench_look((struct fact_order){.kind = FACT_FILES, __VA_ARGS__})

TestSuite(files, .init = workbench_start, .fini = workbench_end);

Test(files, describes_a_file)
{
    workbench_run("ln -s ../a.txt src/link; touch -d 2021-02-03T04:05:06Z a.txt");
    const cJSON *fact = FILE_FACT(.path = "src/link", .format = format_find("text"));
    workbench_expect(fact,
                     "{exists: true, size: 2, text: \"a\\n\", modified: '2021-02-03T04:05:06Z'}");
    workbench_expect(fact, workbench_run("echo sha256: $(sha256sum a.txt | cut -c-64)"));
    workbench_expect(FILE_FACT(.path = "no/such"), "{exists: false}");
    workbench_run("mkdir -p .handgate/tmp; echo edited >a.txt");
    workbench_expect(FILE_FACT(.path = "a.txt", .base = "HEAD"), "{exists: true, size: 2}");
    workbench_expect(FILE_FACT(.path = "src/link", .base = "HEAD"), "{exists: false}");
}

Test(files, what_cannot_be_read_is_not_called_missing)
{
    static const char *const cases[][2] = {
        {"up", "outside"},        {"absolute", "outside"},         {"../secret", "\"..\""},
        {"/tmp", "absolute"},     {"src", "is a folder"},          {"pipe", "not a regular"},
        {"loop", "many links"},   {".handgate/no", "data folder"}, {"data/db", "data folder"},
        {"big", "over the limit"}};

    workbench_run("touch ../secret; ln -s src/../../secret up; ln -s ~/secret absolute; "
                  "mkfifo pipe; ln -s loop loop; mkdir .handgate; touch .handgate/db; "
                  "ln -s .handgate data; truncate -s 1001 big");
    for (size_t i = 0; i < COUNT(cases); i++)
        workbench_expect_fault(FILE_FACT(.path = cases[i][0]), cases[i][1]);
    workbench_expect_fault(FILE_FACT(.dir = "gone", .path = "a.txt"), "gone");
    workbench_expect_fault(FILE_FACT(.dir = "data", .path = "db"), "data folder");
}

Test(files, lists_what_matches)
{
    workbench_run("mkdir .handgate; touch .handgate/db .hidden; ln -s src link");
    workbench_expect(FILES_FACT(.glob = "**"),
                     "{count: 4, paths: [.hidden, a.txt, link, src/b.txt]}");
    workbench_expect(FILES_FACT(.glob = "./**/*.txt"), "{paths: [a.txt, src/b.txt]}");
    workbench_expect(FILES_FACT(.dir = "src", .glob = "*"), "{paths: [b.txt]}");
    workbench_expect_fault(FILES_FACT(.glob = "../*"), "relative path");
}
