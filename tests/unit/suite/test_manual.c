/* Keeps docs/suites.md true. */
#include "tests/unit/suite/loading.h"

#include "harness/suite/format.h"

#define MANUAL PICKET_SOURCE_DIR "/docs/suites.md"

static void check_documented(const char *manual, const struct shape *shape)
{
    if (shape->element)
        check_documented(manual, shape->element);
    for (size_t i = 0; i < shape->field_count; i++) {
        const struct field *field = &shape->fields[i];
        const char *row = test_format("| `%s` |", field->key);
        if (field->fallback && field->shape->kind == NODE_TEXT && *field->fallback && !strchr(field->fallback, '\n'))
            row = test_format("%s `%s` |", row, field->fallback);
        assert_contains(manual, row);
        assert_non_null(field->help);
        check_documented(manual, field->shape);
    }
}

TEST(every_key_has_a_row_with_its_default)
{
    check_documented(test_read_file(MANUAL), &suite_shape);
}

TEST(the_first_example_loads)
{
    char *example = strstr(test_read_file(MANUAL), "```yaml\n") + strlen("```yaml\n");
    *strstr(example, "```") = '\0';
    scratch_file("data/app.log", "E\n");
    assert_string_equal(tasks_of(example)->id, "count-errors");
    assert_string_equal(loaded->name, "chores");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_has_a_row_with_its_default),
        cmocka_unit_test(the_first_example_loads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
