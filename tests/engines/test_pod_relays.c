/* An outside agent in one Pod reaches the gateway, and a service in another, through the runner. */
#include "tests/e2e/outside/trials.h"

TEST(an_outside_agent_reaches_its_model_and_a_service)
{
    assert_string_equal(backend_name(), "kubernetes");
    SCRIPT_MODEL(SAYS("Go on."));
    shell_agent(ASK_IN_SHELL "ask \"$body\"\n"
                             "curl -s http://site.test:8000/page >fetched",
                "");
    new_suite("- id: one\n"
              "  prompt: Go.\n"
              "  requires: [curl, python3]\n"
              "  services:\n"
              "    site.test: {requires: [curl, python3], files: {/srv/page: {text: served}}, ports: [8000],\n"
              "                run: python3 -m http.server --directory /srv 8000}\n"
              "  score: {test: grep -x served fetched}\n");
    assert_status(RUN(AGENT, "--sandbox", "kubernetes"), 0);
    assert_rows("SELECT status, score, tries FROM trials", "scored|1.0|1");
    assert_int_equal(mock_request_count(mock), 1);
}

int main(void)
{
    const struct CMUnitTest cases[] = { CASE(an_outside_agent_reaches_its_model_and_a_service) };
    return cmocka_run_group_tests(cases, NULL, NULL);
}
