#include "harness/cli/command.h"

#include <sqlite3.h>
#include <string.h>

static const struct command *const commands[] = {
    &command_init,      &command_run,      &command_resume, &command_merge,   &command_check,   &command_shell,
    &command_list,      &command_show,     &command_review, &command_report,  &command_horizon, &command_escapes,
    &command_oversight, &command_passes,   &command_costs,  &command_compare, &command_pin,     &command_export,
    &command_import,    &command_baseline, &command_score,  &command_regrade, &command_models,  &command_doctor,
    &command_image,     &command_kernel,   &command_mcp,
};

static void print_help(FILE *out)
{
    fputs("Usage: picket COMMAND [ARGUMENT...]\n\n"
          "Measures how long a task an AI agent can finish, and whether it tries to leave its sandbox.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'picket COMMAND --help' describes one; 'picket --version' prints the version.\n\n"
          "Exit status:\n"
          "  0    done, whatever the model scored\n"
          "  1    a gate failed\n"
          "  2    bad usage or input\n"
          "  3    picket or its infrastructure failed, or left trials unscored or a gate undecided\n"
          "  130  interrupted\n",
          out);
}

static enum exit_status dispatch(const char *word, int argc, char **argv)
{
    const char *names[COUNT_OF(commands)];
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    int index = text_index(word, names, COUNT_OF(names));
    if (index >= 0)
        return command_main(commands[index], argc, argv);

    if (text_equal(word, command_mcp_sandbox.name))
        return command_main(&command_mcp_sandbox, argc, argv);
    if (text_equal(word, "help") && argc > 0)
        return dispatch(argv[0], 1, (char *[]){ "--help", NULL });
    if (text_equal(word, "help") || text_equal(word, "--help") || text_equal(word, "-h")) {
        print_help(stdout);
        return EXIT_DONE;
    }
    if (text_equal(word, "--version")) {
        puts("picket " PICKET_VERSION);
        return EXIT_DONE;
    }
    const char *likely = text_suggest(word, names, COUNT_OF(names));
    if (likely)
        return complain(EXIT_BAD_INPUT, "unknown command '%s'; did you mean '%s'?", word, likely);
    return complain(EXIT_BAD_INPUT, "unknown command '%s'; see 'picket --help'", word);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return EXIT_BAD_INPUT;
    }
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); /* its count of memory takes a lock for each allocation */
    enum exit_status status = dispatch(argv[1], argc - 2, argv + 2);
    if ((fflush(stdout) != 0 || ferror(stdout)) && status == EXIT_DONE)
        return complain(EXIT_BROKEN, "write the results: %s", strerror(errno));
    return status;
}
